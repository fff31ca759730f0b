package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// readsCode is the group of the commands that answer from the index.
const readsCode = "index"

// A heading is a part of the list of commands.
type heading struct{ title, commands string }

func headings() []heading {
	return []heading{
		{"Start here:", "run chat ask verify review"},
		{"Take work back, and look at past runs:", "restore snapshot runs"},
		{"Set up:", "init login logout trust doctor mcp completion help"},
		{"Serve editors and other programs:", "acp serve guide"},
		{"Judge patches and models:", "patch validate vote bench"},
	}
}

// explain gives the commands their headings and their examples.
func explain(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cobra.EnableCommandSorting = false // each heading has its own order
	for _, h := range headings() {
		root.AddGroup(&cobra.Group{ID: h.title, Title: h.title})
		for name := range strings.FieldsSeq(h.commands) {
			if cmd, _, _ := root.Find([]string{name}); cmd != root {
				cmd.GroupID = h.title
				root.RemoveCommand(cmd)
				root.AddCommand(cmd)
			}
		}
	}
	root.AddGroup(&cobra.Group{ID: readsCode, Title: "Read the code, without a model:"})
	all := examples()
	for _, cmd := range tree(root) {
		if lines := all[strings.TrimPrefix(cmd.CommandPath(), "assay ")]; lines != nil {
			cmd.Example = "  " + strings.Join(lines, "\n  ")
		}
	}
}

// tree returns a command and all below it.
func tree(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, tree(sub)...)
	}
	return all
}

// examples holds those of the commands that have none of their own.
func examples() map[string][]string {
	return map[string][]string{
		"run": {
			`assay run "Fix the rounding of late fees" --accept "go test ./billing"`,
			`assay run --prompt-from-file issue.md --auto --branch fix-fees --budget-usd 2`,
			`assay run "Write tests for the changed files" --base main --pipeline quick --require tested`,
		},
		"ask":    {`assay ask "Where are fees rounded?"`, `assay ask "Why did this fail?" --input build.log`},
		"verify": {`assay verify --base main`, `assay verify --base main --require tested`, `assay verify --base HEAD --accept "make check"`},
		"review": {`assay review --base main --task "Round late fees down" --markdown ../review.md`},

		"restore":        {`assay restore`, `assay restore 20260314-092653-k3vq7d`},
		"snapshot":       {`assay snapshot`},
		"snapshot list":  {`assay snapshot list`},
		"snapshot diff":  {`assay snapshot diff`},
		"snapshot prune": {`assay snapshot prune --keep 3`},
		"runs":           {`assay runs`},
		"runs list":      {`assay runs list --all`},
		"runs show":      {`assay runs show --kind tool_called --role coder`},
		"runs resume":    {`assay runs resume --auto --budget-usd 5`},
		"runs prune":     {`assay runs prune --keep 3`},

		"init":       {`assay init`, `assay init --user`},
		"login":      {`assay login anthropic`},
		"logout":     {`assay logout anthropic`},
		"trust":      {`assay trust`, `assay trust --revoke`},
		"doctor":     {`assay doctor --provider ollama --model qwen3-coder`},
		"mcp":        {`assay mcp list`, `assay mcp serve --verify`},
		"mcp list":   {`assay mcp list --no-health`},
		"mcp get":    {`assay mcp get files`},
		"mcp remove": {`assay mcp remove files`},
		"mcp serve":  {`assay mcp serve --verify`, `assay mcp serve --http 127.0.0.1:8765 --root ../lib`},
		"serve":      {`assay serve`, `assay serve --socket-path ../assay.sock --root ../lib`},
		"guide":      {`assay guide >> AGENTS.md`},
		"help":       {`assay help runs resume`},

		"completion":            {`source <(assay completion bash)`},
		"completion bash":       {`source <(assay completion bash)`},
		"completion zsh":        {`source <(assay completion zsh)`},
		"completion fish":       {`assay completion fish | source`},
		"completion powershell": {`assay completion powershell | Out-String | Invoke-Expression`},

		"patch":           {`assay patch check fix.diff`},
		"patch parse":     {`assay patch parse reply.txt`},
		"patch normalize": {`assay patch normalize reply.txt > fix.diff`},
		"patch lint":      {`git diff | assay patch lint`},
		"patch check":     {`assay patch check fix.diff`},
		"patch apply":     {`assay patch apply --in-place fix.diff`},
		"validate":        {`assay validate ../candidates --repro "python repro.py"`},
		"vote":            {`assay vote ../candidates --repro "python repro.py" --patch ../winner.diff`},
		"bench":           {`assay bench --out runs/new --provider anthropic --repeat 3`, `assay bench --out runs/cheater --scripted cheater`},
		"bench check":     {`assay bench check --tasks my-tasks`},
		"bench compare":   {`assay bench compare runs/old runs/new`},

		"index":   {`assay index`},
		"search":  {`assay search "late fees are a cent short"`, `assay search - < crash.log`},
		"symbol":  {`assay symbol Pool.Open`},
		"expand":  {`assay expand Pool.Open`},
		"refs":    {`assay refs Pool.Open --limit 50`},
		"callers": {`assay callers Pool.Open`},
		"callees": {`assay callees Pool.Open`},
		"impact":  {`assay impact store/open.go --depth 2`},
		"explain": {`assay explain Pool.Open`},
		"path":    {`assay path main Pool.Open`},
		"map":     {`assay map billing --tokens 4000`},
		"tree":    {`assay tree store --depth 2`},
		"outline": {`assay outline store/open.go`},
		"slice":   {`assay slice store/open.go 10-40`},
		"locate":  {`assay locate store/open.go function:Open line:12`},
		"cycles":  {`assay cycles`},
		"diagram": {`assay diagram Pool.Open`},

		"kb":              {`assay kb search "naming of migrations"`},
		"kb add":          {`assay kb add docs/money.md --type standard --tags fees,rounding`},
		"kb list":         {`assay kb list`},
		"kb health":       {`assay kb health`},
		"kb update":       {`assay kb update ../handbook`},
		"kb search":       {`assay kb search "naming of migrations"`},
		"kb error-lookup": {`make test 2>&1 | assay kb error-lookup -`},
	}
}
