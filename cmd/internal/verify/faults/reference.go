package faults

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// notTurned ends the description of a fault in which the anchor's pose is aligned, and another signal is not.
const notTurned = " is not turned with the rest of the reference"

func isBesideAnchorPose(c *pb.Contract, signal *pb.Signal) bool {
	isPose := signal.Name == contract.RefAnchorQuat || signal.Name == contract.RefAnchorPos
	return !isPose && contract.IsAligned(c, signal)
}

// leftBehindByModel offers that fault for a reference in the model, whose alignment is part of the program.
func leftBehindByModel(c *catalogue) {
	for i, signal := range c.Contract.Signals {
		if isBesideAnchorPose(c.Contract, signal) && contract.IsAlignedWithModel(c.Contract, signal) {
			c.inContract(signal.Name+notTurned, func(edited *pb.Contract) {
				edited.Signals[i].AlignedAs = pb.Signal_UNCHANGED
			})
		}
	}
}

// leftBehindByPlayer offers it for a vector that arrives aligned, and so is off by an angle that no contract knows.
func leftBehindByPlayer(c *catalogue) {
	for _, signal := range c.Contract.Signals {
		isVector := signal.Type == pb.Signal_VECTOR && isBesideAnchorPose(c.Contract, signal)
		if isVector && !contract.IsAlignedWithModel(c.Contract, signal) {
			c.inNames(signal.Name+notTurned, signal.Name, "rotate(about_z(0.3), "+signal.Name+")")
		}
	}
}

// heldAtSeam offers the mistake of holding a clip that loops. A program is given the clip's rows and not its length,
// so the fault is shown at one moment: the last row lies past the seam, and repeats the one before it.
func heldAtSeam(c *catalogue) {
	if c.Contract.Playback.GetLoop() == nil {
		return
	}
	var fromClip []string
	for _, signal := range c.Contract.Signals {
		if contract.ClipColumns(c.Contract, signal) != nil {
			fromClip = append(fromClip, signal.Name)
		}
	}
	held := func(w Wiring, stage *ir.Stage, rows *ir.Node) *ir.Node {
		last := rows.Shape[0] - 1
		if last == 0 {
			return Delayed(1, Start{})(w, stage, rows)
		}
		return w.b.Pick(rows, 0, append(ir.Span(0, last), last-1)...)
	}
	c.probes(func() {
		c.inProgram("the clip holds its last frame where it should loop", OnInputs(ir.Observe, held, fromClip...))
	})
}

// together joins the lists of one kind.
func together(lists ...func(*catalogue)) func(*catalogue) {
	return func(c *catalogue) {
		for _, list := range lists {
			list(c)
		}
	}
}
