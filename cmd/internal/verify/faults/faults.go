// Package faults is the catalogue of the ways in which training and deployment come apart.
// Each entry turns a controller into the one that a port with that mistake would be.
//
// A Change is one mistake, and a Fault is a controller that has some. A change edits the contract where a contract can
// state it, and otherwise rewires the lowered program with a Transform. A probe is a change of an arbitrary size: test
// vectors must expose it, but explain fits the size to the log instead of trying it.
package faults

import (
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Change is one mistake, not yet made. It edits the contract, or the program where no contract can say it, or both.
type Change struct {
	Kind finding.Kind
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
	Kind        finding.Kind
	Description string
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
	f.Kind, f.Description = change.Kind, change.Description
	f.Controller = controller
	f.InProgram = f.rewires != nil
	return f, true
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
	ID   finding.Kind
	list func(*catalogue)
}

// Kinds lists every kind.
var Kinds = []Kind{
	{ID: finding.JointOrder, list: allProbes(jointOrder)},
	{ID: finding.DoubleMapping, list: doubleMapping},
	{ID: finding.QuatOrder, list: quatOrder},
	{ID: finding.TermOrder, list: termOrder},
	{ID: finding.TermSet, list: termSet},
	{ID: finding.TermScale, list: termScale},
	{ID: finding.Frame, list: together(frame, imuOnTheTrunk, allProbes(leftBehindByPlayer))},
	{ID: finding.Anchor, list: together(anchor, leftBehindByModel)},
	{ID: finding.Rot6dLayout, list: rot6dLayout},
	{ID: finding.Sign, list: sign},
	{ID: finding.Units, list: units},
	{ID: finding.DefaultPose, list: defaultPose},
	{ID: finding.Normalization, list: normalization},
	{ID: finding.Clip, list: clip},
	{ID: finding.ActionScale, list: actionScale},
	{ID: finding.OutputSemantics, list: outputSemantics},
	{ID: finding.ActionMode, list: actionMode},
	{ID: finding.LastAction, list: lastAction},
	{ID: finding.Filter, list: filter},
	{ID: finding.Gains, list: gains},
	{ID: finding.HistoryLayout, list: and(historyLayout, pictureLayout)},
	{ID: finding.HistoryOrder, list: and(historyOrder, pictureOrder)},
	{ID: finding.HistoryFill, list: and(historyFill, pictureFill)},
	{ID: finding.StaleReset, list: staleReset},
	{ID: finding.RecurrentState, list: recurrentState},
	{ID: finding.Delay, list: and(delay, pictureDelay)},
	{ID: finding.Rate, list: allProbes(rate)},
	{ID: finding.Phase, list: phase},
	{ID: finding.Lookahead, list: together(lookahead, heldAtSeam)},
	{ID: finding.NetworkChoice, list: networkChoice},
	{ID: finding.NetworkTiming, list: networkTiming},
	{ID: finding.ChunkWeights, list: chunkWeights},
	{ID: finding.ChunkTiming, list: chunkTiming},
	{ID: finding.CameraOrder, list: cameraOrder},
	{ID: finding.PixelRange, list: pixelRange},
	{ID: finding.ChannelOrder, list: channelOrder},
	{ID: finding.ImageGeometry, list: imageGeometry},
	{ID: finding.Precision, list: precision},
	{ID: finding.MetadataGap, list: allProbes(metadataGap)},
	{ID: finding.HistoryShift, list: historyShift},
	{ID: finding.AngleRange, list: angleRange},
}

// Changes lists the mistakes of this kind that might be made in a controller.
func (k Kind) Changes(controller *lower.Controller) []Change {
	c := &catalogue{Controller: controller, kind: k.ID}
	k.list(c)
	return c.changes
}

// Apply yields the faults of this kind that apply to a controller: those that give a valid controller which computes
// something else.
func (k Kind) Apply(original *lower.Controller) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		seen := map[string]bool{behaviour(original): true}
		for _, change := range k.Changes(original) {
			fault, ok := Fault{Controller: original}.With(change)
			if !ok {
				continue
			}
			key := behaviour(fault.Controller)
			if seen[key] {
				continue
			}
			seen[key] = true
			if !yield(fault) {
				return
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
	kind    finding.Kind
	changes []Change
}

func behaviour(controller *lower.Controller) string {
	stale := lists.Map(controller.Program.Slots, func(slot *ir.Slot) bool { return slot.IsStale })
	return fmt.Sprint(contract.Dt(controller.Contract), controller.Steps, controller.Program, stale)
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
			c.offer(Change{
				Description: term.Name + " " + description,
				Term:        term.Name,
				Edit:        func(edited *pb.Contract) { edit(edited.Inputs[i].Terms[j], c.Inputs[i].Terms[j]) },
			})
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
