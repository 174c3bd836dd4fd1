package demos

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/language/draft"
)

// Overlay gives a CUE file that extends a contract with the statistics. epsilon is the contract's.
func (n *Normalization) Overlay(base string, epsilon float64) ([]byte, error) {
	if min(slices.Min(n.State.Std), slices.Min(n.Action.Std))+epsilon == 0 {
		return nil, errors.New("a joint never moves, so its deviation of 0 would be divided by: give --floor, or state normalization.epsilon")
	}
	statistics := func(s Statistics) draft.Struct { return draft.Of("mean", s.Mean).With("std", s.Std) }
	section := draft.Of("state", statistics(n.State)).With("action", statistics(n.Action)).With("method", n.Method).
		With("episodes", n.Split.Training).With("validation_episodes", n.Split.Validation)
	return draft.Of("extends", base).With("contract", draft.Of("normalization", section)).Sealed("data stats")
}
