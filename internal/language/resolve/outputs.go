package resolve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// outputs resolves the declared outputs, and adds those that the action and the recurrent state imply.
func (r *resolver) outputs(declared, recurrent, actionOutput *node) {
	for _, source := range declared.Items() {
		output := &pb.Output{
			Name:        source.Key,
			Description: source.Get("description").String(),
			Shape:       integers(source.Get("shape")),
			PerJoint:    source.Get("per_joint").True(),
		}
		if output.PerJoint && output.Shape == nil {
			output.Shape = []int64{1, int64(contract.ActionWidth(r.c.Action))}
		}
		r.c.Outputs = append(r.c.Outputs, output)
	}
	if r.c.Networks != nil {
		r.c.Action.Output = r.fullOutputName(actionOutput)
	}
	for _, tensor := range contract.OutputTensors(r.c, r.c.Action.Output) {
		r.actionOutput(tensor)
	}
	r.recurrent(recurrent)
	slices.SortFunc(r.c.Outputs, func(a, b *pb.Output) int { return cmp.Compare(a.Name, b.Name) })
}

// fullOutputName finds the network or the switch whose output the action is.
func (r *resolver) fullOutputName(source *node) string {
	written := source.String()
	if owner, _ := contract.SplitTensorName(r.c, written); owner != "" {
		return written
	}
	names := contract.OutputsNamed(r.c, written)
	switch len(names) {
	case 0:
		r.refuse(source, finding.UnknownName, "no network states the output %q", written).
			WithHint(fmt.Sprintf("state it under networks.NAME.outputs, or write %q", "NAME/"+written))
		return written
	case 1:
	default:
		r.refuse(source, finding.NetworkChoice, "several networks have the output %q", written).
			WithHint(fmt.Sprintf("write one of %q or, if one runs in place of another, list them under switches",
				names))
	}
	return names[0]
}

// actionOutput completes a tensor that holds the action.
func (r *resolver) actionOutput(name string) {
	action := r.c.Action
	driven := len(action.Joints)
	output := contract.ByName(r.c.Outputs)[name]
	if output == nil && driven == 0 {
		return
	}
	if output == nil {
		output = &pb.Output{Name: name, Shape: []int64{1, int64(contract.ActionWidth(action))}}
		if action.Chunk != nil {
			output.Shape = slices.Insert(output.Shape, 1, action.Chunk.Horizon)
		}
		r.c.Outputs = append(r.c.Outputs, output)
	}
	if contract.Size(output.Shape) == driven && action.Chunk == nil {
		output.PerJoint = true
	}
}

func (r *resolver) recurrent(links *node) {
	feeds := map[string]string{}
	for _, source := range sorted(links) {
		network, _ := contract.SplitTensorName(r.c, source.Key)
		link := &pb.Recurrent{
			Input:  source.Key,
			Output: contract.TensorName(network, source.Get("from").String()),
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
}
