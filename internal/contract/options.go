package contract

import (
	"cmp"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options is what schema/*.proto declares beside a field. schema/options.proto describes each option.
type Options struct {
	Rate     pb.RateRule
	Label    string
	RowTitle string

	Kind   finding.Kind
	Class  pb.Class
	Effect string
}

// OptionsOf reads a field's options. Where it has no row title, its label is one.
func OptionsOf(field protoreflect.FieldDescriptor) Options {
	label := option[string](field, pb.E_Label)
	return Options{
		Rate:     option[pb.RateRule](field, pb.E_Rate),
		Label:    label,
		RowTitle: cmp.Or(option[string](field, pb.E_RowTitle), label),
		Kind:     finding.Kind(option[string](field, pb.E_Kind)),
		Class:    option[pb.Class](field, pb.E_Class),
		Effect:   option[string](field, pb.E_Effect),
	}
}

// RoleOf says whether a field belongs to the policy, to the deployment or to training, or only describes.
func RoleOf(field protoreflect.FieldDescriptor) pb.Role { return option[pb.Role](field, pb.E_Role) }

func option[T any](field protoreflect.FieldDescriptor, extension protoreflect.ExtensionType) T {
	value, _ := proto.GetExtension(field.Options(), extension).(T)
	return value
}

// Fields lists the fields of a message in the order in which they are declared.
func Fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i)
	}
	return fields
}

// Field finds a message's field by its name.
func Field(message proto.Message, name string) protoreflect.FieldDescriptor {
	return message.ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(name))
}

// Values lists the items of a repeated field, or the one value of any other.
func Values(message protoreflect.Message, field protoreflect.FieldDescriptor) []protoreflect.Value {
	value := message.Get(field)
	if !field.IsList() {
		return []protoreflect.Value{value}
	}
	items := make([]protoreflect.Value, value.List().Len())
	for i := range items {
		items[i] = value.List().Get(i)
	}
	return items
}

// EachSetField visits each field that is set in a message or in one inside it, in the order of their declarations.
func EachSetField(message protoreflect.Message, visit func(protoreflect.Message, protoreflect.FieldDescriptor)) {
	for _, field := range Fields(message.Descriptor()) {
		if !message.Has(field) {
			continue
		}
		visit(message, field)
		if field.Message() == nil {
			continue
		}
		for _, value := range Values(message, field) {
			EachSetField(value.Message(), visit)
		}
	}
}

// Messages lists the messages that a resolved contract is made of.
func Messages() (all []protoreflect.MessageDescriptor) {
	files := []protoreflect.FileDescriptor{pb.File_schema_contract_proto}
	for i := range files[0].Imports().Len() {
		files = append(files, files[0].Imports().Get(i))
	}
	for _, file := range files {
		for i := range file.Messages().Len() {
			all = append(all, file.Messages().Get(i))
		}
	}
	return all
}
