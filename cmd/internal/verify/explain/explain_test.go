package explain_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func wantKinds(t *testing.T, answer *explain.Answer, kinds ...string) {
	t.Helper()
	if !slices.Equal(kindsOf(answer), kinds) {
		t.Fatalf("want %v, got:\n%v", kinds, answer.Findings)
	}
}

func TestTracesWithAKnownFault(t *testing.T) {
	for _, c := range []struct {
		contract, trace string
		want            map[string]string
	}{
		{"unitree_lab_g1", "faulty/quat-order", map[string]string{"quat-order": "root_quat is read as"}},
		{"unitree_lab_g1", "faulty/history-fill", map[string]string{"history-fill": "the history has the fill zeros"}},
		{"unitree_lab_g1", "faulty/frame+action-scale", map[string]string{"frame": "root_ang_vel is in the world's axes", "action-scale": "0.35, not 0.25, for waist_yaw_joint, waist_roll_joint, waist_pitch_joint"}},
		{"protomotions_g1", "peers/protomotions_g1/trace_training", map[string]string{"last-action": "2 ticks ago"}},
		{"protomotions_g1", "peers/protomotions_g1/trace_filtered", map[string]string{"filter": "limited to 0.05 a tick squared, and it is then smoothed with a weight of 0.6"}},
		{"act_chunking", "peers/act_chunking/trace_lerobot_newest_strong", map[string]string{"chunk-weights": "newest heaviest, and k = 0.5"}},
		{"act_chunking", "peers/act_chunking/trace_act_zeros", map[string]string{"chunk-weights": "exact zero are dropped"}},
	} {
		options := explain.Defaults()
		if strings.HasSuffix(c.trace, "training") {
			options.InputTolerance, options.CommandTolerance = 2e-4, 2e-4
		}
		answer, err := explain.Trace(ready(t, c.contract), reader(t, recording(t, c.trace+".jsonl")), options)
		testkit.Must(t, err)
		if len(answer.Findings) != len(c.want) || !answer.Explained {
			t.Errorf("%s: %v", c.trace, answer.Findings)
		}
		for _, f := range answer.Findings {
			if c.want[string(f.Kind)] == "" || !strings.Contains(f.Message, c.want[string(f.Kind)]) || len(f.Alternatives) > 0 {
				t.Errorf("%s: %v", c.trace, f)
			}
		}
	}
}

func TestAPortThatForgetsItsDelays(t *testing.T) {
	plain := testkit.LoadText(t, testkit.Starter(t))
	late := testkit.LoadText(t, testkit.Starter(t, "scale: 0.05}", "scale: 0.05, delay: 2}", "scale: 0.25},", "scale: 0.25, delay: 1},", "// deployment:", `deployment: sensor_delays: "added" //`))
	log, err := vectors.Make(plain.Controller, vectors.Options{})
	testkit.Must(t, err)
	answer := explained(t, late.Controller, string(log))
	wantKinds(t, answer, "delay")
	testkit.WantError(t, answer.Findings, "joint_vel has a delay of 0, not 2")
}

func reverseJoints(log lines) lines {
	slices.Reverse(log[0]["joints"].([]any))
	for _, line := range log[1:] {
		for _, key := range []string{"joint_pos", "joint_vel", "torque", "target", "target_vel", "target_torque", "kp", "kd"} {
			values, _ := line[key].([]any)
			slices.Reverse(values)
		}
		for key, rows := range asObject(line["ref"]) {
			for i := 0; strings.HasPrefix(key, "joint_") && i < len(rows.([]any)); i++ {
				slices.Reverse(rows.([]any)[i].([]any))
			}
		}
	}
	return log
}

func asObject(value any) map[string]any { object, _ := value.(map[string]any); return object }

// asPeopleLog gives a run in each of the forms that real logs take.
func asPeopleLog(t *testing.T, text string) map[string]string {
	fromTheMiddle := func() lines {
		log := slices.Delete(parse(t, text), 1, 6)
		log[1]["priming_outputs"] = parse(t, text)[1]["outputs"]
		return log
	}
	return map[string]string{
		"as recorded": text, "4 decimals": parse(t, text).rounded(4).String(), "3 decimals": parse(t, text).rounded(3).String(),
		"another joint order": reverseJoints(parse(t, text)).String(), "a last line cut off": text[:len(text)-100],
		"from the middle": fromTheMiddle().String(), "from the middle, without flags": append(fromTheMiddle()[:8].without("reset"), fromTheMiddle()[8:]...).rounded(4).String(),
		"without targets": parse(t, text).without("target").String(),
	}
}

func TestCleanLogsGetNoFinding(t *testing.T) {
	t.Run("samples", func(t *testing.T) {
		motions := sampleMotions(t)
		// Vectors have a chunk on every tick, so a part of them does not tell on which ticks a queue took one.
		delete(motions, "queue")
		wantNoFinding(t, motions)
	})
	t.Run("peers", func(t *testing.T) { wantNoFinding(t, peerMotions(t)) })
}

func wantNoFinding(t *testing.T, motions map[string]string) {
	for name, motion := range motions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			controller := ready(t, name)
			// That recording needs a wider tolerance.
			if log, _ := loggedBy(t, controller, motion); strings.HasSuffix(name, "training") {
				motion = log.String()
			}
			for form, text := range asPeopleLog(t, motion) {
				// A start in mid-episode looks like a reset that was forgotten, and is no pass unless nothing depends
				// on the past.
				answer := explained(t, controller, text)
				if answer.MidEpisode && strings.HasPrefix(form, "from the middle") {
					answer.Findings = nil
				}
				if answer.Findings != nil || !answer.Explained || answer.TooStill {
					t.Errorf("%s: %v", form, answer.Findings)
				}
			}
		})
	}
}

func TestFaultsAreFoundInLogsAsPeopleWriteThem(t *testing.T) {
	t.Run("walker", func(t *testing.T) {
		log := walkerPort(t,
			"term.#BaseAngVel & {scale: 0.25}", `{name: "spin", formula: "vec(rotate(root_quat, root_ang_vel))", scale: 0.25}`,
			`offset: "q0", scale: 0.25`, `offset: "q0", scale: 0.35`)
		wantFrameAndScale(t, ready(t, "walker"), log.String())
	})
	t.Run("unitree_lab_g1", func(t *testing.T) {
		wantFrameAndScale(t, ready(t, "unitree_lab_g1"), recording(t, "faulty", "frame+action-scale.jsonl"))
	})
}

func wantFrameAndScale(t *testing.T, controller *lower.Controller, text string) {
	forms := asPeopleLog(t, text)
	forms["without inputs"] = parse(t, text).without("inputs").String()
	for form, text := range forms {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			want := []string{"action-scale", "frame"}
			switch form {
			case "without targets":
				want = []string{"frame"}
			case "without inputs":
				want = []string{"action-scale"}
			}
			wantKinds(t, explained(t, controller, text), want...)
		})
	}
}

func TestWhatNoFaultAccountsForIsLeft(t *testing.T) {
	controller := ready(t, "walker")
	misread := faults.Change{Rewire: faults.OnInputs(ir.Observe, faults.Reordered(3, 0, 1, 2), "root_quat")}
	fault, _ := faults.Fault{Controller: controller}.With(misread)
	log, _ := loggedBy(t, fault.Controller, walkerLog(t).String())
	for tick, line := range log[1:] {
		line["target"].([]float64)[3] += 0.1 * math.Sin(float64(tick*tick))
	}
	answer := explained(t, controller, log.String())
	wantKinds(t, answer, "mismatch", "quat-order")
	if answer.Explained || !cmp.Equal(answer.Findings[1].Details.(*explain.Evidence).Joints, []string{"fr_knee"}) {
		t.Errorf("%v", answer.Findings)
	}
}

func standing(t *testing.T) lines {
	log := walkerLog(t)[:31]
	for _, line := range log[1:] {
		for _, key := range []string{"joint_pos", "command", "outputs"} {
			line[key] = log[1][key]
		}
		line["root_quat"] = []float64{1, 0, 0, 0}
		line["joint_vel"], line["root_ang_vel"] = make([]float64, 8), make([]float64, 3)
	}
	log, _ = loggedBy(t, ready(t, "walker"), log.String())
	return log
}

func TestAStillLogSaysWhatItCannotShow(t *testing.T) {
	answer := explained(t, ready(t, "walker"), standing(t).String())
	if !answer.TooStill || answer.Findings != nil || !slices.Contains(answer.Unseen, "frame") || slices.Contains(answer.Unseen, "default-pose") {
		t.Errorf("%+v", answer)
	}
}

func TestTwoCausesThatFitAreBothGiven(t *testing.T) {
	log := standing(t)
	for _, line := range log[1:] {
		for frame := range 3 {
			asObject(line["inputs"])["obs"].([]float64)[9+3*frame+2] = 1
		}
	}
	answer := explained(t, ready(t, "walker"), log.String())
	wantKinds(t, answer, "quat-order")
	if !slices.Contains(answer.Findings[0].Alternatives, "sign") || !strings.Contains(answer.Findings[0].Hint, "tilt the robot") {
		t.Errorf("%v", answer.Findings)
	}
}

func TestLegsThatAreSwappedAtTheMotorsAreOneFault(t *testing.T) {
	controller := ready(t, "walker")
	swap := faults.Reordered(2, 3, 0, 1, 6, 7, 4, 5)
	fault, _ := faults.Fault{Controller: controller}.With(faults.Change{Rewire: func(w faults.Wiring) {
		faults.OnInputs(ir.Observe, swap, "joint_pos", "joint_vel")(w)
		faults.OnOutputs(ir.Act, swap, "position")(w)
	}})
	log, _ := loggedBy(t, fault.Controller, walkerLog(t).String())
	wantKinds(t, explained(t, controller, log.rounded(4).String()), "joint-order")
}

func TestAClockThatIsWrittenLegByLeg(t *testing.T) {
	log := parse(t, recording(t, "peers", "playground_g1", "trace.jsonl"))
	for _, line := range log[1:] {
		slices.Reverse(asObject(line["inputs"])["obs"].([]any)[100:102])
	}
	wantKinds(t, explained(t, ready(t, "playground_g1"), log.String()), "term-order")
}
