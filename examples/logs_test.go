package examples

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

type object = map[string]any

// reading is what the pup's sensors give, on a motion that has a frequency for each value.
type reading struct{ q, dq, quat, gyro, command []float64 }

var pupPose = slices.Repeat([]float64{0, 0.7, -1.4}, 4)

func readingAt(time float64) (r reading) {
	wave := func(i int, size float64) float64 {
		return size * (math.Sin((7+1.3*float64(i))*time+float64(i)) + 0.3*math.Sin((31+float64(i))*time))
	}
	for i, q0 := range pupPose {
		r.q, r.dq = append(r.q, q0+wave(i, 0.2)), append(r.dq, wave(i+12, 2))
	}
	x, y, z := wave(24, 0.04), wave(25, 0.04), wave(26, 0.2)
	r.quat = []float64{math.Sqrt(1 - x*x - y*y - z*z), x, y, z}
	r.gyro = []float64{wave(27, 0.8), wave(28, 0.8), wave(29, 0.8)}
	r.command = []float64{0.4, 0.1, -0.3}
	return r
}

// pupPort is a controller that owes nothing to lockstep but the running of its network. Each field may be given a bug.
type pupPort struct {
	period float64
	// terms changes the observation's terms, and action the network's output, as they are made.
	terms  func(terms [][]float64, r reading)
	target func(joint int, action float64) float64
	// inside changes the inputs inside the network, where no log sees that.
	inside func(i int, value float64) float64

	network *network.Network
	last    []float64
}

func times(factor float64, values []float64) []float64 {
	return lists.Map(values, func(v float64) float64 { return factor * v })
}

func (p *pupPort) step(t *testing.T, tick int, r reading) (obs, target []float64) {
	w, x, y, z := r.quat[0], r.quat[1], r.quat[2], r.quat[3]
	angle := 2 * math.Pi * float64(tick) * 0.02 / p.period
	bent := slices.Clone(r.q)
	for i := range bent {
		bent[i] -= pupPose[i]
	}
	gravity := []float64{2 * (w*y - x*z), -2 * (y*z + w*x), 1 - 2*(w*w+z*z)}
	terms := [][]float64{times(0.25, r.gyro), gravity, r.command, bent, times(0.05, r.dq), p.last, {math.Sin(angle)}, {math.Cos(angle)}}
	p.terms(terms, r)
	obs = slices.Concat(terms...)
	seen := slices.Clone(obs)
	for i, value := range seen {
		seen[i] = p.inside(i, value)
	}
	p.network.Inputs[0].Set(seen)
	testkit.Must(t, p.network.Run(""))
	p.last = p.network.Outputs[0].Values()
	for joint, action := range p.last {
		target = append(target, p.target(joint, action))
	}
	return obs, target
}

func newPupPort(t *testing.T, bug func(*pupPort)) *pupPort {
	model, err := onnxfile.Read(testkit.PupFile("policy.onnx"))
	testkit.Must(t, err)
	p := &pupPort{period: 0.4, last: make([]float64, len(pupPose)), terms: func([][]float64, reading) {}}
	p.target = func(joint int, action float64) float64 { return pupPose[joint] + 0.25*action }
	p.inside = func(_ int, value float64) float64 { return value }
	p.network, err = stamp.Network(testkit.Pup(t).Controller, model, network.Options{})
	testkit.Must(t, err)
	bug(p)
	return p
}

func pupJoints(t *testing.T) []string { return testkit.Pup(t).Contract.PolicyJoints }

// pupLog writes a trace that lacks some keys.
func pupLog(t *testing.T, bug func(*pupPort), without ...string) string {
	var text bytes.Buffer
	lines, port := json.NewEncoder(&text), newPupPort(t, bug)
	testkit.Must(t, lines.Encode(object{"trace": 1, "dt": 0.02, "joints": pupJoints(t), "quat": "wxyz"}))
	for tick := range 60 {
		r := readingAt(float64(tick) * 0.02)
		obs, target := port.step(t, tick, r)
		line := object{
			"reset": tick == 0, "joint_pos": r.q, "joint_vel": r.dq, "root_quat": r.quat, "root_ang_vel": r.gyro, "command": r.command,
			"inputs": object{"obs": obs}, "outputs": object{"actions": port.last}, "target": target,
		}
		for _, key := range without {
			delete(line, key)
		}
		testkit.Must(t, lines.Encode(line))
	}
	return testkit.WriteFile(t, "run.jsonl", text.String())
}

func noBug(*pupPort) {}

func inTerm(index int, value func(r reading) []float64) func(*pupPort) {
	return func(p *pupPort) { p.terms = func(terms [][]float64, r reading) { terms[index] = value(r) } }
}

func inTarget(target func(q0, action float64) float64) func(*pupPort) {
	return func(p *pupPort) {
		p.target = func(joint int, action float64) float64 { return target(pupPose[joint], action) }
	}
}

var gyroScale = inTerm(0, func(r reading) []float64 { return times(0.3, r.gyro) })

// wantCause takes the one finding's kind and a part of its message, or "" for no finding.
func wantCause(t *testing.T, findings finding.List, kind finding.Kind, message string) {
	t.Helper()
	if kind == "" && findings == nil {
		return
	}
	if len(findings) != 1 || findings[0].Kind != kind || !strings.Contains(findings[0].Message, message) {
		t.Errorf("want %q (%s), got:\n%v", message, kind, findings)
	}
}

func TestExplainOnLogsThatLackKeys(t *testing.T) {
	model, contract := testkit.StampedPup(t, ""), testkit.PupFile("contract.cue")
	forms := map[rune][]string{'f': nil, 'o': {"outputs"}, 'b': {"inputs", "outputs"}, 's': {"command"}}
	for i, c := range []struct {
		// forms has f for a full log, o for one without outputs or a model, b for the bus alone, and s for one without a signal.
		forms   string
		bug     func(*pupPort)
		kind    finding.Kind
		message string
	}{
		{"fobs", noBug, "", ""},
		{"fobs", gyroScale, finding.TermScale, "base_ang_vel is 1.2 times the contract's"},
		{"fb", inTerm(0, func(r reading) []float64 { return times(0.25, []float64{r.gyro[0], -r.gyro[1], r.gyro[2]}) }), finding.Sign, "-1 times the contract's for y"},
		{"fob", func(p *pupPort) { p.period = 0.5 }, finding.Phase, "a period of 0.5 s"},
		{"fob", inTarget(func(q0, action float64) float64 { return q0 + 0.3*action }), finding.ActionScale, "the action scale is 0.3, not 0.25"},
		{"fo", inTarget(func(q0, action float64) float64 { return math.Trunc((q0+0.25*action)*180/math.Pi) * math.Pi / 180 }), finding.Precision, "towards zero to whole degrees"},
		{"f", inTarget(func(q0, action float64) float64 { return math.Round((q0+0.25*action)*100) / 100 }), finding.Precision, "rounded to multiples of 0.01"},
		{"fo", inTerm(4, func(r reading) []float64 { return times(0.05, r.q) }), finding.TermSource, "joint_vel, at obs[21:33], is joint_pos"},
		{"f", inTerm(1, func(r reading) []float64 { return times(0.5, r.gyro) }), finding.TermSource, "is 2 times base_ang_vel"},
		{"f", func(p *pupPort) {
			p.inside = func(i int, value float64) float64 { return (value - 0.02*float64(i%3)) / (0.8 + 0.1*float64(i%5)) }
		}, finding.Normalization, "lacks a normaliser"},
		{"f", func(p *pupPort) { p.inside = func(_ int, value float64) float64 { return math.Abs(value) } }, finding.Network, "does not give the logged outputs"},
		// Nothing shows what this term holds, and no other cause may be named in its place.
		{"b", inTerm(4, func(r reading) []float64 { return times(0.05, r.q) }), finding.Mismatch, ""},
	} {
		for _, form := range c.forms {
			t.Run(fmt.Sprintf("%d %s %c", i, c.kind, form), func(t *testing.T) {
				t.Parallel()
				given := model
				if form == 'o' {
					given = contract
				}
				wantCause(t, testkit.Lockstep(t, nil, "explain", given, pupLog(t, c.bug, forms[form]...)), c.kind, c.message)
			})
		}
	}
}

func TestReplayRecoversOutputsThatAClipHides(t *testing.T) {
	clipped := inTarget(func(q0, action float64) float64 { return q0 + 0.25*max(-0.5, min(0.5, action)) })
	contract := testkit.WriteFile(t, "clipped.cue", fmt.Sprintf("extends: %q\ncontract: action: clip: 0.5", testkit.PupFile("contract.cue")))
	if findings := testkit.Replay(t, contract, pupLog(t, clipped, "outputs")).Findings; findings != nil {
		t.Error(findings)
	}
	halved := func(p *pupPort) {
		clipped(p)
		p.terms = func(terms [][]float64, _ reading) { terms[5] = times(0.5, terms[5]) }
	}
	wantCause(t, testkit.Replay(t, contract, pupLog(t, halved, "outputs")).Findings, finding.Mismatch, "previous_action")
}

// pupBag writes sensors and commands at 500 Hz. Each message arrives late by chance, a share of the readings never does,
// and the loop uses one of the last three.
func pupBag(t *testing.T, bug func(*pupPort), lost float64) string {
	var text bytes.Buffer
	joints := pupJoints(t)
	random, port := rand.New(rand.NewPCG(7, 8)), newPupPort(t, bug)
	add := func(topic, messageType string, time float64, fields object) {
		message := object{"topic": topic, "type": messageType, "at": 1 + time + 0.0008*random.Float64(), "fields": fields}
		testkit.Must(t, json.NewEncoder(&text).Encode(message))
	}
	vector := func(values []float64) object { return object{"x": values[0], "y": values[1], "z": values[2]} }
	var target []float64
	for step := -10; step < 600; step++ {
		time := float64(step) * 0.002
		r := readingAt(time)
		if step%25 == -10 || step%25 == 15 {
			add("/cmd_vel", "geometry_msgs/msg/Twist", time, object{"linear": vector([]float64{0.4, 0.1, 0}), "angular": vector([]float64{0, 0, -0.3})})
		}
		if random.Float64() >= lost {
			add("/joint_states", "sensor_msgs/msg/JointState", time, object{"name": joints, "position": r.q, "velocity": r.dq})
			quat := vector(r.quat[1:])
			quat["w"] = r.quat[0]
			add("/imu", "sensor_msgs/msg/Imu", time, object{"orientation": quat, "angular_velocity": vector(r.gyro)})
		}
		if step >= 0 && step%10 == 0 {
			used, imu := readingAt(time-0.002*float64(random.IntN(3))), readingAt(time-0.002*float64(random.IntN(3)))
			used.quat, used.gyro = imu.quat, imu.gyro
			_, target = port.step(t, step/10, used)
		}
		if target != nil {
			add("/joint_commands", "sensor_msgs/msg/JointState", time+0.001, object{"name": joints, "position": target})
		}
	}
	path := filepath.Join(t.TempDir(), "run")
	python := exec.Command(testkit.Installed(t, "LOCKSTEP_ROSBAGS_PYTHON", "Python with rosbags"),
		testkit.Path("cmd", "internal", "adopt", "logs", "testdata", "write_bag.py"), path, "mcap")
	python.Stdin = &text
	testkit.Output(t, python)
	return path
}

func TestExplainOnABagAtThePublishRate(t *testing.T) {
	t.Setenv(tool.PythonVariable, testkit.Installed(t, "LOCKSTEP_ROSBAGS_PYTHON", "Python with rosbags"))
	model := testkit.StampedPup(t, "")
	flipped := inTerm(0, func(r reading) []float64 { return times(-0.25, r.gyro) })
	for _, c := range []struct {
		bug     func(*pupPort)
		lost    float64
		kind    finding.Kind
		message string
	}{
		{noBug, 0, "", ""},
		{gyroScale, 0, finding.TermScale, "base_ang_vel is 1.2 times the contract's"},
		{noBug, 0.1, "", ""},
		{gyroScale, 0.1, finding.TermScale, "base_ang_vel is 1.2 times the contract's"},
		{inTarget(func(q0, action float64) float64 { return q0 + 0.2*action }), 0, finding.ActionScale, "is 0.2, not 0.25"},
		{flipped, 0.1, finding.Sign, "base_ang_vel is -1 times the contract's"},
	} {
		var answer struct {
			ReadingError float64 `json:"reading_error"`
		}
		wantCause(t, testkit.Lockstep(t, &answer, "explain", model, pupBag(t, c.bug, c.lost)), c.kind, c.message)
		if answer.ReadingError > 0 != (c.lost > 0) {
			t.Errorf("with %g of the readings lost, errors of %g are put down to that", c.lost, answer.ReadingError)
		}
	}
}

func TestFaultsFromPublicReports(t *testing.T) {
	for name, want := range map[string]map[finding.Kind]string{
		"bus-only-clean":             {},
		"bus-only-gyro-scale":        {finding.TermScale: "base_ang_vel is 1.25 times the contract's"},
		"bus-only-history-layout":    {finding.HistoryLayout: "the history has the layout per_frame"},
		"clip-left-out":              {finding.Clip: "the action is not clipped"},
		"commands-zeroed":            {finding.TermSet: "always 0 for vy, yaw_rate", finding.ActionScale: "is 5, not 10, for FR_wheel, FL_wheel, RR_wheel, RL_wheel"},
		"euler-range":                {finding.AngleRange: "from 0 to 2π"},
		"gains-skip-the-map":         {finding.Gains: "in the policy's order: they skip the joint map"},
		"history-pushed-twice":       {finding.HistoryShift: "each frame enters the history twice"},
		"imu-on-torso":               {finding.Frame: "those of torso_link, and the contract has pelvis"},
		"log-without-outputs":        {finding.Phase: "a period of 0.4 s, and the contract says 0.8 s"},
		"no-armature":                {},
		"normaliser-lost":            {finding.Normalization: "lacks a normaliser"},
		"queue-outlives-reset":       {finding.StaleReset: "the queue of actions"},
		"resized-before-the-model":   {finding.ImageGeometry: "has 3072 values in the trace, but should have 6912"},
		"stretched-not-padded":       {finding.ImageGeometry: "resized"},
		"two-terms-missing":          {finding.TermSet: "obs lacks ref_anchor_pos and base_lin_vel"},
		"warm-up-advances-reference": {finding.Lookahead: "starts at frame 100"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := func(file string) string { return filepath.Join(testkit.Shared(t, "cases", "logs", name), file) }
			args := []string{"explain", in("contract.cue"), in("log.jsonl")}
			switch name {
			case "bus-only-clean", "bus-only-gyro-scale":
				args[1] = testkit.StampedRealModel(t, "unitree_lab_g1")
			case "bus-only-history-layout":
				args[1], args[2] = testkit.StampedRealModel(t, "unitree_lab_g1"), in("log.csv")
			case "normaliser-lost":
				args[1], args[2] = testkit.Stamp(t, testkit.Load(t, args[1]), []byte(testkit.ReadFile(t, in("exported.onnx")))), in("trainer.jsonl")
			case "warm-up-advances-reference":
				args = append(args, "--clip", in("clip.csv"))
			}
			var answer struct{ Symptoms []struct{ Kind string } }
			findings := testkit.Lockstep(t, &answer, args...)
			isUnwanted := func(f *finding.Finding) bool { return want[f.Kind] == "" || !strings.Contains(f.Message, want[f.Kind]) }
			if len(findings) != len(want) || slices.ContainsFunc(findings, isUnwanted) {
				t.Error(findings)
			}
			if name == "no-armature" && (len(answer.Symptoms) == 0 || answer.Symptoms[0].Kind != "chatter") {
				t.Errorf("the symptoms are %v", answer.Symptoms)
			}
		})
	}
}
