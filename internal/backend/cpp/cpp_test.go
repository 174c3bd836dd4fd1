package cpp_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAStepNeitherAllocatesNorThrows(t *testing.T) {
	headers := testkit.Generate(t, t.TempDir(), testkit.Ready(t, "unitree_lab_g1"), "policy", "cpp")
	testkit.Generate(t, headers, testkit.Ready(t, "variants/protomotions_g1_filtered"), "tracker", "cpp")
	testkit.Generate(t, headers, testkit.Arms(t, "action: chunk: horizon: 100"), "arms", "cpp")
	if output := testkit.Output(t, exec.Command(testkit.Compile(t, headers, "testdata/steps.cpp"))); output != "0 allocations\n" {
		t.Error(output)
	}
}

func TestHeadersCompileCleanlyTogetherAndRefuseFastMath(t *testing.T) {
	headers, source := t.TempDir(), ""
	for name, loaded := range testkit.Assorted(t) {
		testkit.Generate(t, headers, loaded, name, "cpp")
		source += `#include "` + name + ".hpp\"\n"
	}
	compiler := func(flags ...string) *exec.Cmd {
		command, err := engine.CppCompiler(append(flags, "-fsyntax-only", "-I", headers, testkit.WriteFile(t, "all.cpp", source))...)
		testkit.SkipForWantOfTool(t, err)
		return command
	}
	testkit.Output(t, compiler("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fno-exceptions", "-fno-rtti"))
	if output, err := compiler("-ffast-math").CombinedOutput(); err == nil || !strings.Contains(string(output), "-fno-finite-math-only") {
		t.Errorf("%v: %s", err, output)
	}
}
