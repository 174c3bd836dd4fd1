package state

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// modelFrame says where a model's outputs have the reference, which a trace then lacks under ref.
// The zero value is for a model that has none.
type modelFrame struct {
	// The anchor's orientation is four elements of one tensor.
	anchor string
	start  int
	isXYZW bool
	// joints is a tensor with the action's joints, and places gives each of the robot's in it, or -1.
	joints string
	places []int
}

// These match formulas that only pick values out of an output, which is all that the known exports need.
var (
	plainQuaternion = regexp.MustCompile(`^quat_from\(outputs\.(\w+)(?:\[(\d*):\d*\])?, *(wxyz|xyzw)\)$`)
	plainOutput     = regexp.MustCompile(`^outputs\.(\w+)$`)
)

func findModelFrame(c *pb.Contract) (f modelFrame) {
	formulas := contract.ByName(c.Reference.GetSignals())
	if parts := plainQuaternion.FindStringSubmatch(formulas["anchor_quat"].GetFormula()); parts != nil {
		f.anchor, f.isXYZW = parts[1], parts[3] == "xyzw"
		f.start, _ = strconv.Atoi(parts[2]) // none is 0
	}
	if parts := plainOutput.FindStringSubmatch(formulas[contract.JointPos].GetFormula()); parts != nil {
		f.joints = parts[1]
	}
	slots := contract.ActionSlots(c.Action)
	for _, joint := range c.Robot.Joints {
		f.places = append(f.places, slices.Index(slots, joint.Name))
	}
	return f
}

// read gives nil if the tick lacks the orientation.
func (f modelFrame) read(fields *Fields) *Frame {
	values := fields.Numbers(0, "outputs", f.anchor)
	if len(values)-4 < f.start {
		return nil
	}
	q := spatial.Quaternion(values[f.start:])
	if f.isXYZW {
		q = spatial.FromXYZW(q[:])
	}
	frame := &Frame{AnchorQuat: q[:], Joints: slices.Repeat([]float64{math.NaN()}, len(f.places))}
	joints := fields.Numbers(0, "outputs", f.joints)
	for i, place := range f.places {
		if place >= 0 && place < len(joints) {
			frame.Joints[i] = joints[place]
		}
	}
	return frame
}
