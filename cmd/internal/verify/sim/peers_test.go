package sim_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
)

const lab, gym = "unitree_lab_g1", "unitree_gym_g1"

var walk = []string{"--command", "0.5,0,0"}

func sceneOf(t *testing.T, name string) string {
	if name == gym {
		return testkit.Shared(t, "peers", "robots", "g1_12dof_scene.xml")
	}
	return testkit.Shared(t, "peers", "robots", "g1_29dof_scene.xml")
}

// realModel stamps a published network with its ready contract, in which some fields may differ.
func realModel(t *testing.T, name, fields string) string {
	loaded := testkit.LoadText(t, fmt.Sprintf("extends: \"lockstep.cue/contract/%s.cue\"\ncontract: {%s}", name, fields))
	return testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, testkit.RealModel(t, name))))
}

func TestPublishedPoliciesMoveAndTheirTracesReplay(t *testing.T) {
	t.Parallel()
	for name, least := range map[string]float64{lab: 9, gym: 9, "playground_g1": 9, "holosoma_g1_loco": 7, "holosoma_g1_wbt": 0} {
		model, trace := realModel(t, name, ""), filepath.Join(t.TempDir(), "run.jsonl")
		args := []string{model, sceneOf(t, name), "--trace", trace}
		if least > 0 {
			args = with(args, walk...)
		}
		r := simulate(t, args...)
		t.Logf("%s: %.2f m, joint error %+v", name, r.Distance, r.JointError)
		if r.exit != 0 || r.Seconds != 20 || r.Distance < least || least == 0 && r.JointError.RMS > 0.15 {
			t.Errorf("%s: %s", name, r.text)
		}
		wantReplay(t, model, trace)
	}
}

func TestTheG1WalksAsFarHoweverItIsGiven(t *testing.T) {
	t.Parallel()
	model, scene := realModel(t, gym, ""), sceneOf(t, gym)
	want := simulate(t, with(walk, model, scene)...).Distance
	for _, args := range [][]string{
		{edited(t, scene, "<motor ", `<position kp="80" kv="3" `)},
		{testkit.Shared(t, "peers", "robots", "g1_12dof.xml")},
		{testkit.Shared(t, "peers", "robots", "g1_12dof.urdf"), "--armature", "0.01"},
	} {
		r := simulate(t, slices.Concat([]string{model}, args, walk)...)
		t.Logf("%s: %.2f m against %.2f", filepath.Base(args[0]), r.Distance, want)
		if r.exit != 0 || math.Abs(r.Distance-want) > 0.02*want {
			t.Error(r.text)
		}
	}
}

func TestAnIMUOnTheTorsoChangesNothing(t *testing.T) {
	t.Parallel()
	args := with(walk, "--seconds", "3")
	plain := simulate(t, with(args, realModel(t, lab, ""), sceneOf(t, lab))...)
	mounted := simulate(t, with(args, realModel(t, lab, `deployment: mounts: imu: {body: "torso_link", rpy: [3, 0.2, 1]}`), sceneOf(t, lab))...)
	if mounted.exit != 0 || math.Abs(mounted.Distance-plain.Distance) > 0.002 {
		t.Error(plain.text, mounted.text)
	}
}

func TestTheG1WalksAtItsTorqueLimit(t *testing.T) {
	t.Parallel()
	var efforts []string
	for _, joint := range testkit.Ready(t, gym).Contract.Robot.Joints {
		efforts = append(efforts, fmt.Sprint(joint.Name, ": ", 0.35*joint.GetEffort()))
	}
	r := simulate(t, with(walk, realModel(t, gym, "actuators: effort: {"+strings.Join(efforts, ", ")+"}"), sceneOf(t, gym))...)
	t.Logf("%.2f m, %.1f%% on %s", r.Distance, 100*r.WorstSaturation, r.WorstJoint)
	if r.exit != 0 || r.Distance < 9 || r.WorstSaturation < 0.01 {
		t.Error(r.text)
	}
}

func TestEachKnownFaultEndsInAStop(t *testing.T) {
	t.Parallel()
	c := testkit.Ready(t, lab).Contract
	var kp, kd []string
	for i, motor := range contract.MotorOrder(c) {
		joint := contract.ByName(c.Robot.Joints)[motor]
		kp, kd = append(kp, fmt.Sprint(c.PolicyJoints[i], ": ", *joint.Kp)), append(kd, fmt.Sprint(c.PolicyJoints[i], ": ", *joint.Kd))
	}
	for _, fault := range [][3]string{
		{lab, "joints in the motors' order", `joints: ["` + strings.Join(contract.MotorOrder(c), `", "`) + `"]`},
		{lab, "action scale times 4", "action: scale: 1"},
		{lab, "gains in another order", fmt.Sprintf("actuators: {kp: {%s}, kd: {%s}}", strings.Join(kp, ", "), strings.Join(kd, ", "))},
		{gym, "action scale times 4", "action: scale: 1"},
		{gym, "recurrent state zeroed", `recurrent: null
			inputs: {for name in ["h_in", "c_in"] {(name): {shape: [1, 1, 64], terms: [{name: "none", formula: "zeros(64)"}]}}}`},
	} {
		r := simulate(t, with(walk, realModel(t, fault[0], fault[2]), sceneOf(t, fault[0]))...)
		if r.exit != 1 || !r.Fell || !r.Stopped || *r.StoppedAt > *r.FellAt+0.3 {
			t.Fatalf("%s: %s", fault[1], r.text)
		}
		t.Logf("%s, %s: %+.2f s, %s", fault[0], fault[1], *r.StoppedAt-*r.FellAt, r.StopReason)
	}
}

// testdata/margins.py shares no code with lockstep: it has a controller of its own, and applies each error itself.
func TestMarginsAgreeWithASeparateScript(t *testing.T) {
	t.Parallel()
	model, scene := realModel(t, gym, ""), sceneOf(t, gym)
	const kinds = "sensor-delay,command-delay,target-filter,high-gains,low-gains,weak-motors,payload,friction,imu-tilt,push"
	r := simulate(t, with(walk, model, scene, "--margins", "--without-guards", "--seeds", "1", "--only", kinds)...)
	if r.exit != 0 || len(r.Models[0].Margins) != 10 {
		t.Fatal(r.text)
	}
	for _, margin := range r.Models[0].Margins {
		if margin.Error == sim.CommandDelay.ID && (*margin.Survives < 60 || *margin.Fails > 80) {
			t.Errorf("it survives %g ms, and fails at %g", *margin.Survives, *margin.Fails)
		}
		// At the boundary itself, the last digits of the start decide. So the script's may be off by one level.
		kind, err := sim.FindKind(margin.Error)
		testkit.Must(t, err)
		at := slices.Index(kind.Levels, *margin.Survives)
		args := []string{"testdata/margins.py", testkit.RealModel(t, gym), scene}
		for _, size := range kind.Levels[at-1 : min(at+3, len(kind.Levels))] {
			args = append(args, fmt.Sprint(kind.ID, "=", size))
		}
		verdicts := strings.Fields(testkit.Output(t, testkit.PythonCommand(t, "", args...)))
		t.Log(args[3:], verdicts)
		if verdicts[0] != "stands" || slices.Contains(verdicts, "falls") != (margin.Fails != nil) {
			t.Errorf("lockstep finds that %s=%g is survived", kind.ID, *margin.Survives)
		}
	}
}
