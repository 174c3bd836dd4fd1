package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Encode gives the contract as compact JSON. The same contract always gives the same bytes.
func Encode(c *pb.Contract) ([]byte, error) {
	loose, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(c)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return compact.Bytes(), err
}

// Decode is the inverse of Encode. It drops fields that it does not know, so the caller must
// compare fingerprints: they differ if a dropped field belonged to the policy or the deployment.
func Decode(data []byte) (*pb.Contract, error) {
	// A few bytes of JSON can take a hundred times as much memory.
	const mostBytes, mostObjects = 16 << 20, 1 << 18
	if len(data) > mostBytes || bytes.Count(data, []byte("{")) > mostObjects {
		return nil, fmt.Errorf("it has over %d MiB or %d parts", mostBytes>>20, mostObjects)
	}
	c := &pb.Contract{}
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, c); err != nil {
		return nil, err
	}
	var err error
	all := func(protoreflect.FieldDescriptor) bool { return true }
	walk(c.ProtoReflect(), "", all, func(path string, field protoreflect.FieldDescriptor, value protoreflect.Value) {
		if !isPossible(field, value) {
			err = fmt.Errorf("%s cannot be %s", path, value)
		}
	})
	return c, err
}

// isPossible is false for a number that is not in its enum, and for one that float32 cannot hold, such as NaN.
func isPossible(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
	switch field.Kind() {
	case protoreflect.EnumKind:
		return field.Enum().Values().ByNumber(value.Enum()) != nil
	case protoreflect.DoubleKind:
		return math.Abs(value.Float()) <= math.MaxFloat32
	}
	return true
}
