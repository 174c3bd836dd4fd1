package replay_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/testkit"
)

const (
	header = `{"trace": 1, "dt": 0.02, "joints": ["right_knee", "left_knee", "tail", "right_hip", "left_hip"], "quat": "xyzw"}` + "\n"
	state  = `"joint_pos": [0.4, 0.3, 9, -0.15, 0], "joint_vel": [0, 0, 9, 0, 20], "root_quat": [1, 0, 0, 0], "root_ang_vel": [4, 0, 0], "command": [1, 0, 0]`
	first  = `{"t": 0, "reset": true, ` + state + `, "inputs": {"obs": [1, 0, 0, 0, 0, 1, 1, 0, 0, 0.15, 0, 0, 0.1, 1, 0, 0, 0, 0, 0, 0, 0]}, ` +
		`"outputs": {"actions": [1, 0, 0, 2]}, "target": [0.8, 0.3, 9, -0.15, 0.1], "kp": [150, 150, 9, 100, 100]}` + "\n"
	second = `{"t": 0.02, ` + state + `, "inputs": {"obs": [1, 0, 0, 0, 0, 1, 1, 0, 0, 0.15, 0, 0, 0.1, 1, 0, 0, 0, 1, 0, 0, 2]}, ` +
		`"outputs": {"actions": [0, 0, 0, 0]}, "target": [0.3, 0.3, 9, -0.15, -0.15]}` + "\n"
	// run is the starter contract upside down, logged in other orders and with a joint that it does not have.
	run = header + first + second
)

func edit(old, replacement string) string { return strings.Replace(run, old, replacement, 1) }

func TestTracesAsPeopleSaveThem(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(run)
	testkit.Must(t, err)
	for name, text := range map[string]string{
		"clean": run, "CRLF": strings.ReplaceAll(run, "\n", "\r\n"), "BOM": "\ufeff" + run, "UTF-16": wide,
		"empty lines": "\n" + strings.ReplaceAll(run, "\n", "\n \n"), "no last newline": strings.TrimSpace(run),
		"upper case order": edit("xyzw", "XYZW"), "reset as 1": edit("true", "1"), "no first reset": edit(`"reset": true, `, ""),
		"a batch axis": edit(`[1, 0, 0, 2]}`, `[[1, 0, 0, 2]]}`), "other keys": edit(`"t": 0,`, `"t": 0, "note": "hello",`),
	} {
		report, err := replayText(starter, text, replay.Defaults())
		if err != nil || report.Findings != nil || report.Ticks != 2 {
			t.Errorf("%s: %v, %+v", name, err, report)
		}
	}
}

func TestUnreadableTraces(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	for want, text := range map[string]string{
		"run.jsonl: the trace is empty":                            "",
		"run.jsonl: the trace has a header but no ticks":           header,
		"run.jsonl:1: this is not a header":                        first,
		"run.jsonl:1: the line is not a JSON object":               "Walk 3, Tuesday\n" + run,
		"run.jsonl:1: the trace has format 2":                      edit(`"trace": 1`, `"trace": 2`),
		`run.jsonl:1: the header needs "dt"`:                       edit(`"dt"`, `"period"`),
		`run.jsonl:1: "dt" cannot be a JSON string`:                edit("0.02", `"0.02"`),
		`run.jsonl:1: the header's "joints" lists a name twice`:    edit("tail", "left_hip"),
		`run.jsonl:1: the header has "motorspace": did you mean`:   edit(`"quat"`, `"motorspace": true, "quat"`),
		"run.jsonl:3: the line is cut short":                       run[:len(run)-30],
		"run.jsonl:2: the line holds NaN":                          edit("0.4,", "NaN,"),
		"run.jsonl:2: joint_pos holds null":                        edit("0.4,", "null,"),
		`run.jsonl:2: joint_pos holds "0,4"`:                       edit("0.4,", `"0,4",`),
		"run.jsonl:2: outputs.actions has rows of different":       edit(`[1, 0, 0, 2]}`, `[[1], [0, 0, 2]]}`),
		`run.jsonl:2: "reset" must be true or false`:               edit("true", `["yes"]`),
		"run.jsonl:4: this is a second header":                     run + run,
		"run.jsonl:2: a line may have at most 32 MiB":              header + strings.Repeat(" ", 33<<20),
		`no tick has "inputs" or "target", so there is nothing to`: header + "{" + state + `, "outputs": {"actions": [0, 0, 0, 0]}}`,
	} {
		_, err := replayText(starter, text, replay.Defaults())
		testkit.WantError(t, err, want)
	}
}

func TestTracesThatDoNotFit(t *testing.T) {
	starter := testkit.LoadText(t, testkit.Starter(t))
	for want, text := range map[string]string{
		"run.jsonl:1: a tick is 0.01 s in the trace, but 0.02 s in the contract (rate)":      edit("0.02", "0.01"),
		`run.jsonl:1: the trace has no joint "left_hip"`:                                     edit("left_hip", "l_hip"),
		"run.jsonl:1: the header does not give the order of its quaternions (could-not-run)": edit(`, "quat": "xyzw"`, ""),
		`run.jsonl:1: the ticks are 0.01 s apart by their "t"`:                               edit(`"t": 0.02`, `"t": 0.01`),
		"run.jsonl:2: tick 0: the trace has no root_ang_vel":                                 edit("root_ang_vel", "gyro"),
		"run.jsonl:2: tick 0: joint_pos has 4 values in the trace, but should have 5":        edit("0.4, ", ""),
		`run.jsonl:2: tick 0: the trace has the input "observation"`:                         edit(`"obs"`, `"observation"`),
		"run.jsonl:2: tick 0: the controller refuses it: signal root_quat is not a unit":     edit("[1, 0, 0, 0]", "[0, 0, 0, 0]"),
		"run.jsonl:2: tick 0: kp, left_knee: the trace has 15, and the contract gives 150":   edit("150, 150", "150, 15"),
		"run.jsonl:3: tick 1: obs[20], term previous_action, right_knee: the trace has 2.0":  edit("0, 0, 2]}, \"outputs", "0, 0, 2.00002]}, \"outputs"),
		"run.jsonl:3: tick 1: target, left_hip: the trace has -0.1502":                       edit("-0.15]}", "-0.1502]}"),
	} {
		report, err := replayText(starter, text, replay.Defaults())
		testkit.Must(t, err)
		testkit.WantError(t, report.Findings.Err(), want)
	}
}

func TestWhatWasNotComparedIsSaid(t *testing.T) {
	wheels := testkit.LoadText(t, testkit.Starter(t, `".*_knee": 150}`, `".*_knee": 0}, mode: {".*_knee": "velocity", otherwise: "position"}`))
	report, err := replayText(wheels, strings.NewReplacer(`"kp"`, `"other"`, `0, 0, 2]}, "outputs`, `0, 0, 2]}, "inputs": null, "outputs`).Replace(run), replay.Defaults())
	testkit.Must(t, err)
	if want := []replay.Gap{{Key: "inputs.obs", Ticks: 1}, {Key: "target_vel"}}; report.Findings != nil || !slices.Equal(report.Gaps, want) {
		t.Errorf("got %v and %v, want %v", report.Findings, report.Gaps, want)
	}
}

func TestATraceOfTheMotorsOwnValues(t *testing.T) {
	robot := testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", "deployment: {sign: left_hip: -1, zero: left_hip: 1}"))
	motors := strings.NewReplacer(`"quat"`, `"motor_space": true, "quat"`, "-0.15, 0]", "-0.15, 1]", "20]", "-20]", "-0.15, 0.1]", "-0.15, 0.9]", "-0.15, -0.15]", "-0.15, 1.15]").Replace(run)
	testkit.EachEngine(t, func(t *testing.T, via string) {
		options := replay.Defaults()
		options.Via = via
		for text, agrees := range map[string]bool{run: true, motors: true, strings.Replace(motors, "true", "false", 1): false} {
			report, err := replayText(robot, text, options)
			testkit.SkipForWantOfTool(t, err)
			testkit.Must(t, err)
			if (report.Findings == nil) != agrees {
				t.Errorf("want agreement %v, got %v for:\n%s", agrees, report.Findings, text)
			}
		}
	})
}

func FuzzReplay(f *testing.F) {
	starter := testkit.LoadText(f, testkit.Starter(f))
	f.Add(run)
	f.Add(edit(`"quat"`, `"motor_space": true, "quat"`))
	f.Fuzz(func(t *testing.T, text string) {
		report, err := replayText(starter, text, replay.Defaults())
		if err == nil && report.Findings == nil && (report.Ticks == 0 || report.InputError == nil && report.CommandError == nil) {
			t.Errorf("a trace passed with nothing compared: %+v", report)
		}
	})
}
