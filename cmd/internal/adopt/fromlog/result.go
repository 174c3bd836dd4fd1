package fromlog

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
)

// Run says what some neighbouring columns of an input are, from Start up to End.
type Run struct {
	Input      string `json:"input"`
	Start      int    `json:"start"`
	End        int    `json:"end"`
	Identified bool   `json:"identified"`
	// What words the source of identified columns, and Why what keeps the others unknown.
	What string `json:"what,omitempty"`
	Why  string `json:"why,omitempty"`
	// Age is how many ticks old the values are, and Joints names the joint of each column, if they have joints.
	Age    int      `json:"age"`
	Joints []string `json:"joints,omitempty"`
}

func (r *recovery) result() *Result {
	result := &Result{Ticks: len(r.ticks), StartsMidway: !r.sawReset[0], Tolerance: r.tolerance()}
	result.MissedReadings = len(r.missed)
	result.Episodes = len(slices.Compact(slices.Clone(r.Episodes)))
	if r.action != nil {
		result.Targets = len(r.header.Joints) - len(r.action.differing)
	}
	for _, t := range r.inputs {
		result.Runs = append(result.Runs, r.runsOf(t)...)
	}
	for _, run := range result.Runs {
		result.Columns += run.End - run.Start
		if run.Identified {
			result.Identified += run.End - run.Start
		}
	}
	return result
}

// tolerance is 0 unless the log is too coarse for the usual one.
func (l *log) tolerance() float64 {
	if l.slack == floatSlack {
		return 0
	}
	return series.Significant(l.commandTolerance(), 1)
}

func (r *recovery) runsOf(t *tensor) (runs []Run) {
	if t.memory != nil {
		what := "recurrent state, from the output " + t.memory.name
		return []Run{{Input: t.name, End: len(t.columns), Identified: true, What: what, Age: t.every}}
	}
	for _, b := range t.blocks {
		at := b.start
		terms := r.termsIn(b)
		for _, age := range b.ages {
			for _, term := range terms {
				run := describe(term)
				run.Input, run.Start, run.End = t.name, at, at+len(term.columns)
				run.Age += age
				runs = append(runs, run)
				at = run.End
			}
		}
	}
	return runs
}

func describe(t *term) Run {
	first := t.columns[0]
	run := Run{Identified: first.isKnown(), Age: t.newest}
	switch o := first.origin; {
	case !run.Identified:
		run.Why = t.why()
	case o == nil:
		run.What = "a constant"
	default:
		run.What, run.Age = o.Wording, o.Lag
		if o.PerJoint {
			run.Joints = t.labels()
		} else if len(t.columns) < len(o.Labels) {
			run.What = span(o.Wording, o.Element, len(t.columns))
		}
		if t.steps != nil {
			run.What += fmt.Sprint(", at the future step ", t.steps[0])
		}
	}
	return run
}
