package cuewrite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Writer writes contracts, with what it has been told to add to their messages. The zero value is ready for use.
type Writer struct {
	additions map[proto.Message]*additions
	// contract is the one that is being written.
	contract *pb.Contract
	// added is what its deployment adds to the robot, or nil. contract lacks that.
	added *pb.Robot
	// forOverlay also writes what would go without saying in a file of its own, as the base may say otherwise.
	forOverlay bool
	// asAuthor writes a whole contract as a person would, with the library's definitions and without the defaults.
	// Loading the text must give the same fingerprints.
	asAuthor bool
	// helpers are the values that such a file states once, above the contract.
	helpers Struct
}

// additions are what a file says of one message beyond its fields.
type additions struct {
	values   Struct
	comments map[string]string
	// instead takes the place of the whole message.
	instead any
	// standard is the definition that the message's fields are added to.
	standard string
}

func (w *Writer) addTo(message proto.Message) *additions {
	if w.additions == nil {
		w.additions = map[proto.Message]*additions{}
	}
	if w.additions[message] == nil {
		w.additions[message] = &additions{comments: map[string]string{}}
	}
	return w.additions[message]
}

// Put gives a message a value that it has no room for, such as a hole. path is a key in the message's CUE, or
// several with dots between them. The value takes the place of any that the message has there, and nil removes it.
func (w *Writer) Put(message proto.Message, path string, value any) {
	added := w.addTo(message)
	added.values = append(added.values, Field{Key: path, Value: value})
}

// Comment puts a comment above a key of a message's CUE or, if the key is empty, above a named message itself.
func (w *Writer) Comment(message proto.Message, key, text string) {
	w.addTo(message).comments[key] = text
}

// Replace has a hole written in place of a whole message.
func (w *Writer) Replace(message proto.Message, hole Hole) {
	w.addTo(message).instead = unless(hole, "")
}

// UseStandard has a term written as a definition of the package lockstep.cue/term, such as "JointVel".
func (w *Writer) UseStandard(term *pb.Term, name string) {
	if name != "" {
		w.addTo(term).standard = "term.#" + name
	}
}

// helper has a value written as a field of the file, and gives the reference to it.
func (w *Writer) helper(name string, value any) code {
	at := slices.IndexFunc(w.helpers, func(field Field) bool { return text(field.Value) == text(value) })
	if at >= 0 {
		return code(w.helpers[at].Key)
	}
	key := "_" + name
	for count := 2; w.helpers.get(key) != nil; count++ {
		key = fmt.Sprint("_", name, count)
	}
	w.helpers = w.helpers.With(key, value)
	return code(key)
}

// fields spells a message. One that is not listed here has only plain fields.
func (w *Writer) fields(message proto.Message) Struct {
	switch m := message.(type) {
	case *pb.Robot:
		return w.robot(m)
	case *pb.Joint:
		return w.joint(m)
	case *pb.Body:
		return w.plain(m, "name", "quat_wxyz", "of_deployment").Join(w.rotation(m.QuatWxyz))
	case *pb.Simulator:
		return w.plain(m, "name", "substeps").With("substeps", unless(m.Substeps, 0, 1))
	case *pb.Signal:
		return w.signal(m)
	case *pb.Input:
		return w.input(m)
	case *pb.Term:
		return w.term(m)
	case *pb.History:
		return w.history(m)
	case *pb.Image:
		return w.image(m)
	case *pb.Normalization:
		return w.normalization(m)
	case *pb.Output:
		return w.output(m)
	case *pb.Recurrent:
		return w.recurrent(m)
	case *pb.Reference:
		return Of("from_model", byName(w, m.Signals)).Join(w.plain(m, "signals"))
	case *pb.Action:
		return w.action(m)
	case *pb.Chunk:
		return w.chunk(m)
	case *pb.Training:
		return w.training(m)
	case *pb.Deployment:
		return w.deployment(m)
	case *pb.Unitree:
		return w.unitree(m)
	case *pb.Mount:
		return w.plain(m, "sensor", "quat_wxyz").Join(w.rotation(m.QuatWxyz))
	}
	return w.plain(message, "name")
}

// remainder stands in keyOrder for the keys that are not listed.
const remainder = "..."

// keyOrder is the order that reads best, for the messages where that is not the order of the proto.
var keyOrder = map[protoreflect.Name][]string{
	"Contract": {
		"name", "description", "joints", "time", "actuators", "inputs", remainder, "training", "deployment",
		"action", "robot",
	},
	"Robot":     {"name", "base", "root", "anchor", "quaternion", "motors", remainder, "joints", "bodies"},
	"Signal":    {remainder, "description"},
	"Input":     {"description", "shape", "history", remainder, "terms"},
	"Term":      {"name", "formula", "joints", "params", remainder, "description", "history", "scale", "clip", "order"},
	"History":   {"frames", "stride", remainder},
	"Image":     {"camera", "stack", remainder, "mean", "std", "normalized_by"},
	"Reference": {remainder, "align"},
	"Chunk":     {remainder, "heaviest"},
	"Data":      {"hz", remainder},
	"Action": {
		"output", "semantics", "offset", "scale", "measured_at", "clip", "first_column", "channels", "target_clip",
		"command", "scale_in_network", remainder, "joints", "others",
	},
	"Normalization": {"applied_by", "epsilon", "state", "action", remainder},
}

// message gives a message's value in CUE, or nil for an absent message.
func (w *Writer) message(message proto.Message) any {
	if !message.ProtoReflect().IsValid() {
		return nil
	}
	added := w.additions[message]
	if added != nil && added.instead != nil {
		return added.instead
	}
	switch m := message.(type) {
	case *pb.Fraction:
		return code(contract.Rat(m).RatString())
	case *pb.Range:
		return pair(m)
	case *pb.Envelope:
		return envelope(m)
	case *pb.NamedFormula:
		return m.Formula
	case *pb.Constant:
		return w.constant(m)
	case *pb.Joint, *pb.Body:
		return row(w.finish(message, w.fields(message)))
	}
	return w.onStandard(message, w.finish(message, w.fields(message)))
}

// onStandard adds some fields to a message's standard definition, if it has one.
func (w *Writer) onStandard(message proto.Message, fields Struct) any {
	if added := w.additions[message]; added != nil && added.standard != "" {
		return refined{added.standard, fields}
	}
	return fields
}

// finish applies a message's additions to its fields, and puts them in order.
func (w *Writer) finish(message proto.Message, fields Struct) Struct {
	if added := w.additions[message]; added != nil {
		for _, value := range added.values {
			fields = fields.set(strings.Split(value.Key, "."), value.Value)
		}
		for i, field := range fields {
			fields[i].Comment = added.comments[field.Key]
		}
	}
	order := keyOrder[message.ProtoReflect().Descriptor().Name()]
	rank := func(field Field) int {
		if at := slices.Index(order, field.Key); at >= 0 {
			return at
		}
		return slices.Index(order, remainder)
	}
	slices.SortStableFunc(fields, func(a, b Field) int { return rank(a) - rank(b) })
	return fields
}

// plain spells each field that is set under its name in the proto, but for some that are spelt in another way.
func (w *Writer) plain(message proto.Message, except ...protoreflect.Name) (fields Struct) {
	for _, field := range fieldsOf(message, except) {
		fields = fields.With(string(field.Name()), w.field(message, field))
	}
	return fields
}

func fieldsOf(message proto.Message, except []protoreflect.Name) (fields []protoreflect.FieldDescriptor) {
	all := message.ProtoReflect().Descriptor().Fields()
	for i := range all.Len() {
		if !slices.Contains(except, all.Get(i).Name()) {
			fields = append(fields, all.Get(i))
		}
	}
	return fields
}

// field gives the value of a plain field, or nil if it is not set. A list of named messages becomes a map.
func (w *Writer) field(message proto.Message, field protoreflect.FieldDescriptor) any {
	if !message.ProtoReflect().Has(field) {
		return nil
	}
	value := message.ProtoReflect().Get(field)
	if !field.IsList() {
		return w.single(field, value)
	}
	var items packed
	var named Struct
	for i := range value.List().Len() {
		item := value.List().Get(i)
		if field.Message() != nil && field.Message().Fields().ByName("name") != nil {
			named = named.Join(byName(w, []namedMessage{item.Message().Interface().(namedMessage)}))
		} else {
			items = append(items, w.single(field, item))
		}
	}
	if items == nil {
		return named
	}
	return items
}

func (w *Writer) single(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch field.Kind() {
	case protoreflect.EnumKind:
		return strings.ToLower(string(field.Enum().Values().ByNumber(value.Enum()).Name()))
	case protoreflect.MessageKind:
		return w.message(value.Message().Interface())
	}
	return value.Interface()
}

type namedMessage interface {
	proto.Message
	GetName() string
}

// byName spells a list as a map from the names of its messages.
func byName[T namedMessage](w *Writer, items []T) (fields Struct) {
	for _, item := range items {
		var comment string
		if added := w.additions[item]; added != nil {
			comment = added.comments[""]
		}
		fields = fields.explained(item.GetName(), w.message(item), comment)
	}
	return fields
}

// column spells one value for each joint. A joint whose value is nil is left out.
func column[T proto.Message](w *Writer, joints []T, key string, value func(T) any) Struct {
	values := PerJoint{}
	names := lists.Map(joints, func(joint T) string { return jointName(joint) })
	for i, joint := range joints {
		values[names[i]] = value(joint)
		if added := w.additions[joint]; added != nil && added.values.get(key) != nil {
			values[names[i]] = added.values.get(key)
		}
	}
	return Of(key, w.over(values, names))
}

// plainColumns spells each field of the joints as a column, but for some that are spelt in another way.
func plainColumns[T proto.Message](w *Writer, joints []T, except ...protoreflect.Name) (fields Struct) {
	var zero T
	for _, field := range fieldsOf(zero, except) {
		value := func(joint T) any { return w.field(joint, field) }
		fields = fields.Join(column(w, joints, string(field.Name()), value))
	}
	return fields
}

func jointName(joint proto.Message) string {
	if motor, isMotor := joint.(*pb.Motor); isMotor {
		return motor.Joint
	}
	return joint.(namedMessage).GetName()
}

func (w *Writer) over(values PerJoint, joints []string) any {
	// Otherwise a new order of the joints would look like a change of their values.
	if w.forOverlay {
		joints = slices.Sorted(slices.Values(joints))
	}
	return values.Over(joints, nil)
}

// asMap is for a field that has no short form for one value that all joints share.
func asMap(value any) any {
	if _, isMap := value.(Struct); isMap || value == nil {
		return value
	}
	return Of(otherwise, value)
}

// unless gives nil in place of a value that need not be written.
func unless[T comparable](value T, implied ...T) any {
	if slices.Contains(implied, value) {
		return nil
	}
	return value
}

func orUnknown(value *float64) any {
	if value == nil {
		return "unknown"
	}
	return *value
}

func oneOrEach(values []float64) any {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return values
}

func isOpen(limits *pb.Range) bool { return limits == nil || limits.Min == nil && limits.Max == nil }

// pair writes an open end as a number that no signal reaches, as the schema has no word for one.
func pair(limits *pb.Range) [2]float64 {
	const far = 1e6
	low, high := contract.Bounds(limits)
	if math.IsInf(low, 0) {
		low = -far
	}
	if math.IsInf(high, 0) {
		high = far
	}
	return [2]float64{low, high}
}

// clip is one number for a range from minus that to plus that, and nil for no limit.
func clip(limits *pb.Range) any {
	if isOpen(limits) {
		return nil
	}
	ends := pair(limits)
	if ends[0] == -ends[1] && ends[1] > 0 {
		return ends[1]
	}
	return ends
}
