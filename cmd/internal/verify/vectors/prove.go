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
	// Nearly every fault shows before the long episode, which only the rest are tried on.
	short, long := ticks, []*trace.Tick(nil)
	remembered, size := memory(controller.Program)
	for at := len(ticks) - 1; remembered > shortMemory && at > 0 && long == nil; at-- {
		if ticks[at].Reset {
			short, long = ticks[:at], ticks[at:]
		}
	}
	proof, budget := &Proof{Ticks: len(ticks), Exposed: map[string]int{}, Hidden: []string{}}, longBudget
	for _, kind := range faults.Kinds {
		tried := 0
		for fault := range kind.Apply(controller) {
			exposed, err := exposes(header, short, controller, fault)
			if err == nil && !exposed && long != nil {
				budget -= size * len(long)
				if budget >= 0 {
					exposed, err = exposes(header, ticks, controller, fault)
				} else {
					fault.Description += " (the long last episode was not tried)"
				}
			}
			switch {
			case err != nil:
				return nil, err
			case exposed:
				proof.Exposed[string(kind.ID)]++
			default:
				proof.Hidden = append(proof.Hidden, string(kind.ID)+": "+fault.Description)
			}
			if tried++; tried == perKind {
				break
			}
		}
	}
	return proof, nil
}

func exposes(header trace.Header, ticks []*trace.Tick, original *lower.Controller, fault faults.Fault) (bool, error) {
	options := replay.Defaults()
	options.FirstOnly, options.WithoutRivals = true, true
	options.WithoutPictures = !fault.InPictures(original)
	report, err := replay.Run(fault.Controller, header, trace.Each(ticks), options)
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
