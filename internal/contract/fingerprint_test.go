package contract_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func TestEveryFieldIsMarked(t *testing.T) {
	for _, message := range contract.Messages() {
		for j := range message.Fields().Len() {
			if field := message.Fields().Get(j); contract.RoleOf(field) == pb.Role_UNMARKED {
				t.Errorf("%s has no role", field.FullName())
			}
		}
	}
}

// A fingerprint that changes orphans every model stamped with it.
func TestFingerprintsStayAsTheyAre(t *testing.T) {
	var pinned strings.Builder
	root := testkit.Path("contracts")
	testkit.Must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if name := filepath.ToSlash(strings.TrimPrefix(path, root)); strings.HasSuffix(name, ".cue") && !strings.HasPrefix(name, "/robot/") {
			c := testkit.Load(t, path).Contract
			guarded := contract.DeploymentFingerprint(c)
			c.Deployment.Guards = nil
			fmt.Fprintln(&pinned, contract.Fingerprint(c), contract.DeploymentFingerprint(c), guarded, name[1:])
		}
		return err
	}))
	testkit.Golden(t, "testdata/fingerprints.txt", pinned.String())
}

func TestWhatEachFingerprintCovers(t *testing.T) {
	base := testkit.LoadText(t, testkit.Starter(t)).Contract
	const last = "training: gamma: 0.99"
	for _, c := range []struct {
		old, replacement   string
		policy, deployment bool
	}{
		{`name: "walk"`, `name: "stroll", description: "Slowly."`, false, false},
		{"gamma: 0.99", "gamma: 0.9", false, false},
		{`{".*_hip": 100, ".*_knee": 150}`, "{right_knee: 150, left_knee: 150.0, otherwise: 1e2}", false, false},
		{"term.#JointPosRel", `{name: "q", formula: "(joint_pos-q0)", scale: {otherwise: 1}, history: frames: 1}`, false, false},
		{"scale: 0.05", `scale: [0.05, 0.05, 0.05, 0.05], order: "clip_then_scale", joints: ["left_hip", "right_hip", "left_knee", "right_knee"]`, false, false},
		{`offset: "q0"`, `offset: "q0", ema: 1`, false, false},
		{last, `values: unused: "time", signals: scan: {type: "array", shape: [9], source: "measured"}`, false, false},
		{last, "deployment: kd: 2", false, false},
		{last, "deployment: kd: left_hip: 3", false, true},
		{last, "deployment: zero: left_hip: 0.01", false, true},
		{last, "deployment: publish_hz: 500", false, true},
		{last, `deployment: stop: mode: "hold"`, false, true},
		{last, `deployment: mounts: imu: {body: "pelvis", rpy: [0, 0.01, 0]}`, false, true},
		{`quaternion: "wxyz"`, `quaternion: "xyzw"`, false, true},
		{`motors: ["left_hip", "left_knee",`, `motors: ["left_knee", "left_hip",`, false, true},
		{`joints: ["left_hip", "right_hip",`, `joints: ["right_hip", "left_hip",`, true, false},
		{"otherwise: -0.15", "otherwise: -0.150001", true, false},
		{"control_hz: 50", "control_hz: 100", true, false},
		{"inputs: obs", "inputs: observation", true, false},
		{`stage: "raw"`, `stage: "raw", age: 2`, true, false},
		{"scale: 0.05", "scale: 0.05, history: {frames: 2, layout: \"per_term\", order: \"oldest_first\", fill: \"zeros\"}", true, false},
		{"effort: 80", `effort: "unknown"`, true, false},
	} {
		changed := testkit.LoadText(t, testkit.Starter(t, c.old, c.replacement)).Contract
		policy, deployment := contract.Fingerprint(changed) != contract.Fingerprint(base), contract.DeploymentFingerprint(changed) != contract.DeploymentFingerprint(base)
		if policy != c.policy || deployment != c.deployment {
			t.Errorf("%s: changes the policy %v and the deployment %v; want %v and %v", c.replacement, policy, deployment, c.policy, c.deployment)
		}
	}
}

func TestEncodingLosesNothing(t *testing.T) {
	for _, name := range append([]string{"tracker31", "variants/protomotions_g1_filtered"}, testkit.Recorded...) {
		c := testkit.Ready(t, name).Contract
		data, err := contract.Encode(c)
		testkit.Must(t, err)
		if decoded, err := contract.Decode(data); err != nil || !proto.Equal(c, decoded) {
			t.Errorf("%s does not come back whole: %v", name, err)
		}
	}
}
