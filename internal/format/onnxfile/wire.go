package onnxfile

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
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

// piece is part of a new encoding: bytes in memory, or else in a file. Edits give pieces, so that they copy no weights.
type piece struct {
	data []byte
	from extent
}

func sizeOf(pieces []piece) (size int64) {
	for _, p := range pieces {
		size += int64(len(p.data)) + p.from.length
	}
	return size
}

func assemble(pieces []piece) ([]byte, error) {
	whole := allocate(sizeOf(pieces))
	rest := whole
	for _, p := range pieces {
		rest = rest[copy(rest, p.data):]
		if err := p.from.readInto(rest); err != nil {
			return nil, err
		}
		rest = rest[p.from.length:]
	}
	return whole, nil
}

func asField(number protowire.Number, content ...piece) []piece {
	header := protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.BytesType), uint64(sizeOf(content)))
	return append([]piece{{data: header}}, content...)
}

// editFields replaces the content of each field that has a length. nil stands for no change, here and from edit.
func editFields(message []byte, edit func(protowire.Number, []byte) ([]piece, error)) ([]piece, error) {
	var out []piece
	copied, end := 0, 0
	for number, field := range fields(message) {
		end += len(field)
		_, wireType, tagLength := protowire.ConsumeTag(field)
		if wireType != protowire.BytesType {
			continue
		}
		content, _ := protowire.ConsumeBytes(field[tagLength:])
		edited, err := edit(number, content)
		if err != nil {
			return nil, err
		}
		if edited != nil {
			out = append(out, piece{data: message[copied : end-len(field)]})
			out = append(out, asField(number, edited...)...)
			copied = end
		}
	}
	if out == nil {
		return nil, nil
	}
	return append(out, piece{data: message[copied:]}), nil
}

// editTensors is editFields for each tensor in a message, however deep it lies.
func editTensors(
	message []byte, kind protoreflect.MessageDescriptor, depth int, edit func([]byte) ([]piece, error),
) ([]piece, error) {
	if kind == tensorType {
		return edit(message)
	}
	return editFields(message, func(number protowire.Number, content []byte) ([]piece, error) {
		known := kind.Fields().ByNumber(number)
		if known == nil || known.Message() == nil || depth == 0 {
			return nil, nil
		}
		return editTensors(content, known.Message(), depth-1, edit)
	})
}

// decode leaves each tensor's raw data where it is in the file, which protobuf would copy.
// The parser sees an index in its place.
func decode(data []byte, discardUnknown bool) (_ *onnxpb.Model, hasExternalData bool, _ error) {
	var raw [][]byte
	pieces, _ := editTensors(data, modelType, maxNesting, func(tensor []byte) ([]piece, error) {
		return editFields(tensor, func(number protowire.Number, content []byte) ([]piece, error) {
			if number != rawDataField {
				return nil, nil
			}
			raw = append(raw, slices.Clip(content))
			return []piece{{data: protowire.AppendVarint(nil, uint64(len(raw)-1))}}, nil
		})
	})
	if pieces != nil {
		data, _ = assemble(pieces) // they are all in memory
	}
	model := &onnxpb.Model{}
	options := proto.UnmarshalOptions{DiscardUnknown: discardUnknown, RecursionLimit: maxNesting}
	if err := options.Unmarshal(data, model); err != nil {
		return nil, false, err
	}
	eachTensor(model.ProtoReflect(), func(tensor *onnxpb.Tensor) {
		hasExternalData = hasExternalData || tensor.GetDataLocation() == external
		if tensor.RawData != nil {
			index, _ := protowire.ConsumeVarint(tensor.RawData)
			tensor.RawData = raw[index]
		}
	})
	return model, hasExternalData, nil
}

func eachTensor(message protoreflect.Message, visit func(*onnxpb.Tensor)) {
	if tensor, isTensor := message.Interface().(*onnxpb.Tensor); isTensor {
		visit(tensor)
		return
	}
	for field, value := range message.Range {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				eachTensor(value.List().Get(i).Message(), visit)
			}
		default:
			eachTensor(value.Message(), visit)
		}
	}
}
