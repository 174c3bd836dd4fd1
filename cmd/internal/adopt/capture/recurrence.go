package capture

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// recurrence is what is known of the network's memory.
type recurrence struct {
	States []*pb.Recurrent
	// OfPolicy tells that the states are a live network's. Otherwise they are a config's, which a flag may override.
	OfPolicy bool `json:"of_policy"`
	// Unread says why it is not known whether there are any.
	Unread string
}

func (w *writer) recurrent() {
	w.c.Sections.Recurrent = w.Recurrence.States
	if len(w.Recurrence.States) > 0 {
		w.c.Note("The recurrent state is that of rsl-rl's ONNX export. " +
			"Its TorchScript export keeps the state inside, so delete recurrent for that.")
	}
}

// addStandIns gives a tick whose actions are random the other outputs that a replay feeds back. No network ran, so they
// are zeros, and the trace has no recurrent input to compare them with.
func (r recurrence) addStandIns(outputs map[string][]float32) {
	for _, state := range r.States {
		outputs[state.Output] = make([]float32, contract.Size(state.Shape))
	}
}

// unreadNotes are for a new contract alone, as one that is checked may state what could not be read.
func (r recurrence) unreadNotes() []string {
	if r.Unread == "" {
		return nil
	}
	return []string{"The network's recurrent state was not read, as " + r.Unread + ". If it has any, state recurrent."}
}

// otherMemory compares sizes alone, as an exporter of the user's may name and join the states in its own way.
func (r recurrence) otherMemory(c *pb.Contract) (findings finding.List) {
	stated, trained := memorySize(c.Recurrent), memorySize(r.States)
	if !r.OfPolicy || stated == trained {
		return nil
	}
	states := lists.Map(r.States, func(state *pb.Recurrent) string {
		shape := strings.ReplaceAll(fmt.Sprint(state.Shape), " ", ", ")
		return fmt.Sprintf("%s: {from: %q, shape: %s}", state.Input, state.Output, shape)
	})
	findings.Add(finding.RecurrentState, "recurrent",
		"the policy has %d values of recurrent state, and the contract has %d", trained, stated).
		WithHint("for rsl-rl's ONNX export, write recurrent: {" + strings.Join(states, ", ") + "}")
	return findings
}

func memorySize(states []*pb.Recurrent) (size int) {
	for _, state := range states {
		size += contract.Size(state.Shape)
	}
	return size
}
