package cpp_test

import (
	"os/exec"
	"path/filepath"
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
	}
	paths, _ := filepath.Glob(filepath.Join(headers, "*.hpp"))
	for _, path := range paths {
		source += `#include "` + path + "\"\n"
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

func TestTheRecordersTraceReplays(t *testing.T) {
	t.Parallel()
	for name, prefix := range map[string]string{"unitree_lab_g1": "", "variants/protomotions_g1_filtered": "#define TRACKS\n"} {
		loaded, trace := testkit.Ready(t, name), filepath.Join(t.TempDir(), "run.jsonl")
		headers := testkit.Generate(t, t.TempDir(), loaded, "policy", "cpp")
		source := testkit.WriteFile(t, "record.cpp", prefix+testkit.ReadFile(t, "testdata/record.cpp"))
		testkit.Output(t, exec.Command(testkit.Compile(t, headers, source), trace))
		report := testkit.Replay(t, loaded.Files[0], trace)
		if report.Findings != nil || report.Ticks != 90 || report.StoppedTicks != 20 {
			t.Errorf("%s: %+v", name, report)
		}
	}
}

func TestMain(m *testing.M) { testkit.Main(m) }
