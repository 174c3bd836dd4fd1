package diff

import (
	"cmp"
	"math"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const (
	// float32Share is the share of a number by which float32 hardly tells it from another.
	float32Share = 1e-6
	// modelFileGap is how far the angles in two files of one robot may lie apart, as those print about six digits.
	modelFileGap = 1e-5
)

// roundings takes over each number that the two sides only print differently.
func (d *differ) roundings() {
	paired(d.old.Robot.Bodies, d.new.Robot.Bodies, (*pb.Body).GetName, func(a, b *pb.Body) {
		if differs(a, b, "quat_wxyz") && angleBetween(a.QuatWxyz, b.QuatWxyz) < modelFileGap {
			d.lastDigits(finding.Path("robot.bodies", b.Name), b.Name)
			a.QuatWxyz = b.QuatWxyz
		}
	})
	oldDriven, newDriven := contract.ByName(d.old.Action.Joints), contract.ByName(d.new.Action.Joints)
	paired(d.old.Robot.Joints, d.new.Robot.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		oldLow, oldHigh := contract.Bounds(a.Limits)
		low, high := contract.Bounds(b.Limits)
		// In a narrow range, a small gap is a large share.
		gap := max(math.Abs(low-oldLow), math.Abs(high-oldHigh)) / min(1, oldHigh-oldLow, high-low)
		isRounded := differs(a, b, "limits") && gap < modelFileGap
		if !isRounded {
			return
		}
		d.lastDigits(finding.Path("robot.joints", b.Name), b.Name)
		if d.old.clipsToLimits(oldDriven[a.Name]) && d.new.clipsToLimits(newDriven[b.Name]) {
			oldDriven[a.Name].TargetClip = b.Limits
		}
		a.Limits = b.Limits
	})
	d.roundingsIn(d.old.ProtoReflect(), d.new.ProtoReflect(), "", "")
}

func (d *differ) lastDigits(field, subject string) {
	d.add(finding.Precision, Restamp, at(field), subject, "only the last digits differ, too little to move the robot")
}

// roundingsIn goes through the policy's fields of two messages. owner is the name of the last one that has any.
func (d *differ) roundingsIn(older, newer protoreflect.Message, path, owner string) {
	if named, isNamed := newer.Interface().(contract.Named); isNamed && path != "" {
		owner = named.GetName()
	}
	for _, field := range contract.Fields(older.Descriptor()) {
		if contract.RoleOf(field) != pb.Role_POLICY || !older.Has(field) || !newer.Has(field) {
			continue
		}
		a, b := contract.Values(older, field), contract.Values(newer, field)
		inner := sourcePath(path, field, owner)
		for i := range min(len(a), len(b)) {
			if field.Message() != nil {
				d.roundingsIn(a[i].Message(), b[i].Message(), itemPath(inner, field, b[i].Message(), i), owner)
			} else if field.Kind() == protoreflect.DoubleKind && isRounding(a[i].Float(), b[i].Float()) {
				d.lastDigits(inner, cmp.Or(owner, string(field.Name())))
				setValue(older, field, i, b[i])
			}
		}
	}
}

func isRounding(a, b float64) bool {
	return !contract.SameNumber(a, b) && math.Abs(a-b) <= float32Share*math.Abs(a)
}

func setValue(message protoreflect.Message, field protoreflect.FieldDescriptor, index int, value protoreflect.Value) {
	if field.IsList() {
		message.Mutable(field).List().Set(index, value)
	} else {
		message.Set(field, value)
	}
}

// sourcePath gives the path under which a field's position is filed.
func sourcePath(parent string, field protoreflect.FieldDescriptor, owner string) string {
	name := string(field.Name())
	switch {
	case field.Parent().Name() == "DrivenJoint":
		return finding.Item("action."+name, owner)
	case field.Parent().Name() == "Joint" && field.Kind() == protoreflect.DoubleKind && !field.IsList():
		return finding.Item("actuators."+name, owner)
	}
	return finding.Path(parent, name)
}

// itemPath gives that of a message in a field. A list goes by name, unless its names only describe.
func itemPath(path string, field protoreflect.FieldDescriptor, item protoreflect.Message, index int) string {
	name := item.Descriptor().Fields().ByName("name")
	switch {
	case !field.IsList():
		return path
	case name != nil && contract.RoleOf(name) == pb.Role_POLICY:
		return finding.Path(path, item.Get(name).String())
	}
	return finding.Item(path, index)
}
