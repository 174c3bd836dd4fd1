package explain_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// arm takes pairs of old and new text.
func arm(t *testing.T, edits ...string) *lower.Controller {
	return testkit.LoadText(t, strings.NewReplacer(edits...).Replace(`contract: {
		name: "one", joints: ["a"], time: {control_hz: 50, tuned_hz: 50}
		robot: {name: "arm", base: "fixed", root: "base", joints: a: limits: "none"}
		actuators: {q0: 0.1, kp: 1, kd: 1, effort: 1}
		inputs: obs: terms: [
			{name: "clock", formula: "sin(7 * time)"},
			{name: "speed", formula: "joint_vel * 7 / 3", history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "zeros"}},
		]
		action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.37}
	}`)).Controller
}

// moving gives a right log whose values have all of their digits.
func moving(t *testing.T, controller *lower.Controller) lines {
	text, err := vectors.Make(controller, vectors.Options{})
	testkit.Must(t, err)
	log := parse(t, string(text))
	for _, line := range log[1:] {
		for _, key := range []string{"joint_pos", "joint_vel", "outputs"} {
			line[key] = eachNumber(line[key], func(v float64) float64 { return v * math.E / 3 })
		}
	}
	log, _ = loggedBy(t, controller, log.String())
	return parse(t, log.String())
}

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// spoil changes a log in one of the ways that logs are wrong or poor. It gives the size of an error that it made.
func spoil(random *rand.Rand, log lines) (_ lines, size float64) {
	at := 1 + random.IntN(len(log)-1)
	switch random.IntN(9) {
	case 0, 1, 2:
		size = math.Pow(10, -5+4*random.Float64())
		key := oneOf(random, "inputs", "target", "kp")
		log[at][key] = eachNumber(log[at][key], func(v float64) float64 { return v + size })
	case 3:
		log = log.without(oneOf(random, "inputs", "target", "reset", "t"))
	case 4:
		log[at]["dropped"] = random.IntN(2)
	case 5:
		log = slices.Delete(log, 1, min(at, len(log)-3))
	case 6:
		log[1]["reset"] = false
	case 7:
		log[at]["reset"] = true
	case 8:
		log[at]["inputs"] = nil
	}
	return log, size
}

func TestExplainIsNeverMoreLenientThanReplay(t *testing.T) {
	controller := arm(t)
	clean := moving(t, controller).String()
	outcomes := map[string]int{}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 14))
		log, size := spoil(random, parse(t, clean))
		if random.IntN(2) == 0 {
			log, _ = spoil(random, log)
			size = 0
		}
		decimals := oneOf(random, 0, 0, 4, 5)
		if decimals > 0 {
			log = log.rounded(decimals)
		}
		text := log.String()
		ticks := reader(t, text)
		report, replayErr := replay.Run(controller, ticks.Header, ticks.Next, replay.Defaults())
		answer, err := explain.Trace(controller, reader(t, text), explain.Defaults())
		replayPasses, explainPasses := replayErr == nil && report.Findings == nil, err == nil && answer.Findings == nil
		outcomes[fmt.Sprint(replayPasses, explainPasses)]++
		switch {
		case replayPasses && !explainPasses:
			t.Errorf("seed %d: only replay passes: %v %+v", seed, err, answer)
		case !explainPasses:
		case !replayPasses && (decimals == 0 || answer.Rounding != fmt.Sprint(decimals, " decimals") || size > 30*math.Pow10(-decimals)):
			t.Errorf("seed %d: only explain passes: %+v, and %v %v", seed, answer, replayErr, report)
		case !slices.Equal(answer.Omissions, report.Omissions) || answer.Ticks != report.Ticks:
			t.Errorf("seed %d: explain claims other things than replay: %+v, and %+v", seed, answer, report)
		}
	}
	if len(outcomes) != 3 {
		t.Errorf("the logs do not cover each outcome: %v", outcomes)
	}
}

func TestAnErrorPastTheSearchedTicksIsFound(t *testing.T) {
	controller := arm(t)
	header, ticks, _ := strings.Cut(moving(t, controller).without("t").String(), "\n")
	text := header + "\n" + strings.Repeat(ticks, 1+explain.MaxTicks/strings.Count(ticks, "\n"))
	text += strings.Replace(ticks, `"target":[`, `"target":[9],"other":[`, 1)
	answer := explained(t, controller, text)
	wantKinds(t, answer, "mismatch")
	if answer.Explained || answer.Ticks <= explain.MaxTicks {
		t.Errorf("%+v", answer)
	}
}

func TestAConstantTargetIsNoSignOfRounding(t *testing.T) {
	controller := arm(t)
	log := moving(t, controller)
	for _, line := range log[1:] {
		line["outputs"], line["target"] = map[string]any{"actions": []any{0.001}}, []any{0.101}
	}
	if answer := explained(t, controller, log.String()); answer.Findings == nil || answer.Rounding != "" {
		t.Errorf("%+v", answer)
	}
}

func TestAJumpThatRoundingDecidesExcusesNoOtherTick(t *testing.T) {
	controller := arm(t, "sin(7 * time)", "floor(joint_vel)")
	log := moving(t, controller)
	for i, line := range log[5:9] {
		line["joint_vel"] = []any{float64(i) - 1 + 1e-6}
	}
	log, _ = loggedBy(t, controller, log.String())
	log = parse(t, log.String()).rounded(4)
	wantKinds(t, explained(t, controller, log.String()))
	asObject(log[12]["inputs"])["obs"].([]any)[0] = asObject(log[12]["inputs"])["obs"].([]any)[0].(float64) + 0.5
	wantKinds(t, explained(t, controller, log.String()), "mismatch")
}

func TestALogWhoseTorqueWasLimited(t *testing.T) {
	guarded := []string{`name: "one",`, `deployment: {stop: {mode: "damp", kd: 1}, guards: blend_seconds: 0}, name: "one",`, `limits: "none"`, `limits: [-9, 9], motors: ["a"]`, "effort: 1", "effort: 3"}
	controller := arm(t, guarded...)
	for scale, want := range map[string][]string{"0.37": nil, "0.5": {"action-scale"}} {
		log := moving(t, arm(t))[:20]
		log[0]["guards"], log[0]["torque_limit"] = true, true
		for i, line := range log[1:] {
			line["joint_pos"] = []any{math.Sin(float64(i)) + float64(i%5/4*6)}
		}
		log, _ = loggedBy(t, arm(t, append(guarded, "0.37", scale)...), log.String())
		if target := log[5]["target"].([]float64)[0]; target < 1 {
			t.Fatalf("the target %g is not drawn towards the joint, so nothing was limited", target)
		}
		wantKinds(t, explained(t, controller, log.rounded(4).String()), want...)
	}
}
