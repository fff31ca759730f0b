package lang

// Those of the other languages that some package names.
const (
	Shell  Language = "Shell"
	Kotlin Language = "Kotlin"
	CSharp Language = "C#"
	Swift  Language = "Swift"
	PHP    Language = "PHP"
	Lua    Language = "Lua"
)

// others returns the languages that have no test runner here. Their files count as code, and are compared line by line.
func others() []Row {
	return []Row{
		{
			Language: Shell, Extensions: ".sh .bash .zsh .ksh", Interpreters: "sh bash dash zsh ksh", Comment: "#", Scripts: true,
			Suppression: `#\s*shellcheck:? ?disable[^\r\n]*`,
			Tests:       Tests{Files: `(_test|^test_.*|^tests?)\.(sh|bash)$|\.bats$`},
		},
		{Language: Kotlin, Extensions: ".kt .kts", Comment: "//", Tests: Tests{Classes: true, Product: "src/main"}},
		{Language: "Scala", Extensions: ".scala", Comment: "//", Tests: Tests{Classes: true, Product: "src/main"}},
		{Language: "Groovy", Extensions: ".groovy", Comment: "//"},
		{Language: CSharp, Extensions: ".cs", Comment: "//", Tests: Tests{Classes: true, Product: "src/main"}},
		{Language: Swift, Extensions: ".swift", Comment: "//", Tests: Tests{Classes: true, Product: "src/main"}},
		{
			Language: PHP, Extensions: ".php", Interpreters: "php", Comment: "//", Manifests: "composer.json", Libraries: "laravel symfony",
			Tests: Tests{Files: `(_test|^test_.*|^tests?)\.php$`, Classes: true, Product: "src/main"},
		},
		{Language: Lua, Extensions: ".lua", Interpreters: "lua luajit", Comment: "--", Tests: Tests{Files: `(_test|_spec|^test_.*|^tests?)\.lua$`}},
		{Language: "Perl", Extensions: ".pl .pm", Interpreters: "perl", Comment: "#", Tests: Tests{Files: `(_test|^test_.*|^tests?)\.pl$`}},
		{Language: "Elixir", Extensions: ".ex .exs", Comment: "#", Tests: Tests{Files: `(_test|^test_.*|^tests?)\.exs$`}},
		{Language: "Dart", Extensions: ".dart", Comment: "//", Tests: Tests{Files: `(_test|^test_.*|^tests?)\.dart$`}},
		{Language: "R", Extensions: ".r", Comment: "#"},
		{Language: "Julia", Extensions: ".jl", Comment: "#"},
		{Language: "Zig", Extensions: ".zig", Comment: "//"},
		{Language: "Haskell", Extensions: ".hs", Comment: "--"},
		{Language: "SQL", Extensions: ".sql", Comment: "--"},
		{Language: "Objective-C", Extensions: ".m .mm"},
		{Language: "F#", Extensions: ".fs"},
		{Language: "Visual Basic", Extensions: ".vb"},
		{Language: "Clojure", Extensions: ".clj .cljs .cljc"},
		{Language: "Erlang", Extensions: ".erl .hrl"},
		{Language: "OCaml", Extensions: ".ml .mli"},
		{Language: "Elm", Extensions: ".elm"},
		{Language: "Nim", Extensions: ".nim"},
		{Language: "D", Extensions: ".d"},
		{Language: "V", Extensions: ".v"},
		{Language: "Crystal", Extensions: ".cr"},
		{Language: "Solidity", Extensions: ".sol"},
		{Language: "CUDA", Extensions: ".cu"},
		{Language: "Assembly", Extensions: ".s .asm"},
		{Language: "Fortran", Extensions: ".f .f90"},
		{Language: "Pascal", Extensions: ".pas"},
		{Language: "fish", Extensions: ".fish"},
		{Language: "PowerShell", Extensions: ".ps1"},
		{Language: "Batch", Extensions: ".bat .cmd"},
		{Language: "AWK", Extensions: ".awk"},
		{Language: "Tcl", Extensions: ".tcl"},
		{Language: "Cython", Extensions: ".pyx .pxd"},
		{Language: "Vue", Extensions: ".vue"},
		{Language: "Svelte", Extensions: ".svelte"},
		{Language: "Astro", Extensions: ".astro"},
		{Language: "CoffeeScript", Extensions: ".coffee"},
		{Language: "Lisp", Extensions: ".lisp .el .scm .rkt"},
	}
}
