# Starts a test binary for "go test -json". Go takes any line that looks like a result for one, unless the
# binary marks its own. So this sends a marked line before init can print, and keeps -v from ending the marks.
assay_marked=
for assay_arg; do
	shift
	case $assay_marked$assay_arg in
	-test.v=test2json) assay_marked=marked: && printf '\026=== NAME  \n' ;;
	marked:-test.v | marked:-test.v=* | marked:--test.v | marked:--test.v=*) continue ;;
	esac
	set -- "$@" "$assay_arg"
done
[ -z "${ASSAY_GOGC-}" ] || unset GOGC GOMEMLIMIT ASSAY_GOGC
assay_here=$(pwd -P)
[ -z "${ASSAY_GO_PROJECT-}" ] || case $assay_here/ in "$ASSAY_GO_PROJECT"/*) assay_here=$ASSAY_GO_COPY${assay_here#"$ASSAY_GO_PROJECT"} ;; esac
unset ASSAY_GO_PROJECT ASSAY_GO_COPY
[ -z "${ASSAY_TEST+set}" ] || export ASSAY_TEST="$assay_here"
[ -n "${ASSAY_TRIALS-}" ] || exec "$@"

# The binary is built, and runs once for each trial that has tests in its folder.
assay_trials=$ASSAY_TRIALS
unset ASSAY_TRIALS
while IFS='	' read -r assay_trial assay_fault assay_seconds assay_fast assay_folder assay_tests; do
	[ "$assay_folder" = "$assay_here" ] && assay_report=$(mktemp -d "$assay_trials/$assay_trial/go.XXXXXX") || continue
	printf '%s\n' "$assay_here" >"$assay_report/dir"
	{
		ASSAY_FAULT=$assay_fault "$@" "-test.run=^($assay_tests)\$" "-test.timeout=${assay_seconds}s" "-test.failfast=$assay_fast" 2>&1 &
		assay_test=$!
		(sleep $((assay_seconds + 1)) && kill -s KILL $assay_test) >/dev/null 2>&1 & # its own timeout does not cover init
		wait $assay_test
		echo $? >"$assay_report/status"
		kill $!
	} </dev/null | head -c 20000000 >"$assay_report/stdout"
done <"$assay_trials/plan"
