package policy_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func TestATraceReplaysWithItsBlendFilterAndStops(t *testing.T) {
	const stop = `deployment: stop: mode: {left_hip: "damp", left_knee: "grip", otherwise: "hold"}` + "\n"
	record := func(overlay string) *rig {
		r := newRig(t, publishes+stop+overlay)
		r.latency = func() time.Duration { return 3 * ms }
		r.onRead = func(state *policy.State) (time.Duration, error) {
			switch r.Time {
			case 20 * tick:
				copy(state.RootQuat, []float32{0, 1, 0, 0})
			case 30*tick + 7*ms:
				return time.Second, nil
			}
			return ms, nil
		}
		r.onTick = func(s policy.Stamps) {
			if s.Due == 22*tick || s.Due == 33*tick {
				r.ClearStop()
			}
		}
		_ = r.runUntil(40 * tick)
		return r
	}
	plain, filtered := record(""), record("deployment: publish_ema: 0.05")
	testkit.EachEngine(t, func(t *testing.T, via string) {
		if report := plain.wantCleanReplay(t, via); report.Episodes != 3 || report.StoppedTicks != 7 {
			t.Errorf("%+v", report)
		}
		if via != "onnx" {
			filtered.wantCleanReplay(t, via)
		}
	})
	// Without commands between ticks, a trace also holds the pose that the stop keeps.
	arm := newRig(t, stop)
	arm.onRead = func(*policy.State) (time.Duration, error) { return arm.Time / (5 * tick) * time.Second, nil }
	_ = arm.runUntil(8 * tick)
	arm.wantCleanReplay(t, engine.Interpreter)
	lines := strings.Split(arm.trace.String(), "\n")
	lines[6] = regexp.MustCompile(`"target":\[[^,]*`).ReplaceAllString(lines[6], `"target":[1`)
	testkit.WantError(t, replayText(t, arm.loaded, strings.Join(lines, "\n"), engine.Interpreter).Findings.Err(), "tick 5: target, left_hip")
	for overlay, want := range map[string]string{
		"deployment: guards: blend_seconds: 0.3":      "tick 0: target",
		"deployment: stop: kd: 4":                     "tick 20: kd, left_hip",
		`deployment: guards: tilt_degrees: "none"`:    "tick 20: the trace stops (the base is tilted",
		"deployment: guards: state_age_seconds: 1e-4": "tick 0: the trace goes on, but the contract's guards stop the robot: the state is stale",
		"deployment: {stop: null, guards: null}":      "recorded with guards",
	} {
		if !strings.Contains(overlay, "null") {
			overlay = stop + overlay
		}
		testkit.WantError(t, replayText(t, biped(t, overlay), plain.trace.String(), engine.Interpreter).Findings.Err(), want)
	}
}

// stuck lets the header through, and then waits.
type stuck struct {
	strings.Builder
	waiting, release chan struct{}
}

func (s *stuck) Write(line []byte) (int, error) {
	if s.Len() > 0 {
		select {
		case s.waiting <- struct{}{}:
		default:
		}
		<-s.release
	}
	return s.Builder.Write(line)
}

func TestAStuckWriterLosesTicksAndHoldsNothingUp(t *testing.T) {
	loaded, writer := biped(t, ""), &stuck{waiting: make(chan struct{}, 1), release: make(chan struct{})}
	controller := open(t, loaded)
	recorder, err := controller.Record(writer)
	testkit.Must(t, err)
	run := func(ticks int) {
		for range ticks {
			sway(controller.State(), 0)
			_, _ = controller.Tick(policy.Timing{})
		}
	}
	// A writer that started late would free a frame in the middle of the gap.
	run(2)
	<-writer.waiting
	run(4998)
	_, err = controller.Record(io.Discard)
	testkit.WantError(t, err, "before its first step")
	for range 100 {
		writer.release <- struct{}{}
	}
	run(3)
	controller.Reset()
	run(5)
	close(writer.release)
	testkit.WantError(t, recorder.Close(), "its writer was too slow")
	if report := replayText(t, loaded, writer.String(), engine.Interpreter); report.Findings != nil || report.Skipped != 3 || report.Episodes != 2 || report.Ticks < 4100 {
		t.Errorf("%v: %+v", report.Findings, report)
	}
}

type full struct{ lines int }

var errFull = errors.New("no space left")

func (f *full) Write(line []byte) (int, error) {
	if f.lines++; f.lines > 3 {
		return 0, errFull
	}
	return len(line), nil
}

func TestAFullDiskDoesNotStopTheRobot(t *testing.T) {
	r := newRig(t, "")
	recorder, err := r.controller.Record(&full{})
	testkit.Must(t, err)
	if _ = r.runUntil(time.Second); r.firstStop() != time.Second {
		t.Errorf("stopped at %v", r.firstStop())
	}
	wantIs(t, recorder.Close(), errFull)
}

// announcing is a file that tells the parent process of each line.
type announcing struct{ *os.File }

func (a announcing) Write(line []byte) (int, error) {
	defer func() { _, _ = os.Stdout.WriteString("\n") }()
	return a.File.Write(line)
}

func TestAKilledProcessLeavesItsTrace(t *testing.T) {
	loaded := biped(t, "deployment: guards: missed_deadlines: 1000")
	if path := os.Getenv("RECORD_UNTIL_KILLED"); path != "" {
		file, err := os.Create(path)
		testkit.Must(t, err)
		controller, err := policy.Open(filepath.Join(filepath.Dir(path), "walk.onnx"), setup())
		testkit.Must(t, err)
		_, err = controller.Record(announcing{file})
		testkit.Must(t, err)
		loop, err := policy.NewLoop(controller, &counter{SimulatedClock: &policy.SimulatedClock{}}, policy.LoopOptions{})
		testkit.Must(t, err)
		t.Fatal(loop.Run(context.Background()))
	}
	dir := filepath.Dir(modelOf(t, loaded))
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "RECORD_UNTIL_KILLED="+filepath.Join(dir, "run.jsonl"), "TMPDIR="+dir)
	output, err := child.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, child.Start())
	for lines, count := bufio.NewScanner(output), 0; count <= 20 && lines.Scan(); {
		count++
	}
	testkit.Must(t, child.Process.Kill())
	_ = child.Wait() // it was killed
	if report := replayText(t, loaded, testkit.ReadFile(t, filepath.Join(dir, "run.jsonl")), engine.Interpreter); report.Ticks < 20 || *report.CommandError > 1e-6 {
		t.Errorf("%+v", report)
	}
}
