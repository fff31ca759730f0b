# Runs "go test" with -json and without its result cache, and prints what it would have printed.
. "$assay_dir/hooks/sh/common.sh"

# classify sets assay_style to how the results are to be shown, or to nothing if no test will run.
classify() {
	assay_style=local assay_verbose= assay_json= assay_file= assay_previous=
	for assay_arg; do
		case $assay_arg in --?*) assay_arg=${assay_arg#-} ;; esac
		case $assay_arg in
		-args) break ;;
		-c | -n | -h | -help | -list | -list=* | -json=false) assay_style= && return ;;
		-json | -json=true) assay_json=json ;;
		-v | -v=true | -test.v | -test.v=true | -bench | -bench=* | -fuzz | -fuzz=*) assay_verbose=verbose ;;
		-v=false) assay_verbose= ;;
		-*) ;;
		*)
			case $assay_previous in
			-run | -skip | -count | -timeout | -tags | -p | -parallel | -cpu | -cover?* | -*flags | -shuffle | -vet | -mod) ;;
			*) assay_style=packages ;;
			esac
			case $assay_arg in *.go) assay_file=$assay_arg ;; esac
			;;
		esac
		assay_previous=${assay_arg##*=*}
	done
	assay_style=${assay_json:-${assay_verbose:-$assay_style}}
}

# locate sets assay_folder, and assay_skip to the number of arguments that are "test" and its -C flag.
locate() {
	assay_folder=. assay_skip=0
	case ${1-}/${2-}/${3-} in
	-C/*/test) assay_folder=$2 assay_skip=3 ;;
	-C=*/test/*) assay_folder=${1#-C=} assay_skip=2 ;;
	test/-C/?*) assay_folder=$3 assay_skip=3 ;;
	test/-C=*) assay_folder=${2#-C=} assay_skip=2 ;;
	test/*) assay_skip=1 ;;
	esac
}

classify_after_test() {
	shift "$assay_skip"
	set -f
	classify ${GOFLAGS-} "$@"
}

# takes_overlay succeeds if this is the command that the overlay was made for, and nothing of the user's stands against it.
# A Go that has no overlays does not know GOVERSION either.
takes_overlay() {
	[ -n "${ASSAY_GO_OVERLAY-}" ] || return
	case " $* " in *" -run $ASSAY_GO_OVERLAY_FOR "*) ;; *) return 1 ;; esac
	case "$(go env GOVERSION GOFLAGS) $*" in *-overlay* | *-gcflags* | *-cover* | *-toolexec*) return 1 ;; go*) ;; *) return 1 ;; esac
}

# keeps_links succeeds if trials may follow, and the user has no say in how tools are started or what the build ID is.
keeps_links() {
	[ -n "${ASSAY_TEST+set}" ] && [ -z "${ASSAY_GO_OVERLAY-}" ] || return
	case "$(go env GOFLAGS) $*" in *-toolexec* | *-buildid* | *-compiler*) return 1 ;; esac
	export ASSAY_GO_TOOL="$assay_dir/hooks/sh/go-tool.sh" ASSAY_GO_LINKED="$assay_dir/cache/go-linked"
	mkdir -p "$ASSAY_GO_LINKED"
}

# go_to_project moves to the same folder under the project's path, if the sandbox shows the copy there too. Go's cache goes by
# path. It stays where an argument, a setting or the user's overlay may name the copy.
go_to_project() {
	[ "$assay_project" -ef "$assay_copy" ] || return
	case "$* ${GOFLAGS-} ${GOWORK-}" in
	*"$assay_copy"*) return 1 ;;
	*"-overlay=$assay_dir/"*) ;;
	*-overlay*) return 1 ;;
	esac
	assay_here=$(pwd -P)
	case $assay_here/ in "$assay_copy"/*) cd -- "$assay_project${assay_here#"$assay_copy"}" ;; *) return 1 ;; esac
}

[ "${1-}" != build ] || go_to_project "$@"
locate "$@"
recording && [ "$assay_skip" -gt 0 ] && [ -d "$assay_folder" ] || pass_on "$@"
classify_after_test "$@"
[ -n "$assay_style" ] || pass_on "$@"

shift "$assay_skip"
[ "$assay_folder" = . ] || CDPATH='' cd -P -- "$assay_folder" || exit
open_report go
printf '%s\n' "$assay_file" >"$assay_report/file"
export ASSAY_GO_EXEC="$assay_dir/hooks/sh/go-exec.sh"
case ${GOARCH-}:${GOFLAGS-} in
wasm:* | *-exec*) ;; # these have a launcher already; one on the command line overrides ours
*)
	! go_to_project "$@" || export ASSAY_GO_PROJECT="$assay_project" ASSAY_GO_COPY="$assay_copy"
	set -- -exec "sh -c '. \"\$ASSAY_GO_EXEC\"' sh" "$@"
	[ -n "${GOGC-}${GOMEMLIMIT-}" ] || export GOGC=800 GOMEMLIMIT=2GiB ASSAY_GOGC=1 # spares the compiler's time; the launcher takes it back
	;;
esac
! keeps_links "$@" || set -- -toolexec "sh -c '. \"\$ASSAY_GO_TOOL\"' sh" "$@"
! takes_overlay "$@" || set -- -overlay "$ASSAY_GO_OVERLAY" -gcflags=-dwarf=false "$@"
unset ASSAY_GO_OVERLAY ASSAY_GO_OVERLAY_FOR
[ -z "${ASSAY_GO_SKIP-}" ] || set -- -skip "$ASSAY_GO_SKIP" "$@"
[ -z "${ASSAY_SKIP_VET-}" ] || set -- -vet=off "$@"
[ -z "${ASSAY_FAIL_FAST-}" ] || set -- -failfast "$@"
if [ "$assay_style" = json ]; then
	capture go test -count=1 "$@"
else
	capture go test -json -count=1 "$@" | LC_ALL=C awk -v style="$assay_style" -f "$assay_dir/hooks/sh/go.awk"
fi
finish
