package cuewrite

import (
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *Writer) action(action *pb.Action) Struct {
	scaleKey := "scale"
	if action.Semantics == pb.Action_TARGET {
		scaleKey = "scale_in_network"
	}
	joints := action.Joints
	fields := slices.Concat(
		w.plain(action, "joints"),
		column(w, joints, scaleKey, w.actionScale),
		column(w, joints, "clip", func(joint *pb.DrivenJoint) any { return clip(joint.Clip) }),
		column(w, joints, "target_clip", func(joint *pb.DrivenJoint) any { return clip(joint.TargetClip) }),
		plainColumns(w, joints, "name", "scale", "scale_rule", "clip", "target_clip"),
	)
	driven := contract.Names(joints)
	if w.forOverlay || !slices.Equal(driven, w.contract.PolicyJoints) {
		fields = fields.With("joints", driven)
	}
	return fields.Join(w.commands(driven))
}

func (w *Writer) actionScale(joint *pb.DrivenJoint) any {
	switch {
	case joint.ScaleRule != "" && !w.forOverlay:
		return joint.ScaleRule
	case joint.Scale != nil:
		return *joint.Scale
	}
	return nil
}

// commands spells the targets of the joints that the action does not drive, and the formulas that differ from those
// of a joint's mode.
func (w *Writer) commands(driven []string) Struct {
	joints := w.contract.Robot.Joints
	isDriven := func(joint *pb.Joint) bool { return slices.Contains(driven, joint.Name) }
	var command Struct
	for _, channel := range contract.Channels {
		command = command.Join(column(w, joints, channel, func(joint *pb.Joint) any {
			own, mode := channelFormula(joint, channel), contract.Word(joint.Mode)
			isUsual := own == usualFormula(mode, channel)
			isUnderOthers := channel == mode && !isDriven(joint)
			if (isUsual || isUnderOthers) && !w.forOverlay {
				return nil
			}
			return formulaValue(own)
		}))
	}
	others := column(w, slices.DeleteFunc(slices.Clone(joints), isDriven), "others", func(joint *pb.Joint) any {
		return formulaValue(channelFormula(joint, contract.Word(joint.Mode)))
	})
	return Of("command", command).Join(others)
}

func channelFormula(joint *pb.Joint, channel string) string {
	if joint.Command == nil {
		return ""
	}
	return *contract.ChannelFormulas(joint.Command)[slices.Index(contract.Channels, channel)]
}

func usualFormula(mode, channel string) string {
	usual := resolve.Standard().Get("modes").Get(mode).Get(channel)
	if usual.Number != nil {
		return usual.Number.RatString()
	}
	return usual.Text
}

var decimal = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// formulaValue writes a formula that is only a number without quotes. It is nil for no formula.
func formulaValue(formula string) any {
	if decimal.MatchString(formula) {
		return code(formula)
	}
	return unless(formula, "")
}

// chunk writes an ensemble's k even if it is 0, as it has no default.
func (w *Writer) chunk(chunk *pb.Chunk) Struct {
	fields := w.plain(chunk, "k")
	if chunk.Mode == pb.Chunk_ENSEMBLE {
		fields = fields.With("k", chunk.K)
	}
	return fields
}

func (w *Writer) normalization(n *pb.Normalization) Struct {
	return w.plain(n, "state", "action").
		With("state", statistics(n.State, w.contract.PolicyJoints)).
		With("action", statistics(n.Action, contract.Names(w.contract.Action.GetJoints())))
}

// statistics are lists in the order of some joints. Entries without names keep their order.
func statistics(all []*pb.Statistics, joints []string) Struct {
	if len(all) == 0 {
		return nil
	}
	position := contract.Positions(joints)
	byPosition := func(a, b *pb.Statistics) int { return position[a.Name] - position[b.Name] }
	all = slices.SortedStableFunc(slices.Values(all), byPosition)
	return Of("mean", lists.Map(all, (*pb.Statistics).GetMean)).With("std", lists.Map(all, (*pb.Statistics).GetStd))
}
