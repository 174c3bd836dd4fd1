package vectors

import (
	"bytes"
	"errors"
	"io"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// Proof is what came of trying the catalogue's faults on a trace.
type Proof struct {
	Ticks int `json:"ticks"`
	// Exposed counts, by kind, the faulty controllers that depart from the trace.
	Exposed map[string]int `json:"exposed"`
	// Hidden describes those that do not.
	Hidden []string `json:"not_exposed"`
}

// longBudget bounds the values of state, summed over ticks, that the proof moves in replays of the long episode.
const longBudget = 1 << 29

// Prove replays a trace on each fault that applies to a controller, up to so many of each kind.
func Prove(controller *lower.Controller, text []byte, perKind int) (*Proof, error) {
	header, ticks, err := parse(text)
	if err != nil {
		return nil, err
	}
	p := newProver(controller, header, ticks)
	proof := &Proof{Ticks: len(ticks), Exposed: map[string]int{}, Hidden: []string{}}
	for _, kind := range faults.Kinds {
		tried := 0
		for fault := range kind.Apply(controller) {
			exposed, caveat, err := p.try(fault)
			switch {
			case err != nil:
				return nil, err
			case exposed:
				proof.Exposed[string(kind.ID)]++
			default:
				proof.Hidden = append(proof.Hidden, string(kind.ID)+": "+fault.Description+caveat)
			}
			tried++
			if tried == perKind {
				break
			}
		}
	}
	return proof, nil
}

// prover tries faults on a trace. Nearly every one shows before the long episode, which only the rest are tried on.
type prover struct {
	original *lower.Controller
	header   trace.Header
	// short is all without the long episode, if there is one.
	all, short []*trace.Tick
	// longCost is what a replay of that episode takes from the budget.
	longCost, budget int
}

func newProver(controller *lower.Controller, header trace.Header, ticks []*trace.Tick) *prover {
	p := &prover{original: controller, header: header, all: ticks, short: ticks, budget: longBudget}
	remembered, size := memory(controller)
	if remembered <= shortMemory {
		return p
	}
	for at := len(ticks) - 1; at > 0; at-- {
		if ticks[at].Reset {
			p.short = ticks[:at]
			p.longCost = size * (len(ticks) - at)
			break
		}
	}
	return p
}

// try gives a caveat for a fault that was not exposed, and was not tried on the whole trace.
func (p *prover) try(fault faults.Fault) (exposed bool, caveat string, err error) {
	exposed, err = p.exposes(p.short, fault)
	if err != nil || exposed || len(p.short) == len(p.all) {
		return exposed, "", err
	}
	p.budget -= p.longCost
	if p.budget < 0 {
		return false, " (the long last episode was not tried)", nil
	}
	exposed, err = p.exposes(p.all, fault)
	return exposed, "", err
}

func (p *prover) exposes(ticks []*trace.Tick, fault faults.Fault) (bool, error) {
	options := replay.Defaults()
	options.FirstOnly, options.WithoutDeviations = true, true
	options.WithoutPictures = !fault.InPictures(p.original)
	report, err := replay.Run(fault.Controller, p.header, trace.Each(ticks), options)
	return err == nil && report.Findings != nil, err
}

// parse keeps the network's tensors as float32, in a sixth of the memory that JSON's values take.
func parse(text []byte) (trace.Header, []*trace.Tick, error) {
	reader, err := trace.NewReader(bytes.NewReader(text), "vectors")
	if err != nil {
		return trace.Header{}, nil, err
	}
	var ticks []*trace.Tick
	for {
		tick, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Header, ticks, nil
		} else if err != nil {
			return trace.Header{}, nil, err
		}
		for _, key := range []string{"inputs", "outputs"} {
			tensors, _ := tick.Value(key).(map[string]any)
			for name := range tensors {
				if numbers, err := tick.Numbers(key, name); err == nil {
					tensors[name] = narrow(numbers)
				}
			}
		}
		ticks = append(ticks, tick)
	}
}
