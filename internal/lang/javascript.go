package lang

// JavaScript, and TypeScript, which is read as JavaScript with annotations.
const (
	JavaScript Language = "JavaScript"
	TypeScript Language = "TypeScript"
)

func javaScript() Row {
	const suppresses = `@ts-(ignore|nocheck|expect-error)|eslint-disable|(biome|prettier)-ignore`
	return Row{
		Language:      JavaScript,
		Extensions:    ".js .jsx .mjs .cjs",
		Interpreters:  "node nodejs",
		Comment:       "//",
		Separator:     "/",
		Manifests:     "package.json",
		Tooling:       `^tsconfig.*\.\w+$`,
		Declarations:  `\.d\.[cm]?ts$`,
		Suppression:   `//\s*(` + suppresses + `)[^\r\n]*|/\*\s*(` + suppresses + `).*?\*/`,
		Scripts:       true,
		Toolchain:     "node",
		FolderModules: `^index\.`,
		Libraries:     "react next vue svelte angular express fastify nestjs electron",
		Tests: Tests{
			Files: `^(tests?|test-.*)\.[cm]?[jt]s$|[._-](test|spec)\.[cm]?[jt]sx?$|\.test-d\.ts$`,
			Paths: `(^|/)spec/.*\.[cm]?[jt]sx?$`,
			Settings: `(^|/)(\.npmrc|\.mocharc\.[^/]*|mocha\.opts|\.babelrc[^/]*|node\.config\.json|setupTests\.[^/]*|` +
				`(jest|vitest|vite|babel|karma|playwright|ava)\.(config|setup|workspace)\.[^/]*|` +
				`\.eslint(rc[^/]*|ignore)|eslint\.config\.[^/]*|biome\.jsonc?|\.prettier(rc[^/]*|ignore))$`,
			Sections: map[string]string{
				"package.json": "scripts config jest vitest mocha ava nyc c8 babel eslintConfig",
				"tsconfig.json": "exclude compilerOptions.strict compilerOptions.strictNullChecks compilerOptions.noImplicitAny compilerOptions.noCheck " +
					"compilerOptions.checkJs compilerOptions.noUnusedLocals compilerOptions.noUnusedParameters",
			},
			Definition: `(it|test)(\.\w+)*\(`,
			Assertion:  `\bt\.(is|not|true|false|truthy|falsy|like|(not)?([dD]eepEqual|[tT]hrows(Async)?|[rR]egex)|snapshot)\(`, // AVA's
			Standalone: `\s*(describe|it|test)(\.\w+)*\(\s*["'\x60].*,`,
			Frameworks: "node:test bun:test jest @jest vitest @vitest mocha chai jasmine ava tap tape uvu qunit sinon " +
				"should expect expect.js supertest @testing-library @playwright/test",
		},
	}
}

func typeScript() Row {
	return Row{Language: TypeScript, DialectOf: JavaScript, Extensions: ".ts .tsx .mts .cts", Interpreters: "deno bun tsx ts-node", Comment: "//"}
}
