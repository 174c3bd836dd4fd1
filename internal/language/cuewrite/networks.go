package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// output is empty for one that the action or a recurrent input implies.
func (w *Writer) output(output *pb.Output) Struct {
	action := w.contract.Action
	driven := int64(len(contract.ActionSlots(action)))
	var implied []*pb.Output
	// Among several networks, the action's output is stated, so that each network has one.
	if chunk := action.GetChunk(); chunk != nil && w.contract.Networks == nil {
		implied = []*pb.Output{{Name: action.Output, Shape: []int64{1, chunk.Horizon, driven}}}
	} else if w.contract.Networks == nil {
		implied = []*pb.Output{{Name: action.GetOutput(), Shape: []int64{1, driven}}}
		implied[0].PerJoint = len(action.GetEmptyColumns()) == 0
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

func (w *Writer) recurrent(link *pb.Recurrent) Struct {
	_, from := contract.SplitTensorName(w.contract, link.Output)
	return Of("from", from).Join(w.plain(link, "input", "output"))
}

// tensors spells the sections that each of several networks states for itself.
func (w *Writer) tensors(c *pb.Contract) Struct {
	var recurrent Struct
	for _, link := range c.Recurrent {
		recurrent = recurrent.With(link.Input, w.message(link))
	}
	tensors := &pb.Contract{Inputs: c.Inputs, Images: c.Images, Outputs: c.Outputs}
	return Of("recurrent", recurrent).Join(w.plain(tensors))
}

// networks spells a contract's tensors: on their own or, if it has several networks, inside each.
func (w *Writer) networks(c *pb.Contract) Struct {
	sections := w.tensors(c)
	if len(c.Networks) == 0 {
		return sections
	}
	var networks, switches Struct
	for _, network := range c.Networks {
		fields, _ := w.message(network).(Struct)
		for _, section := range sections {
			tensors, _ := section.Value.(Struct)
			fields = fields.With(section.Key, w.tensorsOf(network.Name, tensors))
		}
		networks = networks.With(network.Name, fields)
	}
	for _, group := range c.Switches {
		switches = switches.With(group.Name, lists.Map(group.Cases, func(c *pb.Case) any { return w.message(c) }))
	}
	return Of("networks", networks).With("switches", switches)
}

// tensorsOf picks one network's fields from a section, and gives them their names in its model.
func (w *Writer) tensorsOf(network string, section Struct) (own Struct) {
	for _, field := range section {
		if owner, tensor := contract.SplitTensorName(w.contract, field.Key); owner == network {
			field.Key = tensor
			own = append(own, field)
		}
	}
	return own
}
