package explain_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestCausesThatTheCatalogueDoesNotList(t *testing.T) {
	const gravity, velocity = "term.#ProjectedGravity,", "term.#JointVel & {scale: 0.05},"
	for _, c := range []struct {
		stated, port  []string
		kind, message string
	}{
		{nil, []string{gravity, "", velocity, ""}, "term-set", "obs lacks projected_gravity and joint_vel"},
		{[]string{gravity, ""}, nil, "term-set", "3 values that the contract lacks, after base_ang_vel: it holds gravity in"},
		{nil, []string{gravity, `{name: "tilt", formula: "rpy(root_quat)"},`}, "term-source", "is the roll, pitch and yaw of root_quat"},
		{[]string{velocity, `{name: "angle", formula: "joint_pos"},`}, []string{velocity, `{name: "angle", formula: "joint_pos % (2 * pi)"},`}, "angle-range", "from 0 to 2π"},
		{nil, []string{velocity, `{name: "speed", formula: "round(joint_vel)", scale: 0.05},`}, "precision", "joint_vel is rounded to multiples of 0.05"},
	} {
		t.Run(c.message, func(t *testing.T) {
			t.Parallel()
			wantFinding(t, explained(t, editedWalker(t, c.stated...), walkerPort(t, c.port...).String()), c.kind, c.message)
		})
	}
}

func TestOneTermsHistoryRepeatsAFrame(t *testing.T) {
	log := walkerPort(t)
	for _, line := range log[1:] {
		obs := asObject(line["inputs"])["obs"].([]float64)
		copy(obs[0:3], obs[3:6])
	}
	wantFinding(t, explained(t, ready(t, "walker"), log.String()), "history-shift", "base_ang_vel repeats frames: counted from the newest, it holds the frames [0 1 1]")
}

func TestTermsAreMissingWhoseSignalsTheLogLacksToo(t *testing.T) {
	log := walkerPort(t, "term.#BaseAngVel & {scale: 0.25},", "").without("root_ang_vel")
	answer := explained(t, ready(t, "walker"), log.String())
	wantFinding(t, answer, "term-set", "obs lacks base_ang_vel")
	if !slices.Contains(answer.Omissions, "what depends on root_ang_vel, which the log lacks") {
		t.Error(answer.Omissions)
	}
}

func TestALogThatLacksWhatAnyComparisonNeedsIsAnError(t *testing.T) {
	for want, log := range map[string]lines{
		"the trace has no root_ang_vel":       walkerLog(t).without("root_ang_vel").without("inputs"),
		"only the network can check the targ": walkerLog(t).without("outputs").without("inputs"),
	} {
		_, err := explain.Trace(ready(t, "walker"), reader(t, log.String()), explain.Defaults())
		testkit.WantError(t, err, want)
	}
}

func TestTheReferenceIsHeldToTheClip(t *testing.T) {
	lamp := testkit.Lamp(t)
	played, err := motion.ReadAtControlRate(testkit.LampClip(), lamp.Contract, lamp.Contract.PolicyJoints)
	testkit.Must(t, err)
	log := parse(t, testkit.ReadFile(t, testkit.LampTrace()))[:41].String()
	for _, c := range []struct {
		// given makes the clip that the user names from the one that was played.
		given   func([]float64) []float64
		kind    finding.Kind
		message string
	}{
		{slices.Clone[[]float64], "", ""},
		{func(played []float64) []float64 { return append(make([]float64, 7), played...) }, finding.Lookahead, "starts at frame 7"},
		{func(played []float64) (slow []float64) {
			for _, value := range played {
				slow = append(slow, value, value)
			}
			return slow
		}, finding.Rate, "2 times as fast"},
		{func(played []float64) []float64 { return slices.Repeat([]float64{math.Pi}, len(played)) }, finding.Mismatch, "is no part of"},
	} {
		options := explain.Defaults()
		options.Clip = &explain.Clip{Path: "dance.csv", Joints: map[string][]float64{}}
		for _, joint := range lamp.Contract.PolicyJoints {
			options.Clip.Joints[joint] = c.given(played.Column(joint))
			options.Clip.Frames = len(options.Clip.Joints[joint])
		}
		answer, err := explain.Trace(lamp.Controller, reader(t, log), options)
		testkit.Must(t, err)
		isRight := len(answer.Findings) == 1 && answer.Findings[0].Kind == c.kind && strings.Contains(answer.Findings[0].Message, c.message)
		if c.kind == "" && answer.Findings != nil || c.kind != "" && !isRight {
			t.Errorf("want %q, got %v", c.message, answer.Findings)
		}
	}
}
