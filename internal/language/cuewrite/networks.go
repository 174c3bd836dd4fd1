package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// output is empty for one that the action or a recurrent input implies.
func (w *Writer) output(output *pb.Output) Struct {
	action := w.contract.Action
	driven := int64(len(action.GetJoints()))
	implied := []*pb.Output{{Name: action.GetOutput(), Shape: []int64{1, driven}, PerJoint: true}}
	if chunk := action.GetChunk(); chunk != nil {
		implied = []*pb.Output{{Name: action.Output, Shape: []int64{1, chunk.Horizon, driven}}}
	}
	for _, link := range w.contract.Recurrent {
		implied = append(implied, &pb.Output{Name: link.Output, Shape: link.Shape})
	}
	if slices.ContainsFunc(implied, func(other *pb.Output) bool { return proto.Equal(output, other) }) {
		return nil
	}
	fields := w.plain(output, "name")
	if output.PerJoint && slices.Equal(output.Shape, []int64{1, driven}) {
		return fields.Without("shape")
	}
	return fields
}
