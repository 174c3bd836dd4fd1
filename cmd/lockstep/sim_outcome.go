package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/base/words"
)

// simResult is what one run prints as JSON.
type simResult struct {
	*sim.Outcome
	Guards bool     `json:"guards"`
	MuJoCo string   `json:"mujoco"`
	Notes  []string `json:"notes"`
}

func notesOf(world *sim.World) []string {
	notes := append([]string{}, world.Notes...)
	if warning := mujoco.Warning(); warning != "" {
		notes = append(notes, "MuJoCo warns: "+warning)
	}
	return notes
}

// ending words how a run ended.
func ending(o *sim.Outcome) string {
	var events []string
	if o.Fell && !o.NeverStood {
		events = append(events, fmt.Sprintf("fell at %.2f s", *o.FellAt))
	}
	if o.NeverStood {
		events = append(events, "never stood up")
	}
	if o.Diverged {
		events = append(
			events,
			fmt.Sprintf("the physics diverged at %.2f s, which a shorter time step may prevent", o.Seconds),
		)
	}
	if o.Stopped {
		stop := fmt.Sprintf("was stopped at %.2f s: %s", *o.StoppedAt, words.OneLine(o.StopReason))
		if o.FellAt != nil && *o.StoppedAt < *o.FellAt {
			events = slices.Insert(events, 0, stop)
		} else {
			events = append(events, stop)
		}
	}
	if events == nil {
		return fmt.Sprintf("ran for %.1f s with no fall and no stop", o.Seconds)
	}
	return strings.Join(events, "; ")
}

func (job *simJob) sayOutcome(world *sim.World, o *sim.Outcome) {
	notes := notesOf(world)
	job.result = simResult{Outcome: o, Guards: world.IsGuarded(), MuJoCo: world.Version(), Notes: notes}
	job.fails = o.Failed()
	job.say("%s", ending(o))
	rows := []string{fmt.Sprintf("  distance\t%.2f m", o.Distance)}
	if len(job.trial.Errors) > 0 {
		rows = slices.Insert(rows, 0, "  with\t"+errorsText(job.trial.Errors))
	}
	for _, name := range slices.Sorted(maps.Keys(o.CommandError)) {
		unit := "m/s"
		if strings.HasSuffix(name, "rate") {
			unit = "rad/s"
		}
		spread := o.CommandError[name]
		rows = append(
			rows,
			fmt.Sprintf("  %s less its command\tmean %+.2f %s, RMS %.2f", name, spread.Mean, unit, spread.RMS),
		)
	}
	fromReference := func(what, format string, spread *sim.Spread) {
		if spread != nil {
			rows = append(rows, fmt.Sprintf("  %s from the reference\tRMS "+format, what, spread.RMS))
		}
	}
	fromReference("joints", "%.3f rad", o.JointError)
	fromReference("anchor's orientation", "%.1f degrees", o.OrientationError)
	fromReference("anchor's position", "%.3f m", o.PositionError)
	if o.Saturation != nil {
		row := fmt.Sprintf("  torques at their limit\t%.1f%%", 100**o.Saturation)
		if o.WorstJoint != "" {
			row += fmt.Sprintf(", and %.1f%% on %s", 100*o.WorstSaturation, words.OneLine(o.WorstJoint))
		}
		rows = append(rows, row)
	}
	job.table(rows...)
	job.sayNotes(notes)
}

// errorsText gives the sizes with their units, so that a number in another unit shows.
func errorsText(errs sim.Errors) string {
	var parts []string
	for _, kind := range sim.Kinds {
		if size, isGiven := errs[kind]; isGiven {
			parts = append(parts, kind.ID+" "+kind.Text(size))
		}
	}
	return strings.Join(parts, ", ")
}
