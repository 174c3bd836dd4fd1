package demos

import (
	"bytes"

	"github.com/lockstep/lockstep/internal/importer/draft"
)

// OverlayTitle starts each overlay, so that one can be told from a file that somebody wrote.
const OverlayTitle = "// Written by lockstep data stats, which replaces it when it is run again.\n"

// Overlay gives a CUE file that extends a contract with the statistics.
func (n *Normalization) Overlay(base string) ([]byte, error) {
	statistics := func(s Statistics) draft.Struct { return draft.Of("mean", s.Mean).With("std", s.Std) }
	section := draft.Of("state", statistics(n.State)).With("action", statistics(n.Action)).With("method", n.Method).
		With("episodes", n.Split.Training).With("validation_episodes", n.Split.Validation)
	text, err := draft.Of("extends", base).With("contract", draft.Of("normalization", section)).CUE()
	return bytes.Join([][]byte{[]byte(OverlayTitle), text}, nil), err
}
