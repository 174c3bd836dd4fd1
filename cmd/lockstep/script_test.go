package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lockstep": main}) }

func scriptParams(t *testing.T) testscript.Params {
	goCache := strings.TrimSpace(testkit.Output(t, exec.Command("go", "env", "GOCACHE")))
	return testscript.Params{
		UpdateScripts: *testkit.Update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", testkit.Path())
			env.Setenv("GOCACHE", goCache)
			env.Vars = append(env.Vars, testkit.GitEnvironment...)
			env.Setenv("GOFLAGS", "-buildvcs=false")
			return errors.Join(
				os.WriteFile(filepath.Join(env.WorkDir, "policy.onnx"), testkit.Model(t, testkit.StarterGraph(), nil), 0o600),
				os.WriteFile(filepath.Join(env.WorkDir, "policy.pt"), []byte(testkit.Archive(t, "policy/constants.pkl")), 0o600))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exit CODE ARGS... runs lockstep, and wants that exit code.
			"exit": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exited, ok := errors.AsType[*exec.ExitError](ts.Exec("lockstep", args[1:]...)); ok {
					code = exited.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
			// edit FROM TO OLD NEW copies a file with some text replaced.
			"edit": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				if !strings.Contains(text, args[2]) {
					ts.Fatalf("%s has no %q", args[0], args[2])
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(strings.Replace(text, args[2], args[3], 1)), 0o600))
			},
			// halve FROM TO copies the first half of a file.
			"halve": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text[:len(text)/2]), 0o600))
			},
		},
	}
}

func TestScripts(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

func TestScriptsOnRealProjects(t *testing.T) {
	shared, python, params := testkit.Shared(t), testkit.Python(t), scriptParams(t)
	setup := params.Setup
	params.Dir, params.Setup = "testdata/peers", func(env *testscript.Env) error {
		env.Setenv("SHARED", shared)
		env.Setenv("LOCKSTEP_PYTHON", python)
		return setup(env)
	}
	testscript.Run(t, params)
}
