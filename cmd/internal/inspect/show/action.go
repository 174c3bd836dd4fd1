package show

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// scales tabulates derived scales beside the rule's two common factors, which projects often mix up.
func (s *sheet) scales() {
	joints := contract.ByName(s.c.Robot.Joints)
	derived := groups(s.c.Action.Joints, func(driven *pb.DrivenJoint) []string {
		joint := joints[driven.Name]
		if driven.ScaleRule == "" || joint.GetKp() == 0 || joint.Effort == nil {
			return nil
		}
		full := joint.GetEffort() / joint.GetKp()
		return []string{
			optional(joint.Kp), optional(joint.Effort), optional(driven.Scale), driven.ScaleRule,
			number(full), number(full / 4),
		}
	})
	if derived == nil {
		return
	}
	s.heading("Derived action scale (the last two columns are only for comparison)")
	s.row("joints", "kp", "effort", "scale", "rule", "with factor 1", "with factor 0.25")
	for _, g := range derived {
		s.row(append([]string{s.label(g)}, g.cells...)...)
	}
}

func (s *sheet) action() {
	action := s.c.Action
	s.heading("Action")
	for _, output := range s.c.Outputs {
		s.rowf("output", "%s %v", output.Name, output.Shape)
	}
	if driven := contract.Names(action.Joints); len(driven) > 0 {
		s.mapping(driven)
	}
	for _, g := range groups(s.c.Robot.Joints, commandCells) {
		s.row("command", s.label(g)+": "+strings.Join(g.cells, "; "))
	}
	for _, channel := range action.Channels {
		s.row("channel", channel.Name+" = "+channel.Formula)
	}
}

func commandCells(joint *pb.Joint) []string {
	var cells []string
	for i, formula := range contract.ChannelFormulas(joint.Command) {
		if *formula != "" {
			cells = append(cells, contract.Channels[i]+" = "+*formula)
		}
	}
	return cells
}

func (s *sheet) mapping(driven []string) {
	action := s.c.Action
	tensor := fmt.Sprintf("%s[%d:%d]", action.Output, action.FirstColumn, int(action.FirstColumn)+len(driven))
	if action.Semantics == pb.Action_TARGET {
		s.row("target", tensor+", which is final: no scale or offset is applied again")
	} else {
		s.row("target", offsetWords[action.Offset]+"scale * "+tensor)
	}
	if !slices.Equal(driven, s.c.PolicyJoints) {
		s.row("drives", strings.Join(driven, ", "))
	}
	if action.MeasuredAt != 0 {
		s.row("measured at", contract.Word(action.MeasuredAt))
	}
	if action.InitialTarget != 0 {
		s.row("initial target", contract.Word(action.InitialTarget))
	}
	s.clips("raw clip", (*pb.DrivenJoint).GetClip)
	s.clips("target clip", (*pb.DrivenJoint).GetTargetClip)
	s.actionSettings()
}

func (s *sheet) clips(name string, of func(*pb.DrivenJoint) *pb.Range) {
	clipped := groups(s.c.Action.Joints, func(joint *pb.DrivenJoint) []string {
		if of(joint) == nil {
			return nil
		}
		return []string{contract.RangeText(of(joint))}
	})
	if clipped == nil {
		s.row(name, "off")
	}
	for _, g := range clipped {
		s.row(name, s.label(g)+": "+g.cells[0])
	}
}

func (s *sheet) chunk() {
	chunk := s.c.Action.Chunk
	if chunk == nil {
		return
	}
	seconds := float64(chunk.Horizon) * contract.Float(contract.Dt(s.c))
	s.heading("Chunks of %d rows (%s s)", chunk.Horizon, number(seconds))
	switch {
	case chunk.Mode == pb.Chunk_QUEUE:
		s.rowf("queue", "the network runs every %d ticks", chunk.ReplanTicks)
	case chunk.K == 0:
		s.row("ensemble", "the network runs on every tick, and all predictions weigh alike")
	default:
		s.rowf("ensemble", "the network runs on every tick, and the %s prediction weighs most, with k = %s",
			contract.Word(chunk.Heaviest), number(chunk.K))
	}
}
