// Package faults is the catalogue of the ways in which training and deployment come apart.
// Each entry turns a controller into one that a port with that mistake would be.
package faults

import (
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Change is one mistake, not yet made. It edits the contract, or the program where no contract can say it, or both.
type Change struct {
	Kind string
	// Description says what a loop with the mistake does.
	Description string
	Edit        func(*pb.Contract)
	Rewire      func(Wiring)
	// Term names the only term that it touches, if there is one.
	Term string
	// IsProbe marks one that has an arbitrary size, and stands for all sizes.
	IsProbe bool
}

// Fault is a controller with mistakes. Kind and Description are those of the last.
type Fault struct {
	Kind, Description string
	// Controller has the mistakes. If InProgram is true, its contract does not say them all.
	Controller *lower.Controller
	InProgram  bool

	rewires []func(Wiring)
}

// With makes one more mistake. It reports false if that gives no valid controller, or leaves the contract as it is.
func (f Fault) With(change Change) (Fault, bool) {
	edited := proto.CloneOf(f.Controller.Contract)
	if change.Edit != nil {
		change.Edit(edited)
	}
	if change.Rewire != nil {
		f.rewires = append(slices.Clip(f.rewires), change.Rewire)
	} else if proto.Equal(edited, f.Controller.Contract) {
		return f, false
	}
	if contract.Validate(edited) != nil {
		return f, false
	}
	controller, findings := lower.Lower(edited, lower.ForLoops)
	if findings != nil {
		return f, false
	}
	f.Rewire(controller)
	return Fault{change.Kind, change.Description, controller, f.rewires != nil, f.rewires}, true
}

// Rewire makes those of the mistakes that no contract can state, in a controller that has just been lowered.
func (f Fault) Rewire(controller *lower.Controller) {
	slots := len(controller.Program.Slots)
	for _, rewire := range f.rewires {
		rewire(Wiring{controller.Program, ir.NewBuilder()})
	}
	if controller.Guarded != nil {
		controller.Guarded.Slots = append(controller.Guarded.Slots, controller.Program.Slots[slots:]...)
	}
}

// Kind is one kind of fault.
type Kind struct {
	ID   string
	list func(*catalogue)
}

// Kinds lists every kind.
var Kinds = []Kind{
	{ID: "joint-order", list: allProbes(jointOrder)},
	{ID: "double-mapping", list: doubleMapping},
	{ID: "quat-order", list: quatOrder},
	{ID: "term-order", list: termOrder},
	{ID: "term-set", list: termSet},
	{ID: "term-scale", list: termScale},
	{ID: "frame", list: frame},
	{ID: "anchor", list: anchor},
	{ID: "rot6d-layout", list: rot6dLayout},
	{ID: "sign", list: sign},
	{ID: "units", list: units},
	{ID: "default-pose", list: defaultPose},
	{ID: "normalization", list: normalization},
	{ID: "clip", list: clip},
	{ID: "action-scale", list: actionScale},
	{ID: "output-semantics", list: outputSemantics},
	{ID: "action-mode", list: actionMode},
	{ID: "last-action", list: lastAction},
	{ID: "filter", list: filter},
	{ID: "gains", list: gains},
	{ID: "history-layout", list: historyLayout},
	{ID: "history-order", list: historyOrder},
	{ID: "history-fill", list: historyFill},
	{ID: "stale-reset", list: staleReset},
	{ID: "recurrent-state", list: recurrentState},
	{ID: "delay", list: allProbes(delay)},
	{ID: "rate", list: allProbes(rate)},
	{ID: "phase", list: phase},
	{ID: "lookahead", list: lookahead},
	{ID: "chunk-weights", list: chunkWeights},
	{ID: "chunk-timing", list: chunkTiming},
	{ID: "camera-order", list: cameraOrder},
	{ID: "pixel-range", list: pixelRange},
	{ID: "channel-order", list: channelOrder},
	{ID: "image-geometry", list: imageGeometry},
	{ID: "precision", list: precision},
	{ID: "metadata-gap", list: allProbes(metadataGap)},
}

// Changes lists the mistakes of this kind that might be made in a controller.
func (k Kind) Changes(controller *lower.Controller) []Change {
	c := &catalogue{Controller: controller, kind: k.ID}
	k.list(c)
	return c.changes
}

// Apply yields the faults of this kind that apply to a controller: those that give a valid controller which computes something else.
func (k Kind) Apply(original *lower.Controller) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		seen := map[string]bool{behaviour(original): true}
		for _, change := range k.Changes(original) {
			if fault, ok := (Fault{Controller: original}).With(change); !ok {
				continue
			} else if key := behaviour(fault.Controller); !seen[key] {
				if seen[key] = true; !yield(fault) {
					return
				}
			}
		}
	}
}

// InPictures reports whether a fault makes other image tensors than a controller does.
func (f Fault) InPictures(original *lower.Controller) bool {
	look := func(c *lower.Controller) string {
		return fmt.Sprint(&ir.Program{Optional: []*ir.Stage{c.Program.Stage(ir.Look)}})
	}
	return look(f.Controller) != look(original)
}

type catalogue struct {
	*lower.Controller
	kind    string
	changes []Change
}

func behaviour(controller *lower.Controller) string {
	return fmt.Sprint(contract.Dt(controller.Contract), controller.Steps, controller.Program)
}

func (c *catalogue) offer(change Change) {
	change.Kind = c.kind
	c.changes = append(c.changes, change)
}

// probes marks what a function offers.
func (c *catalogue) probes(list func()) {
	first := len(c.changes)
	list()
	for i := range c.changes[first:] {
		c.changes[first+i].IsProbe = true
	}
}

func allProbes(list func(*catalogue)) func(*catalogue) {
	return func(c *catalogue) { c.probes(func() { list(c) }) }
}

// inContract offers a fault that a contract can state.
func (c *catalogue) inContract(description string, edit func(*pb.Contract)) {
	c.offer(Change{Description: description, Edit: edit})
}

// inEachTerm offers a fault for each term in turn. known is what lowering found of the term.
func (c *catalogue) inEachTerm(description string, edit func(term *pb.Term, known *lower.Term)) {
	for i, input := range c.Contract.Inputs {
		for j, term := range input.Terms {
			c.offer(Change{Description: term.Name + " " + description, Term: term.Name, Edit: func(edited *pb.Contract) { edit(edited.Inputs[i].Terms[j], c.Inputs[i].Terms[j]) }})
		}
	}
}

// inAllTerms offers one fault that touches every term.
func (c *catalogue) inAllTerms(description string, edit func(*pb.Term)) {
	c.inContract(description, func(edited *pb.Contract) {
		for _, input := range edited.Inputs {
			for _, term := range input.Terms {
				edit(term)
			}
		}
	})
}
