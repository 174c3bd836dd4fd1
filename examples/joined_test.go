package examples

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// The model runs in the C++ example, and then in Python's Session, beside each network's own file.
func TestAJoinedModelInCppAndPython(t *testing.T) {
	loaded := testkit.Several(t,
		`touching: {dtype: "bool", terms: [{name: "contacts", formula: "contacts"}]}`, "",
		`contacts: {type: "array", shape: [2], dtype: "bool", source: "measured"}`, "",
		`tokens: {supplied_by: "caller", dtype: "int64", shape: [1, 3]}`, "",
		`noise: {random: "normal", shape: [1, 2]}`, "",
		"every_ticks: 3", "every_ticks: 2")
	t.Setenv("ASAN_OPTIONS", "detect_leaks=0") // ONNX Runtime never frees its description of the processor.
	files := testkit.Perceptrons(t, loaded, 4)
	model, build := testkit.Join(t, loaded, files), t.TempDir()
	environment := filepath.Dir(filepath.Dir(testkit.Python(t)))
	libraries := filepath.Join(environment, "lib")
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "cpp", "python")
	testkit.Output(t, exec.Command("cmake", "-S", "onnxruntime", "-B", build, "-DPOLICY_DIR="+packages,
		"-DPOLICY_MAIN=joined.cpp", "-DCMAKE_PREFIX_PATH="+environment,
		"-DCMAKE_EXE_LINKER_FLAGS=-L"+libraries+" -Wl,-rpath,"+libraries))
	testkit.Output(t, exec.Command("cmake", "--build", build))
	program := filepath.Join(build, "run_policy")
	targets := testkit.Output(t, exec.Command(program, model))
	testkit.Output(t, testkit.PythonCommand(t, packages,
		"testdata/joined_targets.py", model, targets, files["encoder"], files["walk"]))
	wantRefusal(t, exec.Command(program, testkit.JoinedModel(t, testkit.Several(t))))
}
