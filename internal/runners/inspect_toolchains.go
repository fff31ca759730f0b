package runners

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

var pythonProgram = lazy.Regexp(`^(python|pypy)[\d.]*$`)

func (sh *shell) toolchain(program string, args []string, decides bool) {
	program, _, _ = strings.Cut(program, "@") // as in "npx jest@29"
	switch program {
	case "pytest", "py.test":
		sh.runners[Pytest] = true
	case Jest, Vitest, Mocha:
		sh.runners[program] = true
	case "gotestsum":
		sh.runners[Go] = true
	case "go":
		sh.goCommand(args, decides)
	case "cargo":
		_, operands := allOptions(args, "--config", "--color", "-Z", "-C")
		operands = slices.DeleteFunc(operands, func(arg string) bool { return strings.HasPrefix(arg, "+") })
		sh.starts(Cargo, (first(operands) == "test" || first(operands) == "t") && !slices.Contains(args, "--no-run"))
	case "mvn", "mvnw", "gradle", "gradlew":
		sh.starts(JUnit, runsJVMTests(args))
	case "node", "tsx", "ts-node":
		sh.node(args, decides)
	case "npm", "yarn", "pnpm":
		sh.packageCommand(program, args, decides)
	case "make", "gmake":
		sh.make(args, decides)
	case "coverage":
		if first(args) == "run" {
			sh.python(args[1:], decides)
		}
	case "ruby", "perl", "php", "lua":
		options, operands := leadingOptions(args, "-e", "-r", "-I")
		if _, inline := options["-e"]; !inline {
			sh.read(first(operands), decides && len(operands) > 0)
		}
	default:
		if pythonProgram().MatchString(program) {
			sh.python(args, decides)
		}
	}
}

func (sh *shell) starts(runner string, does bool) {
	if does {
		sh.runners[runner] = true
	}
}

var (
	jvmTestGoal  = lazy.Regexp(`^(.*:)?(\w*[tT]est|verify|package|install|check|build)$`)
	jvmSkipTests = lazy.Regexp(`-DskipTests( |=true)|-Dmaven\.test\.skip( |=true)|(-x|--exclude-task) test `)
)

func runsJVMTests(args []string) bool {
	return slices.ContainsFunc(args, jvmTestGoal().MatchString) && !jvmSkipTests().MatchString(strings.Join(args, " ")+" ")
}

func (sh *shell) goCommand(args []string, decides bool) {
	options, args := leadingOptions(args, "-C")
	switch first(args) {
	case "test":
		sh.starts(Go, !slices.Contains(args, "-c"))
	case "tool":
		sh.starts(Go, first(args[1:]) == "gotestsum")
	case "run":
		_, operands := leadingOptions(args[1:], "-tags", "-ldflags", "-gcflags", "-mod", "-exec")
		sh.in(options, "-C").goRun(operands, decides)
	}
}

func (sh *shell) goRun(operands []string, decides bool) {
	if folder, ok := sh.locate(first(operands)); ok && strings.HasPrefix(first(operands), ".") && path.Ext(folder) != ".go" {
		operands = []string{path.Join(virtualRoot, folder, "main.go")}
		entries, _ := fs.ReadDir(sh.tree, folder)
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				operands = append(operands, path.Join(virtualRoot, folder, name))
			}
		}
		if len(operands) > 1 {
			operands = operands[1:]
		}
	}
	for ; strings.HasSuffix(first(operands), ".go"); operands = operands[1:] {
		sh.read(operands[0], decides)
	}
}
