package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
)

// modelMargins is one model's part of what --margins prints as JSON.
type modelMargins struct {
	Model string `json:"model"`
	sim.Margins
	Guards bool     `json:"guards"`
	Notes  []string `json:"notes"`
}

func (job *simJob) newSearch() (*sim.Search, error) {
	const mostSeeds = 1000
	if job.seeds < 1 || job.seeds > mostSeeds {
		return nil, fmt.Errorf("--seeds must be from 1 to %d", mostSeeds)
	}
	for _, id := range job.only {
		if _, err := sim.FindKind(id); err != nil {
			return nil, err
		}
	}
	isLeftOut := func(kind *sim.Kind) bool { return job.only != nil && !slices.Contains(job.only, kind.ID) }
	show := progress(job.command)
	return &sim.Search{
		Trial:    job.trial,
		Seeds:    job.seeds,
		Kinds:    slices.DeleteFunc(slices.Clone(sim.Kinds), isLeftOut),
		Progress: func(runs, found int) { show("%s, %s found", counted(runs, "run"), counted(found, "margin")) },
	}, nil
}

func (job *simJob) findMargins(models []string) error {
	search, err := job.newSearch()
	if err != nil {
		return err
	}
	var worlds []*sim.World
	for _, model := range models {
		world, _, err := job.open(model)
		if err != nil {
			return err
		}
		defer world.Close()
		worlds = append(worlds, world)
	}
	// A table without a row that was asked for would look like a pass.
	for _, kind := range search.Kinds {
		isAffected := func(world *sim.World) bool { return kind.CheckEffect(world) == nil }
		if job.only != nil && !slices.ContainsFunc(worlds, isAffected) {
			return kind.CheckEffect(worlds[0])
		}
	}
	search.Seconds = job.length(worlds[0], marginSeconds)
	found, err := search.Run(job.command.Context(), worlds...)
	if err != nil {
		return asFindings(err)
	}
	var results []modelMargins
	for i, world := range worlds {
		results = append(results, modelMargins{models[i], found[i], world.IsGuarded(), append([]string{}, world.Notes...)})
	}
	job.result = map[string]any{
		"models": results, "seconds": search.Seconds, "seeds": search.Seeds, "mujoco": worlds[0].Version(),
	}
	job.sayMargins(search, results)
	return nil
}

func (job *simJob) sayMargins(search *sim.Search, results []modelMargins) {
	names, header := "", "error"
	for _, result := range results {
		names += "\t" + words.OneLine(result.Model) + "\t"
		header += "\tsurvives\tfails at"
		if result.Baseline.Failed() {
			job.say("%s has no margins. With --seed %d and no error, it %s", result.Model, result.Seed, ending(result.Baseline))
			job.fails = true
		}
	}
	rows := []string{header}
	for _, kind := range search.Kinds {
		cells := lists.Map(results, func(result modelMargins) string { return marginCells(kind, result.Margins.Margins) })
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != noMargin }) {
			rows = append(rows, kind.ID+"\t"+strings.Join(cells, "\t"))
		}
	}
	if len(rows) > 1 {
		if len(results) > 1 {
			rows = slices.Insert(rows, 0, strings.TrimSuffix(names, "\t"))
		}
		job.table(rows...)
		job.say("A level is survived if there is no fall and no stop in %s of %g s. "+
			"To see a failure, run again with --with ERROR=SIZE and its --seed, in place of --margins.",
			counted(search.Seeds, "run"), search.Seconds)
	}
	if len(search.Errors) > 0 {
		job.say("Every run has %s. In its own row, the level replaces that size, and is not added to it.",
			errorsText(search.Errors))
	}
	var notes []string
	for _, result := range results {
		isSaid := func(note string) bool { return slices.Contains(notes, note) }
		notes = append(notes, slices.DeleteFunc(slices.Clone(result.Notes), isSaid)...)
	}
	job.sayNotes(notes)
}

const noMargin = "-\t-"

func marginCells(kind *sim.Kind, margins []sim.Margin) string {
	at := slices.IndexFunc(margins, func(margin sim.Margin) bool { return margin.Error == kind.ID })
	if at < 0 {
		return noMargin
	}
	margin := margins[at]
	survives, fails := "no level", "no level"
	if margin.Survives != nil {
		survives = kind.Text(*margin.Survives)
	}
	if margin.Fails != nil {
		fails = fmt.Sprintf("%s, seed %d", kind.Text(*margin.Fails), margin.Seed)
	}
	return survives + "\t" + fails
}
