package report

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/internal/base/finding"
)

// ExplainedTicks is how much of a run the controller is checked on. A tick takes several times as long to explain
// as to measure, and a fault of a controller mostly shows from the start.
const ExplainedTicks = 1000

// Verdict is what happened in a run, and what may have caused it. Times are in seconds from its first tick.
type Verdict struct {
	Summary string  `json:"summary"`
	Seconds float64 `json:"seconds"`
	// These are the first of each, or nil.
	FellAt    *float64 `json:"fell_at"`
	StoppedAt *float64 `json:"stopped_at"`

	Controller *Explanation `json:"controller"`
	// Robot sums up the symptoms.
	Robot    string           `json:"robot"`
	Symptoms []health.Symptom `json:"symptoms"`
}

// Explanation is what explain says of a run's controller.
type Explanation struct {
	Summary string `json:"summary"`
	// Ticks counts those that explain was given. It is 0 if that could not run.
	Ticks    int          `json:"ticks"`
	Findings finding.List `json:"findings"`
	// HasFault tells that the findings blame the controller, and not the log.
	HasFault bool `json:"has_fault"`
}

// explainStart never fails, as a log that cannot be explained still has figures.
func (r *Report) explainStart(ticks *feed) *Explanation {
	if r.Explain == nil {
		return &Explanation{Summary: "not checked"}
	}
	explanation, err := r.Explain(ticks.start(ExplainedTicks))
	if err != nil {
		why := strings.TrimPrefix(err.Error(), ticks.reader.Header.Position.File+": ")
		return &Explanation{Summary: "not checked, as explain could not run: " + why}
	}
	explanation.Ticks = ExplainedTicks
	return explanation
}

func (m *meter) verdict(explanation *Explanation) *Verdict {
	v := &Verdict{Seconds: m.now.Seconds, Controller: explanation, Symptoms: m.health.Symptoms()}
	explanation.Findings = append(finding.List{}, explanation.Findings...)
	explanation.Ticks = min(explanation.Ticks, m.run.Ticks)
	if explanation.Ticks > 0 && explanation.Ticks < m.run.Ticks {
		const format = "; those are the first %d of %d ticks, and lockstep explain checks the rest"
		explanation.Summary += fmt.Sprintf(format, explanation.Ticks, m.run.Ticks)
	}
	var events []string
	for _, symptom := range v.Symptoms {
		switch symptom.Kind {
		case health.Fall:
			v.FellAt = &symptom.Seconds
		case health.Stop:
			v.StoppedAt = &symptom.Seconds
		}
		if symptom.Kind.IsEvent() {
			events = append(events, symptom.Brief)
		}
	}
	v.Summary = m.summary(v, events)
	v.Robot = m.robotSummary(len(v.Symptoms) - len(events))
	if explanation.HasFault && len(v.Symptoms) > 0 {
		v.blameController()
	}
	return v
}

// blameController drops the symptoms' advice, which would send the user to a robot that may be sound.
func (v *Verdict) blameController() {
	v.Robot = "fix the controller first, as its fault is the likely cause of what follows; " + v.Robot
	for i := range v.Symptoms {
		v.Symptoms[i].Advice = ""
	}
}

func (m *meter) summary(v *Verdict, events []string) string {
	whyNoFall := m.health.WhyNoFallShows()
	text := strings.Join(events, ", then ")
	switch {
	case events != nil:
	case m.contract.Robot.FixedBase || whyNoFall != "":
		text = fmt.Sprintf("ran for %.2f s with no stop", v.Seconds)
	default:
		text = fmt.Sprintf("ran for %.2f s with no fall and no stop", v.Seconds)
	}
	if whyNoFall != "" && v.FellAt == nil {
		text += "; the log cannot show a fall, as " + whyNoFall
	}
	whyOnlyTilt := m.health.WhyOnlyTiltShows()
	if whyOnlyTilt != "" && v.FellAt == nil {
		text += "; only the tilt was judged, as " + whyOnlyTilt
	}
	return text
}

// robotSummary claims no more than the trace could show.
func (m *meter) robotSummary(causes int) string {
	var text string
	switch {
	case !m.health.HasJudged():
		return "its joints and its timing were not judged, as the log has too little of a real and steady run"
	case causes == 0:
		text = "no sign of a fault in its joints or its timing"
	case causes == 1:
		text = "its joints or its timing show a symptom"
	default:
		text = fmt.Sprintf("its joints or its timing show %d symptoms", causes)
	}
	var lacking []string
	for of, key := range [jointCurves]string{"joint_pos", "target", "joint_vel", "torque"} {
		if !m.run.course.hasAny(jointCurve(of)) {
			lacking = append(lacking, key)
		}
	}
	if m.run.tallies[interval].count == 0 {
		lacking = append(lacking, "stamps")
	}
	if lacking == nil {
		return text
	}
	return text + "; some checks need keys that the log lacks: " + strings.Join(lacking, ", ")
}
