package vectors

import (
	"bytes"
	"errors"
	"io"

	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/faults"
	"github.com/lockstep/lockstep/internal/replay"
	"github.com/lockstep/lockstep/internal/trace"
)

// Proof is what came of trying the catalogue's faults on a trace.
type Proof struct {
	Ticks int `json:"ticks"`
	// Exposed counts, by kind, the faulty controllers that depart from the trace.
	Exposed map[string]int `json:"exposed"`
	// Hidden describes those that do not.
	Hidden []string `json:"not_exposed"`
}

// Prove replays a trace on each fault that applies to a controller, up to so many of each kind.
func Prove(controller *lower.Controller, text []byte, perKind int) (*Proof, error) {
	reader, err := trace.NewReader(bytes.NewReader(text), "vectors")
	var ticks []*trace.Tick
	for err == nil {
		var tick *trace.Tick
		if tick, err = reader.Next(); err == nil {
			ticks = append(ticks, tick)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	proof, options := &Proof{Ticks: len(ticks), Exposed: map[string]int{}, Hidden: []string{}}, replay.Defaults()
	options.FirstOnly = true
	for _, kind := range faults.Kinds {
		tried := 0
		for fault := range kind.Apply(controller) {
			options.WithoutPictures = !fault.InPictures(controller)
			report, err := replay.Run(fault.Controller, reader.Header, trace.Each(ticks), options)
			switch {
			case err != nil:
				return nil, err
			case report.Findings != nil:
				proof.Exposed[kind.ID]++
			default:
				proof.Hidden = append(proof.Hidden, kind.ID+": "+fault.Description)
			}
			if tried++; tried == perKind {
				break
			}
		}
	}
	return proof, nil
}
