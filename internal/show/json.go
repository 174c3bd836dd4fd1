package show

import (
	"encoding/json"

	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// Sheet is the data sheet for programs.
type Sheet struct {
	Fingerprint           string             `json:"fingerprint"`
	DeploymentFingerprint string             `json:"deployment_fingerprint"`
	ControlDt             float64            `json:"control_dt"`
	FutureSteps           []int64            `json:"future_steps,omitempty"`
	Contract              json.RawMessage    `json:"contract"`
	Layout                map[string][]Block `json:"layout"`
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
func JSON(controller *lower.Controller) (*Sheet, error) {
	c := controller.Contract
	whole, err := contract.Encode(c)
	sheet := &Sheet{contract.Fingerprint(c), contract.DeploymentFingerprint(c), contract.Float(contract.Dt(c)), controller.Steps, whole, map[string][]Block{}}
	for _, layout := range controller.Inputs {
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
