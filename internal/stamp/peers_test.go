package stamp_test

import (
	"os/exec"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

var realModels = map[string]string{
	"unitree_lab_g1": "policy.onnx", "unitree_gym_g1": "policy.onnx", "playground_go1": "go1_policy.onnx",
	"playground_g1": "g1_policy.onnx", "holosoma_g1_loco": "ppo_g1_29dof.onnx", "protomotions_g1": "actor.onnx",
}

func TestRealModelsFitTheirOwnContractAlone(t *testing.T) {
	for owner, file := range realModels {
		data := []byte(testkit.ReadFile(t, testkit.Shared(t, "peers", owner, file)))
		for name := range realModels {
			if _, err := apply(testkit.Ready(t, name), data, nil); (err == nil) != (name == owner) {
				t.Errorf("stamping the model of %s with %s: %v", owner, name, err)
			}
		}
	}
}

func TestStampedModelsRunAsBeforeInONNXRuntime(t *testing.T) {
	args := []string{"testdata/same_outputs.py"}
	for name, file := range realModels {
		original := testkit.Shared(t, "peers", name, file)
		stamped, err := apply(testkit.Ready(t, name), []byte(testkit.ReadFile(t, original)), nil)
		testkit.Must(t, err)
		args = append(args, original, testkit.WriteFile(t, "stamped.onnx", string(stamped)))
	}
	if output := testkit.Output(t, exec.Command(testkit.Python(t), args...)); output != "6 models agree\n" {
		t.Error(output)
	}
}
