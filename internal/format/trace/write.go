package trace

import (
	"bytes"
	"encoding/json"
)

// Object is a JSON object whose keys keep their order, so that a tick reads in the order that things happened.
type Object []Member

// Member is one key of an object.
type Member struct {
	Key   string
	Value any
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, member := range o {
		pair, err := json.Marshal(map[string]any{member.Key: member.Value})
		if err != nil {
			return nil, err
		}
		members[i] = pair[1 : len(pair)-1]
	}
	return append(append([]byte{'{'}, bytes.Join(members, []byte{','})...), '}'), nil
}

// Encode returns a whole trace.
func Encode(header Header, ticks []Object) ([]byte, error) {
	header.Version = new(float64(Version))
	if header.Joints == nil {
		header.Joints = []string{}
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	err := lines.Encode(header)
	for i := 0; i < len(ticks) && err == nil; i++ {
		err = lines.Encode(ticks[i])
	}
	return text.Bytes(), err
}
