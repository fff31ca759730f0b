package lang

// Python is the language of that name.
const Python Language = "Python"

func python() Row {
	return Row{
		Language:      Python,
		Extensions:    ".py .pyw",
		Interpreters:  "python pypy uv",
		Comment:       "#",
		Separator:     ".",
		Manifests:     "pyproject.toml setup.py requirements.txt",
		Tooling:       `^(pyproject\.toml|setup\.cfg|MANIFEST\.in)$`,
		Declarations:  `\.pyi$`,
		Suppression:   `#\s*(noqa|nosec|(type|pyright|mypy): ?ignore|(flake8|ruff): ?noqa|pylint:? ?disable|fmt: ?(off|skip))[^\r\n]*`,
		Scripts:       true,
		Toolchain:     "python3",
		FolderModules: `^__init__\.`,
		Libraries:     "django flask fastapi sqlalchemy pydantic click numpy pandas torch",
		Tests: Tests{
			Files: `(_test|^test_.*|^tests?)\.py$`,
			Settings: `(^|/)(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|` +
				`\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.?ruff\.toml)$`,
			Sections: map[string]string{
				"pyproject.toml": "tool.pytest tool.coverage tool.tox project.entry-points.pytest11 tool.ruff tool.mypy tool.pyright tool.pylint tool.black",
			},
			Definition: `(async )?def test`,
			Standalone: `(async )?def test_|class (Test[A-Z_]|\w+\(.*TestCase\))`,
			Example:    `>>> .*(\n[ \t]*[^\s>\x60].*)*`,
			Frameworks: "pytest _pytest pytest_asyncio unittest unittest2 nose nose2 hypothesis testtools django.test twisted.trial absl.testing",
		},
	}
}
