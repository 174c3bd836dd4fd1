package cuewrite_test

import (
	"math/big"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func checkRoundTrip(t *testing.T, c *pb.Contract) {
	t.Helper()
	text, err := cuewrite.Text(c)
	testkit.Must(t, err)
	loaded, err := load.Contract(testkit.WriteFile(t, "written.cue", string(text)), "")
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	again := loaded.Contract
	if contract.Fingerprint(again) != contract.Fingerprint(c) {
		t.Errorf("the policy's fingerprint has changed:\n%s", cmp.Diff(c, again, protocmp.Transform()))
	}
	if contract.DeploymentFingerprint(again) != contract.DeploymentFingerprint(c) {
		t.Errorf("the deployment's fingerprint has changed:\n%s", cmp.Diff(c, again, protocmp.Transform()))
	}
	// No fingerprint covers training.
	again.Training.TunedHz = c.Training.TunedHz
	if !proto.Equal(again.Training, c.Training) {
		t.Errorf("the training section was %v\nand is %v", c.Training, again.Training)
	}
}

func TestReadyAndRandomContractsSurviveBeingWritten(t *testing.T) {
	all := testkit.Assorted(t)
	for _, example := range []string{"balance/contract.cue", "tracker/lamp.cue", "act_audit/three_cameras.cue"} {
		all[filepath.Dir(example)] = testkit.Load(t, testkit.Path("examples", example))
	}
	for name, loaded := range all {
		t.Run(name, func(t *testing.T) { checkRoundTrip(t, loaded.Contract) })
	}
}

func TestAContractAtAnotherRateSurvivesBeingWritten(t *testing.T) {
	moved, err := testkit.Ready(t, "tracker31").At(big.NewRat(100, 1), true)
	testkit.Must(t, err)
	checkRoundTrip(t, moved.Contract)
}

func TestOnlyAFileAsItWasWrittenIsUnedited(t *testing.T) {
	const stored = "// Edit freely: lockstep import replaces this file only while it is unchanged (d09edadd173a).\nx: 1\n"
	if !cuewrite.Unedited("import", []byte(stored)) {
		t.Error("a stored file counts as edited")
	}
	if cuewrite.Unedited("import", []byte(stored+"y: 2\n")) || cuewrite.Unedited("capture", []byte(stored)) {
		t.Error("an edited file, or another command's, counts as unedited")
	}
}
