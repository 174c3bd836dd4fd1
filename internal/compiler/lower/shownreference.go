package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// ShownReference has the slots in which Observe stores the reference's nearest frame, as the policy sees it.
// A slot is nil unless the policy reads that signal on every tick.
type ShownReference struct {
	// Joints names the elements of JointPos.
	Joints                          []string
	JointPos, AnchorQuat, AnchorPos *ir.Slot
}

func (l *lowering) showReference() {
	if !l.has(WithReferenceShown) {
		return
	}
	shown := &l.ShownReference
	shown.Joints = l.referenceJoints()
	shown.JointPos = l.showSignal(contract.RefJointPos, pb.Signal_PER_JOINT)
	shown.AnchorQuat = l.showSignal(contract.RefAnchorQuat, pb.Signal_QUATERNION)
	shown.AnchorPos = l.showSignal(contract.RefAnchorPos, pb.Signal_VECTOR)
}

func (l *lowering) referenceJoints() []string {
	if frame := l.frames[contract.RefJointPos]; frame != nil {
		return frame.primed.labels
	}
	isUnread := func(joint string) bool { return !l.observed.jointsRead[contract.RefJointPos][joint] }
	return slices.DeleteFunc(contract.Names(l.Contract.Robot.Joints), isUnread)
}

func (l *lowering) showSignal(name string, wanted pb.Signal_Type) *ir.Slot {
	signal := l.signals[name]
	var frame *ir.Node
	switch {
	case signal.GetType() != wanted || l.Occasional[name]:
		return nil
	case l.frames[name] != nil:
		frame = l.alignedWithModel(signal, l.frameAt(ir.Observe, name))
	case l.observed.ports[name] != nil:
		nearest := rows{steps: l.Steps[:min(1, len(l.Steps))]}
		frame = l.observed.read(signal, l.ShownReference.Joints, nearest).node
	default:
		return nil
	}
	slot := &ir.Slot{Name: "shown_" + name, DType: ir.Float32, Shape: ir.Shape{1, frame.Shape.Size()}}
	l.Program.Observe().Write(slot, l.b.Reshape(frame, slot.Shape...))
	return slot
}
