package onnxfile

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// MaxParts limits the fields of a file. Two bytes of one can take a hundred times as much memory once read.
const MaxParts = 1 << 20

// countParts counts a message's fields and those within, until there are too many. It leaves damage to the parser.
func countParts(data []byte, message protoreflect.MessageDescriptor, depth int) (count int) {
	for len(data) > 0 && count <= MaxParts {
		number, kind, tag := protowire.ConsumeTag(data)
		if tag < 0 {
			break
		}
		length := protowire.ConsumeFieldValue(number, kind, data[tag:])
		if length < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(data[tag:])
			if field.Message() != nil && depth > 0 {
				count += countParts(content, field.Message(), depth-1)
			} else if field.Kind() == protoreflect.Int64Kind {
				// A byte of a packed list can become eight.
				count += len(content) / 16
			}
		}
		count++
		data = data[tag+length:]
	}
	return count
}
