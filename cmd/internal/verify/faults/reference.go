package faults

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// leftBehind offers the mistake of aligning the anchor, and not another signal of the reference.
func leftBehind(c *catalogue) {
	for i, signal := range c.Contract.Signals {
		name := signal.Name
		if name == contract.RefAnchorQuat || name == contract.RefAnchorPos || !contract.IsAligned(c.Contract, signal) {
			continue
		}
		description := name + " is not turned with the rest of the reference"
		if contract.IsAlignedWithModel(c.Contract, signal) {
			c.inContract(description, func(edited *pb.Contract) { edited.Signals[i].AlignedAs = pb.Signal_UNCHANGED })
			continue
		}
		c.probes(func() {
			switch signal.Type {
			case pb.Signal_VECTOR:
				c.inNames(description, name, fmt.Sprintf("rotate(about_z(0.3), %s)", name))
			case pb.Signal_QUATERNION:
				c.inNames(description, name, fmt.Sprintf("quat_mul(about_z(0.3), %s)", name))
			}
		})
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
