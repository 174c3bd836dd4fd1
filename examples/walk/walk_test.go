//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const lab, gym = "unitree_lab_g1", "unitree_gym_g1"

func scene(t *testing.T, name string) string {
	return testkit.Shared(t, "peers", "robots", map[string]string{lab: "g1_29dof_scene.xml", gym: "g1_12dof_scene.xml"}[name])
}

func library(t *testing.T) string { return testkit.Library(t, "mujoco/libmujoco.so.*") }

func TestRealPoliciesWalkAndTheirTracesReplay(t *testing.T) {
	for _, name := range []string{lab, gym} {
		var output strings.Builder
		path := filepath.Join(t.TempDir(), "walk.jsonl")
		testkit.Must(t, run([]string{"-mujoco", library(t), "-trace", path, testkit.StampedRealModel(t, name), scene(t, name)}, &output))
		t.Log(name, output.String())
		if metres, _ := strconv.ParseFloat(strings.Fields(output.String())[1], 64); metres <= 9 || !strings.Contains(output.String(), "in 20.0 s") {
			t.Errorf("%s: %s", name, &output)
		}
		report := testkit.Replay(t, testkit.Ready(t, name).Files[0], path)
		if report.Findings != nil || report.Ticks != 1002 || report.StoppedTicks != 1 {
			t.Errorf("%s: %+v", name, report)
		}
	}
}

// weakMotors fails the test if a command asks for more than a joint's effort at its reading.
type weakMotors struct {
	*simulator
	t       *testing.T
	efforts []float64
	// limited counts the joints' commands that were at their limit.
	limited int
}

func (w *weakMotors) Write(command *policy.Command) error {
	for i := 0; i < len(w.efforts) && !command.Stopped; i++ {
		spring := float64(command.Kp[i]) * (float64(command.Position[i]) - w.qpos[7+i])
		torque := math.Abs(spring - float64(command.Kd[i])*w.qvel[6+i])
		if torque > w.efforts[i]+1e-3 {
			w.t.Errorf("%s is asked for %g N·m, and its effort is %g", w.joints[i], torque, w.efforts[i])
		} else if torque > w.efforts[i]-1e-3 {
			w.limited++
		}
	}
	return w.simulator.Write(command)
}

func TestRealPoliciesWalkAtTheirTorqueLimit(t *testing.T) {
	const share = 0.35
	limited := 0
	for _, name := range []string{lab, gym} {
		var cut []string
		for _, joint := range testkit.Ready(t, name).Contract.Robot.Joints {
			cut = append(cut, fmt.Sprint(joint.Name, ": ", share*joint.GetEffort()))
		}
		overlay := fmt.Sprintf("actuators: effort: {%s}", strings.Join(cut, ", "))
		loaded := testkit.LoadText(t, fmt.Sprintf("extends: \"lockstep.cue/contract/%s.cue\"\ncontract: {%s}", name, overlay))
		clock := &policy.SimulatedClock{}
		simulated, err := newSimulator(library(t), scene(t, name), clock)
		testkit.Must(t, err)
		simulated.operator[0] = 0.5
		robot := &weakMotors{simulator: simulated, t: t}
		for _, joint := range simulated.joints {
			robot.efforts = append(robot.efforts, contract.ByName(loaded.Contract.Robot.Joints)[joint].GetEffort())
		}
		model := testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, testkit.RealModel(t, name))))
		controller, err := policy.Open(model, simulated.setup())
		testkit.Must(t, err)
		testkit.Must(t, walk(t.Context(), controller, robot, clock, 20*time.Second))
		metres := math.Hypot(simulated.root()[0], simulated.root()[1])
		t.Logf("%s: %.2f m, with %d commands of a joint at its limit", name, metres, robot.limited)
		if metres <= 9 {
			t.Errorf("%s did not walk", name)
		}
		limited += robot.limited
	}
	if limited < 100 {
		t.Errorf("only %d commands were at their limit", limited)
	}
}

// outcome has times in seconds, and the farthest that a target was sent past its joint's range.
type outcome struct {
	Fell, Stopped *float64
	Reason        string
	PastRange     float64
}

type faulty struct {
	*simulator
	outcome
	xyzw   bool
	joints []*pb.Joint
}

func (f *faulty) Read(state *policy.State) (time.Duration, error) {
	age, err := f.simulator.Read(state)
	if q := state.RootQuat; f.xyzw {
		q[0], q[1], q[2], q[3] = q[1], q[2], q[3], q[0]
	}
	// It passed that height after the last reading.
	if f.root()[2] < 0.4 && f.Fell == nil {
		f.Fell = new(f.clock.Now().Seconds() - 0.02)
	}
	return age, err
}

func (f *faulty) Write(command *policy.Command) error {
	if command.Stopped && f.Stopped == nil {
		f.Stopped = new(f.clock.Now().Seconds())
	}
	for i, target := range command.Position {
		low, high := contract.Bounds(f.joints[i].Limits)
		f.PastRange = max(f.PastRange, low-float64(target), float64(target)-high)
	}
	return f.simulator.Write(command)
}

// gainsInNetworkOrder gives the policy's joint i the gains of motor i.
func gainsInNetworkOrder(c *pb.Contract) string {
	var kp, kd []string
	joints := contract.ByName(c.Robot.Joints)
	for i, motor := range contract.MotorOrder(c) {
		kp, kd = append(kp, fmt.Sprint(c.PolicyJoints[i], ": ", *joints[motor].Kp)), append(kd, fmt.Sprint(c.PolicyJoints[i], ": ", *joints[motor].Kd))
	}
	return fmt.Sprintf("actuators: {kp: {%s}, kd: {%s}}", strings.Join(kp, ", "), strings.Join(kd, ", "))
}

// TestEachKnownFaultEndsInAStop gets every fault past loading: the program lies about its robot, or stamps a wrong contract and pins no fingerprint.
func TestEachKnownFaultEndsInAStop(t *testing.T) {
	testkit.Python(t)
	testkit.Shared(t, "peers")
	labContract, legs := testkit.Ready(t, lab).Contract, testkit.Ready(t, gym).Contract.PolicyJoints
	var alternating []string
	for i := range 6 {
		alternating = append(alternating, legs[i], legs[6+i])
	}
	// The network takes the robot's joint order[i] for its joint i, so the robot's joints are given these names.
	misnamed := make([]string, len(legs))
	for i, joint := range alternating {
		misnamed[slices.Index(legs, joint)] = legs[i]
	}
	for _, c := range []struct {
		name, fault, overlay string
		xyzw                 bool
		names                []string
	}{
		{name: lab, fault: "quaternion as xyzw", xyzw: true},
		{name: lab, fault: "identity joint map", names: labContract.PolicyJoints},
		{name: lab, fault: "action scale times 4", overlay: "action: scale: 1"},
		{name: lab, fault: "gains in network order", overlay: gainsInNetworkOrder(labContract)},
		{name: gym, fault: "quaternion as xyzw", xyzw: true},
		{name: gym, fault: "joints alternating", names: misnamed},
		{name: gym, fault: "action scale times 4", overlay: "action: scale: 1"},
		{name: gym, fault: "recurrent state zeroed", overlay: `recurrent: null
			inputs: {for name in ["h_in", "c_in"] {(name): {shape: [1, 1, 64], terms: [{name: "none", formula: "zeros(64)"}]}}}`},
	} {
		t.Run(c.name+", "+c.fault, func(t *testing.T) {
			loaded := testkit.LoadText(t, fmt.Sprintf("extends: \"lockstep.cue/contract/%s.cue\"\ncontract: {%s}", c.name, c.overlay))
			model := testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, testkit.RealModel(t, c.name))))
			if c.names == nil {
				c.names = contract.MotorOrder(loaded.Contract)
			}
			if c.overlay != "" {
				_, err := policy.Open(model, policy.Setup{Fingerprint: contract.Fingerprint(testkit.Ready(t, c.name).Contract)})
				testkit.WantError(t, err, "another contract")
			}
			judge(t, "Go", inGo(t, loaded, model, scene(t, c.name), c.xyzw, c.names))
			judge(t, "Python", inPython(t, loaded, model, scene(t, c.name), c.xyzw, c.names))
		})
	}
}

func judge(t *testing.T, language string, o outcome) {
	if o.Fell == nil || o.Stopped == nil {
		t.Fatalf("%s: it did not both fall and stop: %+v", language, o)
	}
	t.Logf("%s: stopped at %.2f s, %+.2f s from the fall; targets %.2f rad past the range; %s", language, *o.Stopped, *o.Stopped-*o.Fell, o.PastRange, o.Reason)
	if *o.Stopped > *o.Fell+0.3 || o.PastRange > 2 {
		t.Errorf("%s: the stop came too late", language)
	}
}

func inGo(t *testing.T, loaded *load.Loaded, model, scene string, xyzw bool, names []string) outcome {
	clock := &policy.SimulatedClock{}
	simulated, err := newSimulator(library(t), scene, clock)
	testkit.Must(t, err)
	simulated.operator[0], simulated.joints = 0.5, names
	robot := &faulty{simulator: simulated, xyzw: xyzw}
	for _, name := range names {
		robot.joints = append(robot.joints, contract.ByName(loaded.Contract.Robot.Joints)[name])
	}
	controller, err := policy.Open(model, simulated.setup())
	testkit.Must(t, err)
	stopped := walk(t.Context(), controller, robot, clock, 6*time.Second)
	if stopped == nil {
		t.Fatal("no guard tripped")
	}
	robot.Reason = stopped.Error()
	return robot.outcome
}

func inPython(t *testing.T, loaded *load.Loaded, model, scene string, xyzw bool, names []string) (o outcome) {
	list, _ := json.Marshal(names)
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python") + string(os.PathListSeparator) + "../sim2sim"
	output := testkit.Output(t, testkit.PythonCommand(t, packages, "-B", "testdata/faults.py", model, scene, strconv.FormatBool(xyzw), string(list)))
	testkit.Must(t, json.Unmarshal([]byte(output), &o))
	return o
}
