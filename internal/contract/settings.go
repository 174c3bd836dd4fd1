package contract

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// SettingID names one value of a deployment.
type SettingID struct {
	Field protoreflect.FullName
	// Owner is the joint, sensor or channel that the value is of, if any.
	Owner string
}

// DeploymentSetting is one value of a deployment.
type DeploymentSetting struct {
	SettingID
	// Path is where a file states it, such as deployment.sign[knee].
	Path string
	// Value is empty if the field is optional and absent.
	Value string
}

// DeploymentSettings lists each field of a deployment that has the deployment's role, whether it is set or not.
// It reads the roles, so a new field is listed without a change here. The bus goes with the motors, and is left out.
func DeploymentSettings(deployment *pb.Deployment) []DeploymentSetting {
	return settingsOf(deployment.ProtoReflect(), "deployment", "")
}

// settingsOf lists those of one message. The first field of a list's item is its owner's name.
func settingsOf(message protoreflect.Message, section, owner string) (settings []DeploymentSetting) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if RoleOf(field) != pb.Role_DEPLOYMENT || owner != "" && i == 0 || field.Name() == "bus" {
			continue
		}
		value := message.Get(field)
		switch {
		case !holdsSettings(field):
			id := SettingID{Field: field.FullName(), Owner: owner}
			path := settingPath(field, section, owner)
			settings = append(settings, DeploymentSetting{id, path, settingText(message, field)})
		case field.IsList():
			for _, entry := range Values(message, field) {
				item := entry.Message()
				name := item.Get(item.Descriptor().Fields().Get(0)).String()
				settings = append(settings, settingsOf(item, section, name)...)
			}
		case message.Has(field):
			settings = append(settings, settingsOf(value.Message(), section+"."+string(field.Name()), owner)...)
		}
	}
	return settings
}

// holdsSettings is false for a number or a word, and for a message that all roles share, such as Fraction.
func holdsSettings(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && RoleOf(field.Message().Fields().Get(0)) != pb.Role_POLICY
}

// settingPath gives the field the name that it has in the message, unless the schema is known to have another.
func settingPath(field protoreflect.FieldDescriptor, section, owner string) string {
	switch string(field.Parent().Name() + "." + field.Name()) {
	case "GuardedJoint.stop":
		return finding.Item("deployment.stop.mode", owner)
	case "GuardedJoint.kd":
		return finding.Item("deployment.stop.kd", owner)
	case "StoppedChannel.stop":
		return finding.Path("deployment.stop.channels", owner)
	case "Motor.gap":
		return finding.Item("deployment.motors", owner)
	case "Motor.start_kp", "Motor.start_kd":
		return finding.Item("deployment.start."+strings.TrimPrefix(string(field.Name()), "start_"), owner)
	case "Deployment.start_seconds":
		return "deployment.start.seconds"
	case "Guards.drivers_limit_torque":
		return "deployment.guards.torque_limit"
	case "Mount.body", "Mount.quat_wxyz":
		return finding.Path("deployment.mounts", owner)
	}
	path := section + "." + string(field.Name())
	if owner != "" {
		return finding.Item(path, owner)
	}
	return path
}

func settingText(message protoreflect.Message, field protoreflect.FieldDescriptor) string {
	if field.HasPresence() && !message.Has(field) {
		return ""
	}
	value := message.Get(field)
	if !field.IsList() {
		return valueText(field, value)
	}
	var items []string
	for _, item := range Values(message, field) {
		items = append(items, valueText(field, item))
	}
	return fmt.Sprint(items)
}

func valueText(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch field.Kind() {
	case protoreflect.DoubleKind:
		return fmt.Sprintf("%.12g", value.Float()+0)
	case protoreflect.BoolKind:
		if value.Bool() {
			return "set"
		}
		return "not set"
	case protoreflect.EnumKind:
		return EnumWord(field.Enum(), value.Enum())
	case protoreflect.MessageKind:
		return Digest(value.Message().Interface())
	default:
		return value.String()
	}
}
