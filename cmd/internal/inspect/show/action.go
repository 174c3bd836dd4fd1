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
	if len(action.Joints) > 0 {
		s.mapping(contract.ActionSlots(action))
	}
	for _, named := range action.FromRow {
		s.row("from a row", "action."+named.Name+" = "+named.Formula)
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
	s.texts("offset", (*pb.DrivenJoint).GetOffset)
	s.texts("initial target", (*pb.DrivenJoint).GetInitialTarget)
	for _, stage := range contract.FormulaStages {
		formula := func(joint *pb.DrivenJoint) string { return contract.StageFormula(joint, stage) }
		s.texts(contract.Word(stage)+" formula", formula)
	}
	if action.Delay > 0 {
		s.row("delay", plainValue(action.ProtoReflect(), contract.Field(action, "delay")))
		s.texts("delay starts at", (*pb.DrivenJoint).GetDelayInitial)
	}
	s.clips("raw clip", (*pb.DrivenJoint).GetClip)
	s.clips("target clip", (*pb.DrivenJoint).GetTargetClip)
	s.actionSettings()
	s.texts("acceleration limit starts at", (*pb.DrivenJoint).GetAccelLimitInitial)
	s.texts("EMA starts at", (*pb.DrivenJoint).GetEmaInitial)
	if action.LimitByEffort != 0 {
		s.row("limited by effort", "with the readings at "+contract.Word(action.LimitByEffort))
	}
	motors := contract.Motors(s.c)
	publishStart := func(joint *pb.Joint) string { return motors[joint.Name].GetPublishEmaInitial() }
	textRows(s, "publish filter starts at", s.c.Robot.Joints, publishStart)
}

func (s *sheet) texts(title string, of func(*pb.DrivenJoint) string) {
	textRows(s, title, s.c.Action.Joints, of)
}

// textRows gives a row for each text that some joints share.
func textRows[T contract.Named](s *sheet, title string, joints []T, of func(T) string) {
	sharing := groups(joints, func(joint T) []string {
		if of(joint) == "" {
			return nil
		}
		return []string{of(joint)}
	})
	for _, g := range sharing {
		s.row(title, s.label(g)+": "+g.cells[0])
	}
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
	if chunk.FirstRow > 0 {
		s.rowf("first row", "row %d is played on the tick of the observation", chunk.FirstRow)
	}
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
