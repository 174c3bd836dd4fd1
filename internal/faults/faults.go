// Package faults is the catalogue of the ways in which training and deployment come apart.
// Each entry turns a controller into one that a port with that mistake would be.
package faults

import (
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Fault is one mistake, made in one controller.
type Fault struct {
	Kind, Description string
	// Controller has the mistake. If InProgram is true, no contract can say it: only its program has changed.
	Controller *lower.Controller
	InProgram  bool
}

// Kind is one kind of fault.
type Kind struct {
	ID   string
	list func(*catalogue)
}

// Kinds lists every kind.
var Kinds = []Kind{
	{ID: "joint-order", list: jointOrder},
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
	{ID: "delay", list: delay},
	{ID: "rate", list: rate},
	{ID: "phase", list: phase},
	{ID: "lookahead", list: lookahead},
	{ID: "chunk-weights", list: chunkWeights},
	{ID: "chunk-timing", list: chunkTiming},
	{ID: "camera-order", list: cameraOrder},
	{ID: "pixel-range", list: pixelRange},
	{ID: "channel-order", list: channelOrder},
	{ID: "image-geometry", list: imageGeometry},
	{ID: "precision", list: precision},
	{ID: "metadata-gap", list: metadataGap},
}

// Apply yields the faults of this kind that apply to a controller: those that give a valid controller which computes something else.
func (k Kind) Apply(original *lower.Controller) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		k.list(&catalogue{Controller: original, kind: k.ID, yield: yield, seen: map[string]bool{behaviour(original): true}})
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
	yield   func(Fault) bool
	seen    map[string]bool
	stopped bool
}

func behaviour(controller *lower.Controller) string {
	return fmt.Sprint(contract.Dt(controller.Contract), controller.Steps, controller.Program)
}

// lowerEdited returns the controller of an edited copy of the contract, or nil if that is not valid.
func (c *catalogue) lowerEdited(edit func(*pb.Contract)) *lower.Controller {
	if c.stopped {
		return nil
	}
	edited := proto.CloneOf(c.Contract)
	if edit(edited); contract.Validate(edited) != nil {
		return nil
	}
	controller, _ := lower.Lower(edited, lower.ForLoops)
	return controller
}

func (c *catalogue) offer(fault Fault) {
	if fault.Controller == nil {
		return
	}
	if key := behaviour(fault.Controller); !c.seen[key] {
		c.seen[key], fault.Kind = true, c.kind
		c.stopped = !c.yield(fault)
	}
}

// inContract offers a fault that a contract can state.
func (c *catalogue) inContract(description string, edit func(*pb.Contract)) {
	c.offer(Fault{Description: description, Controller: c.lowerEdited(edit)})
}

// inEachTerm offers a fault for each term in turn. known is what lowering found of the term.
func (c *catalogue) inEachTerm(description string, edit func(term *pb.Term, known *lower.Term)) {
	for i, input := range c.Contract.Inputs {
		for j, term := range input.Terms {
			c.inContract(term.Name+" "+description, func(edited *pb.Contract) { edit(edited.Inputs[i].Terms[j], c.Inputs[i].Terms[j]) })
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
