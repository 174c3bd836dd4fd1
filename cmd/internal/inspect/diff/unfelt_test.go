package diff_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func ready(t *testing.T, name string) string {
	return testkit.ReadFile(t, testkit.Path("contracts", name+".cue"))
}

// The lowered program is the judge: a model may take a new robot only if its controller stays the same.
func TestARobotIsUnfeltOnlyIfTheProgramStaysTheSame(t *testing.T) {
	random, contracts := rand.New(rand.NewPCG(2, 0)), testkit.Assorted(t)
	edits := []func(*pb.Robot){
		func(r *pb.Robot) { r.Bodies[random.IntN(len(r.Bodies))].QuatWxyz = []float64{0.6, 0.8, 0, 0} },
		func(r *pb.Robot) { r.Joints[random.IntN(len(r.Joints))].Axis = []float64{0.6, 0, 0.8} },
		func(r *pb.Robot) {
			r.Joints[random.IntN(len(r.Joints))].Limits = &pb.Range{Min: new(-4.0), Max: new(4.0)}
		},
		func(r *pb.Robot) { r.Anchor = r.Bodies[random.IntN(len(r.Bodies))].Name },
	}
	counts := map[bool]int{}
	for _, name := range slices.Sorted(maps.Keys(contracts)) {
		original := contracts[name]
		for i := range min(len(original.Contract.Robot.Bodies), 2*len(edits)) {
			changed := proto.CloneOf(original.Contract)
			edits[i%len(edits)](changed.Robot)
			controller, findings := lower.Lower(changed, lower.ForLoops)
			if findings != nil {
				continue
			}
			isUnfelt := diff.IsUnfelt(original, &load.Loaded{Controller: controller})
			if isUnfelt && controller.Program.String() != original.Program.String() {
				t.Errorf("%s, edit %d: the program changes, and diff calls that unfelt", name, i%len(edits))
			}
			// A joint that only the deployment has is no part of the policy.
			if isUnfelt && i%len(edits) == 1 && !slices.ContainsFunc(changed.Robot.Joints, (*pb.Joint).GetOfDeployment) {
				t.Errorf("%s: a joint turns about another axis, and diff calls that unfelt", name)
			}
			counts[isUnfelt]++
		}
	}
	if counts[true] < 20 || counts[false] < 3 {
		t.Errorf("too few of each sort were tried: %v", counts)
	}
}

func TestWhatTheNetworkFeels(t *testing.T) {
	starter, gym, tracker := testkit.Starter(t), ready(t, "unitree_gym_g1"), ready(t, "tracker31")
	const timer = `state: gait_time: {initial: 0, update: "gait_time + dt", when: "before_read"}`
	scaledByRange := testkit.Starter(t, `offset: "q0", scale: 0.25`, `offset: "q0", scale: "(upper - lower) / 2"`)
	readsLimits := testkit.Starter(t, "term.#JointPosRel", `{name: "q", formula: "joint_pos / upper"}`)
	for _, c := range []struct {
		text   string
		edits  []string
		isFelt bool
	}{
		{starter, []string{"[0, 2.4]", "[0, 2.6]"}, false},
		{scaledByRange, []string{"[0, 2.4]", "[0, 2.6]"}, true},
		{readsLimits, []string{"[0, 2.4]", "[0, 2.6]"}, true},
		{starter, []string{"_knee", "_shin"}, false},
		{starter, []string{"left_hip", "x", "right_hip", "left_hip", `"x"`, `"right_hip"`, "x:", "right_hip:"}, true},
		{starter, []string{"effort: 80", `effort: "unknown"`}, true},
		{testkit.Starter(t, "effort: 80", `effort: "unknown"`), []string{`effort: "unknown"`, "effort: 80"}, false},
		{starter, []string{"effort: 80", "effort: 60"}, true},
		{starter, []string{"scale: 0.05", "scale: 0.0500000007"}, false},
		{starter, []string{"scale: 0.05", "scale: 0.0501"}, true},
		{starter, []string{"inputs: obs", "inputs: policy"}, true},
		{starter, []string{"term.#JointPosRel,", `{name: "q", formula: "bent"},`, lastField, `values: bent: "joint_pos - q0"`}, false},
		{starter, []string{"term.#JointPosRel,", `{name: "q", formula: "bent"},`, lastField, `values: bent: "q0 - joint_pos"`}, true},
		{gym, []string{"gait_time", "clock"}, false},
		{gym, []string{timer, "", `"gait_time"`, `"time + dt"`}, false},
		{gym, []string{timer, "", `"gait_time"`, `"time"`}, true},
		{tracker, []string{`anchor: "torso_link"`, `anchor: "pelvis"`}, true},
	} {
		edited := c.text
		for pair := range slices.Chunk(c.edits, 2) {
			edited = strings.ReplaceAll(edited, pair[0], pair[1])
		}
		older, newer := testkit.LoadText(t, c.text), testkit.LoadText(t, edited)
		changes := report(t, older, newer)
		isMild := slices.ContainsFunc(changes.Findings, func(f *finding.Finding) bool { return f.Class == diff.Restamp })
		if diff.IsUnfelt(older, newer) == c.isFelt || changes.Fails(diff.Callers) != c.isFelt || !c.isFelt && !isMild {
			t.Errorf("%q gives:\n%s", c.edits, changes.Text())
		}
	}
}

func TestAPermutationIsOneFinding(t *testing.T) {
	const gains = "kp: {\".*_hip\": 100, \".*_knee\": 150}\n\t\tkd:     2"
	with := func(kp, kd string) *load.Loaded {
		byJoint := func(list string) string {
			v := strings.Fields(list)
			return "{left_hip: " + v[0] + ", right_hip: " + v[1] + ", left_knee: " + v[2] + ", right_knee: " + v[3] + "}"
		}
		return testkit.LoadText(t, testkit.Starter(t, gains, "kp: "+byJoint(kp)+", kd: "+byJoint(kd)))
	}
	original := with("100 110 150 160", "1 2 3 4")
	for want, changed := range map[string]*load.Loaded{
		"Kp, Kd: a permutation of the old values, as if they were listed in the motors' order and read in the policy's": with(
			"100 150 110 160", "1 3 2 4"),
		"Kp: a permutation of the old values, as if they were in another order": with("110 150 160 100", "1 2 3 4"),
	} {
		if findings := diff.Compare(original, changed); len(findings) != 1 || !strings.HasPrefix(findings[0].Message, want) {
			t.Errorf("want %s, got:\n%v", want, findings)
		}
	}
	if findings := diff.Compare(original, with("100 150 111 160", "1 2 3 4")); strings.Contains(findings.Error(), "permutation") {
		t.Error(findings)
	}
}

func TestLimitsThatMoveAGuardFarAreAChangeOfSetUp(t *testing.T) {
	guarded := testkit.Starter(t, "// deployment", "deployment")
	for limits, fails := range map[string]bool{"[0, 2.5]": false, "[0, 13]": true, "[0.2, 0.4]": true} {
		changes := report(t, testkit.LoadText(t, guarded), testkit.LoadText(t, strings.ReplaceAll(guarded, "[0, 2.4]", limits)))
		if changes.Fails(diff.Callers) != fails {
			t.Errorf("%s gives:\n%s", limits, changes.Text())
		}
	}
}
