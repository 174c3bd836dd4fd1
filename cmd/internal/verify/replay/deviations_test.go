package replay_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func withClock(t *testing.T, formula, update string) *load.Loaded {
	return testkit.LoadText(t, fmt.Sprintf(`contract: {
		name: "one", joints: ["a"], time: {control_hz: 50, tuned_hz: 50}
		robot: {name: "arm", base: "fixed", root: "base", joints: a: limits: "none"}
		actuators: {q0: 0, kp: 1, kd: 1, effort: 1}
		state: x: {initial: 0, update: %q, when: "after_read"}
		inputs: obs: terms: [{name: "clock", formula: %q}, {name: "speed", formula: "joint_vel"}]
		action: {output: "actions", semantics: "raw", offset: "q0", scale: 1}
	}`, update, formula))
}

// port is a loop that adds a step to a float32 on each tick.
type port struct {
	start, step, period float32
	wraps               bool
	// speedError is added to the other term on the last tick, and jump to the clock half way.
	speedError, jump float32
}

func (p port) log(ticks int) string {
	var text strings.Builder
	text.WriteString(`{"trace": 1, "joints": ["a"], "dt": 0.02}` + "\n")
	clock := p.start
	for tick := range ticks {
		var speed float32
		if tick == ticks-1 {
			speed = p.speedError
		}
		phase := math.Sin(float64(float32(float32(2*math.Pi*clock) / p.period)))
		fmt.Fprintf(&text, `{"reset": %t, "joint_vel": [0], "inputs": {"obs": [%.9g, %g]}, "outputs": {"actions": [0]}, "target": [0]}`+"\n", tick == 0, phase, speed)
		clock += p.step
		if tick == ticks/2 {
			clock += p.jump
		}
		if p.wraps {
			clock = float32(math.Mod(float64(clock), float64(p.period)))
		}
	}
	return text.String()
}

func TestAClockThatWasSummedInFloat32(t *testing.T) {
	const ticks = 1200
	turns, seconds := port{step: 0.025, period: 1}, port{step: 0.02, period: 0.8}
	wrapped := port{step: float32(0.02) / 0.8, period: 1, wraps: true}
	for _, c := range []struct {
		formula, update string
		port            port
	}{
		{"sin(2 * pi * x)", "x + dt / 0.8", turns},
		{"sin(2 * pi * x)", "(x + dt / 0.8) % 1", wrapped},
		{"sin(2 * pi * time / 0.8)", "x", seconds},
		{"sin(2 * pi * cycle(x, 0.8))", "x + dt", seconds},
		{"sin(2 * pi * cycle(time, 0.8))", "x", wrapped},
	} {
		loaded := withClock(t, c.formula, c.update)
		for _, via := range []string{"interpreter", "policy"} {
			options := replay.Defaults()
			options.Via = via
			report, err := replayText(loaded, c.port.log(ticks), options)
			testkit.Must(t, err)
			if report.Findings != nil || !report.SummedClock {
				t.Errorf("%+v, via %s: %+v", c, via, report)
			}
		}
		reader, err := trace.NewReader(strings.NewReader(c.port.log(ticks)), "run.jsonl")
		testkit.Must(t, err)
		answer, err := explain.Trace(loaded.Controller, reader, explain.Defaults())
		testkit.Must(t, err)
		if answer.Findings != nil || !strings.Contains(strings.Join(answer.Notes, ""), "float32") {
			t.Errorf("%+v: %+v", c, answer)
		}
		for fault, change := range map[string]func(*port){
			"a period that is 0.01% off": func(p *port) { p.step *= 1.0001 },
			"a start that is 0.01% off":  func(p *port) { p.start = 1e-4 },
			"a lost tick":                func(p *port) { p.jump = -p.step },
			"an error in another term":   func(p *port) { p.speedError = 2e-5 },
		} {
			faulty := c.port
			change(&faulty)
			report, err := replayText(loaded, faulty.log(ticks), replay.Defaults())
			testkit.Must(t, err)
			if len(report.Findings) != 1 {
				t.Errorf("%+v, with %s: %v", c, fault, report.Findings)
			}
		}
	}
}
