package explain_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestTheContractThatALogFollowsCanBeWritten(t *testing.T) {
	for _, name := range []string{"unitree_gym_g1", "variants/protomotions_g1_filtered", "holosoma_g1_loco"} {
		loaded, written := testkit.Ready(t, name), 0
		for _, kind := range faults.Kinds {
			for fault := range kind.Apply(loaded.Controller) {
				if fault.InProgram || kind.ID == "rate" {
					continue
				}
				text, err := explain.Overlay(loaded.Files[0], loaded, fault.Controller.Contract)
				testkit.Must(t, err)
				again, err := load.Contract(testkit.WriteFile(t, "followed.cue", string(text)), "")
				written++
				if err != nil || !sameLog(t, again.Controller, fault.Controller) {
					t.Errorf("%s, %s: %v", name, fault.Description, err)
				}
				break
			}
		}
		if written < 10 {
			t.Errorf("%s: only %d were written", name, written)
		}
	}
}

func TestAnOverlayKeepsTheDeployment(t *testing.T) {
	stated := testkit.Ready(t, "unitree_lab_g1")
	// A log is explained without the guards.
	followed := proto.CloneOf(stated.Contract)
	followed.Deployment.Guards = nil
	followed.Action.Ema = 0.5
	text, err := explain.Overlay(stated.Files[0], stated, followed)
	testkit.Must(t, err)
	again := testkit.LoadText(t, string(text)).Contract
	if again.Action.Ema != 0.5 || contract.DeploymentFingerprint(again) != contract.DeploymentFingerprint(stated.Contract) {
		t.Errorf("the overlay should change only the filter:\n%s", text)
	}
}

func sameLog(t *testing.T, a, b *lower.Controller) bool {
	text, err := vectors.Make(b, vectors.Options{})
	testkit.Must(t, err)
	ticks, options := reader(t, string(text)), replay.Defaults()
	options.WithoutPictures = true
	report, err := replay.Run(a, ticks.Header, ticks.Next, options)
	return err == nil && report.Findings == nil
}
