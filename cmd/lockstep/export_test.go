package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// exportedContract takes the names of the input and the output, and the recurrent state. The target is the action.
const exportedContract = `import "lockstep.cue/term"
contract: {
	name: "arm"
	robot: {name: "arm", base: "fixed", root: "table", joints: {a: limits: "none", b: limits: "none"}}
	joints: ["a", "b"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: 10, kd: 1, effort: 50}
	inputs: %q: terms: [term.#JointPos, term.#JointVel]
	action: {output: %q, semantics: "raw", offset: "q0", scale: 1}
	%s
}`

// movedOut stores every weight of a model in a file of its own.
const movedOut = `import onnx
onnx.save(onnx.load("arm.onnx"), "apart.onnx",
    save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=256)`

func TestDefaultExportsNeedNoFurtherStep(t *testing.T) {
	python, exports := testkit.Python(t), t.TempDir()
	testkit.Output(t, exec.Command(python, "testdata/export.py", exports))
	t.Setenv(network.LibraryVariable, filepath.Join(exports, "no library"))
	for name, contract := range map[string]string{
		"defaults":  fmt.Sprintf(exportedContract, "input", "linear_2", ""),
		"any_batch": fmt.Sprintf(exportedContract, "obs", "actions", ""),
		"rsl_mlp":   fmt.Sprintf(exportedContract, "obs", "actions", ""),
		"rsl_gru":   fmt.Sprintf(exportedContract, "obs", "actions", `recurrent: h_in: {from: "h_out", shape: [1, 1, 256]}`),
		"rsl_lstm": fmt.Sprintf(exportedContract, "obs", "actions",
			`recurrent: {h_in: {from: "h_out", shape: [2, 1, 600]}, c_in: {from: "c_out", shape: [2, 1, 600]}}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(exports, name))
			lockstep := func(args ...string) { testkit.Output(t, exec.Command("lockstep", args...)) }
			testkit.Must(t, os.WriteFile("arm.cue", []byte(contract), 0o600))
			lockstep("stamp", "arm.cue", "policy.onnx", "-o", "arm.onnx")
			lockstep("gen", "arm.onnx", "--lang", "go,python", "-o", "generated")
			lockstep("bake", "arm.cue", "policy.onnx", "--quat", "wxyz", "-o", "baked.onnx")
			lockstep("vectors", "arm.cue", "--model", "policy.onnx", "-o", "vectors.jsonl")
			lockstep("replay", "arm.cue", "vectors.jsonl", "--model", "policy.onnx")
			overData := exec.Command("lockstep", "stamp", "arm.cue", "policy.onnx", "-o", "policy.onnx.data", "--force")
			refusal, _ := overData.CombinedOutput()
			testkit.WantError(t, fmt.Errorf("%s", refusal), "it is an input")
			const stampInPython = "import arm; arm.stamp_model('policy.onnx', 'by_python.onnx')"
			testkit.Output(t, testkit.PythonCommand(t, "generated", "-c", stampInPython+"\n"+movedOut))

			testkit.Must(t, os.Remove("policy.onnx.data"))
			for _, model := range []string{"arm.onnx", "by_python.onnx", "apart.onnx"} {
				lockstep("replay", model, "vectors.jsonl", "--model", model)
				wantPyTorchsAction(t, model)
			}
		})
	}
}

func wantPyTorchsAction(t *testing.T, model string) {
	controller, err := policy.Open(model, policy.Setup{
		Joints: []string{"a", "b"}, Signals: []string{"joint_pos", "joint_vel"}, Simulated: true, WithoutGuards: true,
	})
	testkit.Must(t, err)
	defer controller.Close()
	copy(controller.State().JointPos, []float32{0.3, -0.2})
	copy(controller.State().JointVel, []float32{1.5, -0.7})
	command, err := controller.Tick(policy.Timing{})
	testkit.Must(t, err)
	var want []float32
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, "actions.json")), &want))
	if diff := cmp.Diff(want, command.Position, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Errorf("%s (-PyTorch +runtime):\n%s", model, diff)
	}
}
