package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) outputs(declared, recurrent *node) {
	driven := int64(len(r.c.Action.Joints))
	for _, source := range declared.Items() {
		output := &pb.Output{
			Name:        source.Key,
			Description: source.Get("description").String(),
			Shape:       integers(source.Get("shape")),
			PerJoint:    source.Get("per_joint").True(),
		}
		if output.PerJoint && output.Shape == nil {
			output.Shape = []int64{1, driven}
		}
		r.c.Outputs = append(r.c.Outputs, output)
	}
	if declared.Get(r.c.Action.Output) == nil && driven > 0 {
		shape := []int64{1, driven}
		if chunk := r.c.Action.Chunk; chunk != nil {
			shape = slices.Insert(shape, 1, chunk.Horizon)
		}
		r.c.Outputs = append(r.c.Outputs, &pb.Output{Name: r.c.Action.Output, Shape: shape})
	}
	output := contract.ByName(r.c.Outputs)[r.c.Action.Output]
	if output != nil && contract.Size(output.Shape) == int(driven) && r.c.Action.Chunk == nil {
		output.PerJoint = true
	}
	feeds := map[string]string{}
	for _, source := range sorted(recurrent) {
		link := &pb.Recurrent{
			Input:  source.Key,
			Output: source.Get("from").String(),
			Shape:  integers(source.Get("shape")),
		}
		if other, taken := feeds[link.Output]; taken {
			r.refuse(source.Get("from"), finding.RecurrentState, "%q feeds %q already", link.Output, other)
		} else if contract.ByName(r.c.Outputs)[link.Output] == nil {
			r.c.Outputs = append(r.c.Outputs, &pb.Output{Name: link.Output, Shape: link.Shape})
			source.RecordAs(finding.Path("outputs", link.Output), r.sources)
		}
		feeds[link.Output] = link.Input
		r.c.Recurrent = append(r.c.Recurrent, link)
	}
	slices.SortFunc(r.c.Outputs, func(a, b *pb.Output) int { return cmp.Compare(a.Name, b.Name) })
}
