# What the shims share. Each has set assay_dir, assay_project, assay_copy, assay_runner, assay_program and assay_limit (the most bytes to store).
# Every variable here has a prefix, because assigning to an exported one would change it for the tests.

# leave_path takes the shims off PATH.
leave_path() {
	assay_rest=$PATH: PATH=
	while [ -n "$assay_rest" ]; do
		[ "${assay_rest%%:*}" = "$assay_dir/bin" ] || PATH=$PATH${assay_rest%%:*}:
		assay_rest=${assay_rest#*:}
	done
	PATH=${PATH%:}
}

# pass_on becomes the real program, and leaves the shims on PATH for what that starts.
pass_on() {
	assay_path=$PATH
	leave_path
	assay_real=$(command -v "$assay_program") || exec "$assay_program" "$@"
	# A version manager may hand the call back to the first program on PATH, which would never end.
	[ "${ASSAY_SHIM-}" = "$$ $0" ] || PATH=$assay_path
	export ASSAY_SHIM="$$ $0"
	exec "$assay_real" "$@"
}

# recording succeeds unless a test is among our ancestors.
recording() {
	[ "${ASSAY_RECORDER-}" = "$assay_dir" ]
}

# open_report RUNNER makes the folder assay_report, and hides the recorder from what runs next.
open_report() {
	make_report "$assay_dir/reports/$1"
	unset ASSAY_RECORDER
	leave_path
}

make_report() {
	assay_report=$(mktemp -d "$1.XXXXXX") || exit
	pwd -P >"$assay_report/dir"
	: >"$assay_report/complete"
}

# keep NAME copies its input to its output and, up to the limit, to a file of the report.
keep() {
	(
		trap '' XFSZ
		ulimit -f $((assay_limit / 512))
		tee "$assay_report/$1" || mv "$assay_report/complete" "$assay_report/incomplete"
	) 2>/dev/null | relay
}

# relay reads on when its reader has gone, as "grep -q" does, so that the report is still whole.
relay() {
	cat 2>/dev/null || cat >/dev/null
}

# capture COMMAND... runs a command and keeps its two streams and its exit status.
capture() {
	{
		{
			"$@" 3>&-
			echo $? >"$assay_report/status"
		} 2>&1 >&3 | keep stderr >&2 3>&-
	} 3>&1 | keep stdout
}

# finish exits as the captured command did.
finish() {
	read -r assay_status <"$assay_report/status" || assay_status=1
	exit "$assay_status"
}
