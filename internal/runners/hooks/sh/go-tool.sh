# Starts a tool for "go test" on a tree with switches.

# A package with switches is of no use to any other build, so it gets no data for debuggers, and our own has nothing inlined. Go
# would take those flags for a reason to compile all other packages again.
if [ "${1##*/}" = compile ]; then
	assay_tool=$1
	shift
	case ${TOOLEXEC_IMPORTPATH-} in
	*/_assay/*) set -- -dwarf=false -l "$@" ;;
	*) ! grep -qs -- 'assayOS "os"' "$@" || set -- -dwarf=false "$@" ;;
	esac
	exec "$assay_tool" "$@"
fi

# Go keeps no test binary, so this keeps a few for the trials that follow.
# A build ID covers all that Go compiled. It does not cover C libraries, so no other run than a trial is given a kept one.
[ "${1##*/}" = link ] || exec "$@"
assay_id= assay_output= assay_previous=
for assay_arg; do
	case $assay_arg in -buildid=*) assay_id=${assay_arg#-buildid=} ;; esac
	[ "$assay_previous" != -o ] || assay_output=$assay_arg
	assay_previous=$assay_arg
done
[ -n "$assay_id" ] && [ -n "$assay_output" ] || exec "$@"

assay_kept=$ASSAY_GO_LINKED/${assay_id%%/*}
[ -n "${ASSAY_TRIALS-}" ] && [ -f "$assay_kept" ] && cp "$assay_kept" "$assay_output" && exit
"$@" || exit
set -- "$ASSAY_GO_LINKED"/*
[ -n "${ASSAY_TRIALS-}" ] && assay_most=16 || assay_most=8
[ $# -ge $assay_most ] || { cp "$assay_output" "$assay_kept.$$" && mv "$assay_kept.$$" "$assay_kept"; } 2>/dev/null
exit 0
