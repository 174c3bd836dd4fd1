package resolve_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// other gives a value of a field that is not the one that it has.
func other(field protoreflect.FieldDescriptor, value protoreflect.Value) (protoreflect.Value, bool) {
	switch {
	case field.IsList() || field.Kind() == protoreflect.StringKind:
		return value, false
	case field.Kind() == protoreflect.BoolKind:
		return protoreflect.ValueOfBool(!value.Bool()), true
	case field.Kind() == protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(value.Enum()%protoreflect.EnumNumber(field.Enum().Values().Len()-1) + 1), true
	case field.Kind() == protoreflect.Int64Kind:
		return protoreflect.ValueOfInt64(value.Int() + 1), true
	case field.Kind() == protoreflect.DoubleKind:
		return protoreflect.ValueOfFloat64(value.Float() + 0.5), true
	case field.Message().Name() == "Fraction":
		return protoreflect.ValueOfMessage((&pb.Fraction{Numerator: 700, Denominator: 1}).ProtoReflect()), true
	}
	return value, false
}

// nameInFiles gives the last key of a setting's path.
func nameInFiles(deployment *pb.Deployment, field protoreflect.FieldDescriptor) string {
	for _, setting := range contract.DeploymentSettings(deployment) {
		if setting.Field == field.FullName() {
			path, _, _ := strings.Cut(setting.Path, "[")
			return path[strings.LastIndex(path, ".")+1:]
		}
	}
	return string(field.Name())
}

// This finds the fields by their roles, so it also tries any that is added later.
func TestEachSettingThatAFileLeavesOutIsKeptOrRefusedByName(t *testing.T) {
	base := testkit.LoadText(t, testkit.Starter(t, "// deployment", "deployment")).Contract
	file, err := cuetree.Evaluate(testkit.WriteFile(t, "robot.cue",
		`deployment: {motors: ["left_hip", "left_knee", "right_hip", "right_knee"], quaternion: "wxyz"}`))
	testkit.Must(t, err)
	tried := 0
	for _, part := range []func(*pb.Deployment) proto.Message{
		func(d *pb.Deployment) proto.Message { return d },
		func(d *pb.Deployment) proto.Message { return d.Motors[1] },
		func(d *pb.Deployment) proto.Message { return d.Guards },
		func(d *pb.Deployment) proto.Message { return d.Guards.Joints[1] },
	} {
		fields := part(base.Deployment).ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			c, field := proto.CloneOf(base), fields.Get(i)
			message := part(c.Deployment).ProtoReflect()
			value, differs := other(field, message.Get(field))
			// The file states these two.
			if !differs || contract.RoleOf(field) != pb.Role_DEPLOYMENT || field.Name() == "quaternion" || field.Name() == "gap" {
				continue
			}
			message.Set(field, value)
			tried++
			name := nameInFiles(c.Deployment, field)
			findings := resolve.Deployment(c, nil, file.Get("deployment"), finding.Sources{})
			kept := findings == nil && part(c.Deployment).ProtoReflect().Get(field).Equal(value)
			if !kept && !strings.Contains(findings.Error(), name) {
				t.Errorf("%s is neither kept nor refused by name: %v", field.FullName(), findings)
			}
		}
	}
	if tried < 14 {
		t.Errorf("only %d fields were tried", tried)
	}
}
