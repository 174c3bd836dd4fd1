package onnxfile

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

var (
	modelType  = (*onnxpb.Model)(nil).ProtoReflect().Descriptor()
	tensorType = (*onnxpb.Tensor)(nil).ProtoReflect().Descriptor()
)

// fields yields the number of each field of a message and its bytes, tag included. It leaves damage to the parser.
func fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := message; len(rest) > 0; {
			number, _, length := protowire.ConsumeField(rest)
			if length < 0 || !yield(number, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// editTensors replaces each tensor in a message, however deep it lies. nil stands for no change, here and from edit.
func editTensors(
	message []byte, kind protoreflect.MessageDescriptor, depth int, edit func([]byte) ([]byte, error),
) ([]byte, error) {
	if kind == tensorType {
		return edit(message)
	}
	var out []byte
	copied, end := 0, 0
	for number, field := range fields(message) {
		end += len(field)
		_, wireType, tagLength := protowire.ConsumeTag(field)
		known := kind.Fields().ByNumber(number)
		if known == nil || known.Message() == nil || wireType != protowire.BytesType || depth == 0 {
			continue
		}
		content, _ := protowire.ConsumeBytes(field[tagLength:])
		edited, err := editTensors(content, known.Message(), depth-1, edit)
		if err != nil {
			return nil, err
		}
		if edited != nil {
			out = appendField(append(out, message[copied:end-len(field)]...), number, edited)
			copied = end
		}
	}
	if out == nil {
		return nil, nil
	}
	return append(out, message[copied:]...), nil
}
