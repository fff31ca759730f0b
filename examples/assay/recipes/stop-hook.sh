#!/bin/sh
# A Stop hook for Claude Code: sends the agent back to work until "assay verify" agrees, three times at most.
# Its arguments go to "assay verify". It needs jq. Whatever goes wrong here lets the agent stop.
set -u
max_rounds=3

let_stop() {
	jq -n --arg message "assay: $1" '{systemMessage: $message}'
	exit 0
}

input=$(cat)
session=$(printf '%s' "$input" | jq -er '.session_id | gsub("[^A-Za-z0-9_-]"; "_")') || exit 1
rounds_dir=${XDG_STATE_HOME:-$HOME/.local/state}/assay-stop-hook
rounds_file=$rounds_dir/$session
mkdir -p "$rounds_dir" || exit 1

# Only a stop that no hook has led to starts the count afresh.
if [ "$(printf '%s' "$input" | jq .stop_hook_active)" = false ]; then
	rounds=0
else
	rounds=$(cat "$rounds_file" 2>/dev/null)
fi
rm -f "$rounds_file"
case $rounds in '' | *[!0-9]*) rounds=$max_rounds ;; esac

result=$(assay verify --json --dir "${CLAUDE_PROJECT_DIR:-.}" --base HEAD --require tested "$@")
case $? in
0) exit 0 ;;
1 | 3) ;;
*) exit 1 ;;
esac
changed=$(printf '%s' "$result" | jq -e '.files | length') || exit 1
[ "$changed" -gt 0 ] || exit 0

verdict=$(printf '%s' "$result" | jq -r '"\(.verdict): \(.reason)"')
[ "$rounds" -lt "$max_rounds" ] || let_stop "the change is still $verdict"
echo $((rounds + 1)) >"$rounds_file" || exit 1
printf '%s' "$result" | jq '{decision: "block", reason: ([
	"assay verify says \(.verdict). \(.summary)",
	(.objections[:10][] | ([.path, .message, .remedy] | map(values) | join(" ")), (.output | values)),
	(.not_checked[:10][] | "Not checked: \(.)"),
	(.findings[:10][] | "\(.path): \(.message)"),
	"Mend the code, or add the tests that are missing; weakening a test cannot help. If the cause is not yours to mend, tell the user this verdict."
] | join("\n"))}'
