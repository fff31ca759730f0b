package lang

// Ruby is the language of that name.
const Ruby Language = "Ruby"

func ruby() Row {
	return Row{
		Language:     Ruby,
		Extensions:   ".rb .rake",
		Interpreters: "ruby",
		Comment:      "#",
		Separator:    "/",
		Manifests:    "Gemfile",
		Suppression:  `#\s*rubocop: ?(disable|todo)[^\r\n]*`,
		Scripts:      true,
		Toolchain:    "ruby",
		Libraries:    "rails sinatra",
		Tests: Tests{
			Files:      `(_test|_spec|^test_.*|^tests?|^spec_helper)\.rb$`,
			Paths:      `(^|/)spec/.*\.rb$`,
			Settings:   `(^|/)(\.rspec(-local)?|Rakefile|\.simplecov|\.rubocop(_todo)?\.yml)$`,
			Definition: `def test_|(it|specify|example|scenario|test) +(["'{]|do\b)`,
			Assertion:  `\brefute(_\w+)?[ (]|\.(must|wont)_\w+|\bexpect *\{|\bis_expected\b`,
			Frameworks: "minitest rspec test/unit",
		},
	}
}
