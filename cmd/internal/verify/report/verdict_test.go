package report_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// reading stands in for explain. It reads all that it is given, and counts it.
func reading(count *int) func(*trace.Reader) (*report.Explanation, error) {
	return func(ticks *trace.Reader) (*report.Explanation, error) {
		for _, err := ticks.NextWhole(); err == nil; _, err = ticks.NextWhole() {
			*count++
		}
		return &report.Explanation{Summary: "all is well"}, nil
	}
}

func TestExplainIsGivenTheStartOfALongRunWhoseEndIsStillJudged(t *testing.T) {
	r, given := report.New(hopper(t)), 0
	r.Explain = reading(&given)
	testkit.Must(t, r.Add(run(t, "long", object{"guards": true}, 1500, falling(1400))))
	v := r.Runs[0].Verdict
	if given != report.ExplainedTicks || r.Runs[0].Ticks != 1500 || !strings.Contains(v.Controller.Summary, "1000 of 1500 ticks") {
		t.Errorf("explain had %d of %d ticks: %s", given, r.Runs[0].Ticks, v.Controller.Summary)
	}
	if *v.StoppedAt != 28.3 || *v.FellAt != 28.4 || v.Robot != "its joints or its timing show a symptom; some checks need keys that the log lacks: stamps" {
		t.Errorf("%+v", v)
	}
}

func TestExplainNeitherEndsAReportNorHidesABadTick(t *testing.T) {
	r := report.New(hopper(t))
	r.Explain = func(*trace.Reader) (*report.Explanation, error) { return nil, errors.New("run: nothing to compare") }
	testkit.Must(t, r.Add(run(t, "run", object{}, 100, known)))
	if got := r.Runs[0].Verdict.Controller; got.Summary != "not checked, as explain could not run: nothing to compare" || got.Ticks != 0 || r.Runs[0].Ticks != 100 {
		t.Errorf("%+v", got)
	}
	r.Explain = reading(new(int))
	testkit.WantError(t, r.Add(run(t, "bad", object{}, 3, func(int) object { return object{"torque": 1} })), "bad:2: torque has 1 values")
}

func TestAVerdictClaimsOnlyWhatTheLogShows(t *testing.T) {
	v := measure(t, run(t, "bare", object{}, 3, func(int) object { return object{} })).Runs[0].Verdict
	if !strings.HasPrefix(v.Summary, "ran for 0.04 s with no stop; the log cannot show a fall, as it lacks root_quat") || !strings.Contains(v.Robot, "not judged") {
		t.Errorf("%+v", v)
	}
}

func TestAWalkerIsNotAskedForAGripperOrAReference(t *testing.T) {
	ticks, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.WalkerTrace())), "walker.jsonl")
	testkit.Must(t, err)
	r := report.New(testkit.Walker(t).Contract)
	testkit.Must(t, r.Add(ticks))
	for id, isMissed := range map[string]bool{"foot_slip_mm_s": true, "gripper_lag_ms": false, "first_contact_s": false, "joint_error_rms": false, "global_error_mm": false} {
		if _, got := r.Runs[0].Missing[id]; got != isMissed {
			t.Errorf("%s: %q", id, r.Runs[0].Missing[id])
		}
	}
}

func TestAFixedArmHasNoTiltAndNoFeet(t *testing.T) {
	c := testkit.Ready(t, "act_chunking").Contract
	header := `{"trace": 1, "dt": 0.02, "quat": "wxyz", "joints": ["` + c.PolicyJoints[0] + `"]}`
	ticks, err := trace.NewReader(strings.NewReader(header+"\n"+`{"joint_pos": [0], "root_quat": [0, 1, 0, 0]}`), "arm")
	testkit.Must(t, err)
	r := report.New(c)
	testkit.Must(t, r.Add(ticks))
	page, err := r.Page()
	testkit.Must(t, err)
	for text, isShown := range map[string]bool{"Ran for 0.00 s with no stop<": true, "gripper edge": true, "Position, rad": true, "Tilt": false, "slip": false, "tracking": false} {
		if strings.Contains(string(page), text) != isShown {
			t.Errorf("%q should be shown: %v", text, isShown)
		}
	}
}

func TestAVerdictSaysThatOnlyTheTiltWasJudged(t *testing.T) {
	level := func(int) object { return object{"root_quat": yaw(0), "joint_pos": []float64{0, 0}} }
	got := measure(t, run(t, "level", object{}, 3, level)).Runs[0].Verdict.Summary
	if !strings.HasSuffix(got, "only the tilt was judged, as the log lacks root_pos, and the contract lacks the bodies of the legs") {
		t.Error(got)
	}
}

func TestAFaultOfTheControllerComesBeforeTheRobotsSymptoms(t *testing.T) {
	for _, hasFault := range []bool{false, true} {
		r := report.New(hopper(t))
		r.Explain = func(*trace.Reader) (*report.Explanation, error) { return &report.Explanation{HasFault: hasFault}, nil }
		testkit.Must(t, r.Add(run(t, "run", object{"guards": true}, 150, falling(100))))
		v := r.Runs[0].Verdict
		if strings.HasPrefix(v.Robot, "fix the controller first") != hasFault || len(v.Symptoms) != 3 {
			t.Errorf("%+v", v)
		}
		page, err := r.Page()
		testkit.Must(t, err)
		if strings.Contains(string(page), `<p class="advice">`) == hasFault {
			t.Errorf("with a fault, %v, the page is wrong about advice", hasFault)
		}
		for _, symptom := range v.Symptoms {
			if (symptom.Advice == "") != hasFault {
				t.Errorf("with a fault, %v: %+v", hasFault, symptom)
			}
		}
	}
}
