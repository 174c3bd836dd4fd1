package dds

import (
	"math/bits"
	"reflect"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/internal/base/native"
)

// Message is a struct with the layout of its C form. Its fields are numbers, bools, arrays, structs, [String] and
// [Sequence]. Its type is final, and has no key.
type Message interface {
	// TypeName is the type's on the wire, such as "sensor_msgs::msg::dds_::Imu_".
	TypeName() string
}

// String is a C string.
type String struct{ start *byte }

// NewString copies a text.
func NewString(text string) String { return String{&append([]byte(text), 0)[0]} }

// View gives the text without a copy. That of a message which was received lasts until the next arrives.
func (s String) View() string { return native.View(s.start) }

// Sequence is a list of numbers, or of [String].
type Sequence[T any] struct {
	capacity, length uint32
	start            *T
	_                bool
}

// NewSequence shares the memory of a slice.
func NewSequence[T any](items []T) Sequence[T] {
	return Sequence[T]{capacity: uint32(len(items)), length: uint32(len(items)), start: unsafe.SliceData(items)}
}

// View gives the items without a copy.
func (s Sequence[T]) View() []T { return unsafe.Slice(s.start, s.length) }

// descriptor is dds_topic_descriptor_t. It has no type information, as that of a later Cyclone crashes Unitree's SDK.
// Peers then match a topic by its type's name.
type descriptor struct {
	size, alignment, flags uint32
	_                      uint32 // the number of keys
	typeName               String
	_                      uintptr // the keys
	instructionCount       uint32
	instructions           *uint32
	meta                   String
	// These are the type information, and whatever later versions add.
	_ [16]uintptr
}

// The parts of Cyclone's instructions for serialising, from dds_opcodes.h.
const (
	opField      = 1 << 24
	opReturn     = 0
	typeShift    = 16
	elementShift = 8

	typeString   = 5
	typeSequence = 7
	typeArray    = 8
	// flagNoOptimize keeps Cyclone from copying a struct whole, padding and all.
	flagNoOptimize = 1
)

func describe[T Message]() *descriptor {
	var message T
	layout := reflect.TypeOf(message)
	program := &instructions{}
	program.add(layout, 0)
	words := append(program.words, opReturn)
	return &descriptor{
		size:             uint32(layout.Size()),
		alignment:        uint32(layout.Align()),
		flags:            flagNoOptimize,
		typeName:         NewString(message.TypeName()),
		instructionCount: program.count + 1,
		instructions:     &words[0],
		meta:             NewString(""),
	}
}

// instructions has one for each field, with nested structs and their arrays flattened.
type instructions struct {
	words []uint32
	count uint32
}

func (p *instructions) emit(kind, element uint32, offset uintptr, more ...uint32) {
	p.words = append(p.words, opField|kind<<typeShift|element<<elementShift, uint32(offset))
	p.words = append(p.words, more...)
	p.count++
}

func (p *instructions) add(layout reflect.Type, offset uintptr) {
	switch {
	case layout == reflect.TypeFor[String]():
		p.emit(typeString, 0, offset)
	case strings.HasPrefix(layout.Name(), "Sequence["):
		start, _ := layout.FieldByName("start")
		p.emit(typeSequence, typeOf(start.Type.Elem()), offset)
	case layout.Kind() == reflect.Struct:
		for field := range layout.Fields() {
			p.add(field.Type, offset+field.Offset)
		}
	case layout.Kind() == reflect.Array && layout.Elem().Kind() == reflect.Struct:
		for i := range layout.Len() {
			p.add(layout.Elem(), offset+uintptr(i)*layout.Elem().Size())
		}
	case layout.Kind() == reflect.Array:
		p.emit(typeArray, typeOf(layout.Elem()), offset, uint32(layout.Len()))
	default:
		p.emit(typeOf(layout), 0, offset)
	}
}

// typeOf takes a String, or a number of 1, 2, 4 or 8 bytes. Those have the codes 1 to 4.
func typeOf(layout reflect.Type) uint32 {
	if layout == reflect.TypeFor[String]() {
		return typeString
	}
	return uint32(bits.Len(uint(layout.Size())))
}
