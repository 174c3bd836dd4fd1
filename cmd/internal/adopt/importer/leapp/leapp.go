// Package leapp reads the description of a LEAPP export: a pipeline of models that takes raw state and gives final
// targets.
package leapp

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/isaaclab"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("models") && file.Has("pipeline") }

type reader struct {
	*draft.Contract
	// inputs and outputs are those of all models, in the order that the models run.
	inputs, outputs []*tensor
	// initial holds the starting values of the inputs that are fed back, by their ports.
	initial map[string][]float64
	// command is the first input that holds a velocity command.
	command *tensor
}

// Read fills in a contract, and returns the other files that it has read.
func Read(file *source.Node, c *draft.Contract) ([]string, error) {
	r := &reader{Contract: c}
	pipeline, agile := file.Get("pipeline"), file.Get("agile")
	if frequency := pipeline.Get("configs").Get("frequency"); frequency.Stated() {
		c.Hz = draft.Rate(1 / frequency.Positive())
	}
	if articulations := agile.Get("articulations"); articulations.Stated() {
		isaaclab.ReadArticulations(articulations, c)
	}
	r.readModels(file.Get("models"))
	r.connect(pipeline.Get("data_flow"))
	r.connect(pipeline.Get("feedback_flow"))
	others, unreadable := r.readInitialValues(pipeline.Get("initial_values"))
	if err := cmp.Or(file.Err(), unreadable); err != nil {
		return nil, err
	}
	if err := r.nameJoints(file.Get("models").Place); err != nil {
		return nil, err
	}
	r.addAction()
	for _, input := range r.inputs {
		r.addInput(input)
	}
	r.addOutputs()
	c.Unread(slices.Concat(
		file.Unread("system information"), agile.Unread(),
		pipeline.Unread("inputs", "outputs"), pipeline.Get("configs").Unread(),
	)...)
	return others, file.Err()
}
