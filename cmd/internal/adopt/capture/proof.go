package capture

import (
	"bytes"
	"errors"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
)

// Proof is how well a recording agrees with a contract.
type Proof struct {
	Files       []string `json:"files,omitempty"`
	Fingerprint string   `json:"fingerprint"`
	ControlHz   string   `json:"control_hz"`
	replay.Report
	// Signals describes, by name, what the robot must supply.
	Signals map[string]string `json:"signals"`
	Notes   []string          `json:"notes"`
}

func (p *Proof) describe(loaded *load.Loaded) {
	p.Fingerprint = contract.Fingerprint(loaded.Contract)
	p.ControlHz = contract.RatText(contract.Rat(loaded.Contract.ControlHz))
	p.Signals = map[string]string{}
	p.Notes = append([]string{}, p.Notes...) // a list in JSON, even if empty
	signals := contract.ByName(loaded.Contract.Signals)
	for _, port := range loaded.Program.Observe().Inputs {
		signal := signals[port.Name]
		p.Signals[port.Name] = contract.Word(signal.Source) + ": " + loaded.DescribeSignal(signal)
	}
}

func replayText(controller *lower.Controller, text []byte, name string,
	options replay.Options) (*replay.Report, error) {
	ticks, err := trace.NewReader(bytes.NewReader(text), name)
	if err != nil {
		return nil, err
	}
	return replay.Run(controller, ticks.Header, ticks.Next, options)
}

// withCaveat says after the last finding that the trainer's release is not known, if that is so.
func (r *Recording) withCaveat(err error) error {
	if findings, _ := errors.AsType[finding.List](err); len(findings) > 0 && r.Caveat != "" {
		last := findings[len(findings)-1]
		last.Hint = strings.TrimSpace(last.Hint + "\n    " + r.Caveat + " So lockstep may have misread the environment.")
	}
	return err
}

// replay returns explain's findings if a trace does not agree.
func (p *Proof) replay(controller *lower.Controller, text []byte, name string) error {
	report, err := replayText(controller, text, name, replay.Defaults())
	if err != nil {
		return err
	}
	p.Report = *report
	if report.Findings == nil {
		return nil
	}
	ticks, _ := trace.NewReader(bytes.NewReader(text), name) // it has just been read
	options := explain.Defaults()
	// The environment is what the network has learned, so it is the contract that may need a fix.
	options.Wording = explain.Wording{Subject: "the environment", WithoutFixes: true}
	answer, err := explain.Trace(controller, ticks, options)
	// explain allows for rounding that replay does not.
	if err != nil || answer.Findings == nil {
		return report.Findings
	}
	return answer.Findings
}
