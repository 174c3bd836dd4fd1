package show

import (
	"encoding/json"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Sheet is the data sheet for programs.
type Sheet struct {
	Fingerprint           string             `json:"fingerprint"`
	DeploymentFingerprint string             `json:"deployment_fingerprint"`
	ControlDt             float64            `json:"control_dt"`
	FutureSteps           []int64            `json:"future_steps,omitempty"`
	Contract              json.RawMessage    `json:"contract"`
	Layout                map[string][]Block `json:"layout"`
	// Networks lists the networks in the order that they run, if there are several.
	Networks []string          `json:"networks,omitempty"`
	Baked    *stamp.Baked      `json:"baked,omitempty"`
	Notes    map[string]string `json:"notes,omitempty"`
}

// Block is a run of an input's elements: one row of one frame of one term.
type Block struct {
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Term     string   `json:"term"`
	TicksAgo int      `json:"ticks_ago"`
	Step     *int64   `json:"step,omitempty"`
	Elements []string `json:"elements,omitempty"`
}

// JSON returns the data sheet for programs.
func JSON(loaded *load.Loaded) (*Sheet, error) {
	c := loaded.Contract
	whole, err := contract.Encode(c)
	sheet := &Sheet{
		Fingerprint:           contract.Fingerprint(c),
		DeploymentFingerprint: contract.DeploymentFingerprint(c),
		ControlDt:             contract.Float(contract.Dt(c)),
		FutureSteps:           loaded.Steps,
		Contract:              whole,
		Layout:                map[string][]Block{},
		Baked:                 loaded.Baked,
		Notes:                 loaded.Provenance,
	}
	if len(c.Networks) > 0 {
		sheet.Networks = contract.Names(loaded.Program.Networks())
	}
	for _, layout := range loaded.Inputs {
		for _, b := range layout.Blocks {
			block := Block{Start: b.Offset, End: b.Offset + b.Width, Term: b.Name, TicksAgo: b.Age, Elements: b.Labels}
			if b.Rows != nil {
				block.Step = &b.Rows[b.Row]
			}
			sheet.Layout[layout.Name] = append(sheet.Layout[layout.Name], block)
		}
	}
	return sheet, err
}
