package cuewrite_test

import (
	"bytes"
	"math/big"
	"path/filepath"
	"regexp"
	"strings"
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

func TestAReadyContractIsWrittenMuchAsItsAuthorWroteIt(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Path("contracts", "*.cue"))
	longest := 0.0
	for _, path := range paths {
		source := testkit.ReadFile(t, path)
		written, err := cuewrite.Text(testkit.Load(t, path).Contract)
		testkit.Must(t, err)
		for _, definition := range regexp.MustCompile(`(term|reward)\.#\w+`).FindAllString(source, -1) {
			if !strings.Contains(string(written), definition) {
				t.Errorf("%s is written without %s", path, definition)
			}
		}
		for _, robot := range regexp.MustCompile(`"lockstep.cue/robot/(\w+)"`).FindAllStringSubmatch(source, -1) {
			files, _ := filepath.Glob(testkit.Path("contracts", "robot", robot[1], "*.cue"))
			for _, file := range files {
				source += testkit.ReadFile(t, file)
			}
		}
		inLines := float64(bytes.Count(written, []byte("\n"))) / float64(strings.Count(source, "\n"))
		ratio := max(inLines, float64(len(written))/float64(len(source)))
		longest = max(longest, ratio)
		if ratio > 2 {
			t.Errorf("%s is written %.2f times as long", path, ratio)
		}
	}
	t.Logf("the longest of %d is %.2f times its source", len(paths), longest)
}

func TestAReadyRobotIsUsedOnlyWhereItIsTheSame(t *testing.T) {
	for overlay, want := range map[string]string{
		`robot: {anchor: "torso_link", bodies: lamp: {parent: "pelvis", pos: [0, 0, 1]}}`:                                        "g1.#Robot & {",
		`deployment: {motors: g1.#BreadthFirstOrder, quaternion: "xyzw", sign: ".*knee.*": -1}`:                                  "g1.#Robot",
		`actuators: effort: left_knee_joint: 20, inputs: "g1": terms: [{name: "q", formula: "joint_pos", joints: g1.#LegOrder}]`: "g1.#LegOrder",
		`robot: joints: left_knee_joint: limits: [0, 1]`:                                                                         "limits: [0, 1]",
		`robot: motors: null, deployment: null`:                                                                                  `name:       "g1"`,
	} {
		loaded := testkit.LoadText(t, "import \"lockstep.cue/robot/g1\"\nextends: \"lockstep.cue/contract/unitree_lab_g1.cue\"\ncontract: {"+overlay+"}")
		checkRoundTrip(t, loaded.Contract)
		if text, _ := cuewrite.Text(loaded.Contract); !strings.Contains(string(text), want) {
			t.Errorf("%s is written without %s:\n%s", overlay, want, text)
		}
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
