package diff

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) outputs() {
	recurrent := paired(d.old.Recurrent, d.new.Recurrent, (*pb.Recurrent).GetInput, d.recurrent)
	if recurrent.any() {
		d.add(finding.RecurrentState, Weights, at("recurrent"), "", "the recurrent state %s", recurrent)
	}
	outputs := paired(d.old.Outputs, d.new.Outputs, (*pb.Output).GetName, d.output)
	// The action's output and those of recurrent state have findings of their own.
	others := func(names []string, s *side) []string {
		return slices.DeleteFunc(names, func(name string) bool {
			return isActionOutput(s.loaded.Contract, name) || recurrent.any() && s.isRecurrent(name)
		})
	}
	outputs.removed = others(outputs.removed, d.old)
	outputs.added = others(outputs.added, d.new)
	if outputs.any() {
		d.add(finding.TermSet, Weights, at("outputs"), "", "the list of the network's outputs %s", outputs)
	}
}

func isActionOutput(c *pb.Contract, tensor string) bool {
	return slices.Contains(contract.OutputTensors(c, c.Action.Output), tensor)
}

func (s *side) isRecurrent(output string) bool {
	return slices.ContainsFunc(s.Recurrent, func(link *pb.Recurrent) bool { return link.Output == output })
}

func (d *differ) recurrent(a, b *pb.Recurrent) {
	p := at(finding.Path("recurrent", b.Input))
	if a.Output != b.Output {
		d.add(finding.RecurrentState, Behavior, p, b.Input,
			"fed from another output, so the network's memory is crossed")
	}
	d.fields(a, b, p, b.Input).except("output").rest()
}

func (d *differ) output(a, b *pb.Output) {
	older, newer := d.old.Action, d.new.Action
	isAction := isActionOutput(d.new.Contract, b.Name)
	rowsChanged := isAction && older.Chunk.GetHorizon() != newer.Chunk.GetHorizon()
	jointsChanged := (isAction || b.PerJoint) && len(older.Joints) != len(newer.Joints)
	if rowsChanged || jointsChanged || d.new.isRecurrent(b.Name) {
		a.Shape = b.Shape
	}
	d.fields(a, b, at(finding.Path("outputs", b.Name)), b.Name).rest()
}
