package stamp_test

import (
	"os/exec"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestRealModelsFitTheirOwnContractAlone(t *testing.T) {
	for _, name := range testkit.Recorded {
		var attempts []attempt
		for _, owner := range testkit.Recorded {
			attempts = append(attempts, attempt{model: []byte(testkit.ReadFile(t, testkit.RealModel(t, owner)))})
			if owner != name {
				attempts[len(attempts)-1].want = "(term-set)"
			}
		}
		try(t, testkit.Ready(t, name), attempts...)
	}
}

func TestStampedModelsRunAsBeforeInONNXRuntime(t *testing.T) {
	args := []string{"testdata/same_outputs.py"}
	for _, name := range testkit.Recorded {
		original := testkit.RealModel(t, name)
		stamped, err := apply(testkit.Ready(t, name), []byte(testkit.ReadFile(t, original)), nil)
		testkit.Must(t, err)
		args = append(args, original, testkit.WriteFile(t, "stamped.onnx", string(stamped)))
	}
	if output := testkit.Output(t, exec.Command(testkit.Python(t), args...)); output != "7 models agree\n" {
		t.Error(output)
	}
}
