package diff

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) reference() {
	d.playback()
	older, newer := d.old.Reference, d.new.Reference
	p := at("reference")
	if (older == nil) != (newer == nil) {
		d.noteFormulas(d.add(finding.Lookahead, Behavior, p, "",
			"the reference %s comes out of the model", comesOrGoes(newer != nil)))
	}
	if older == nil || newer == nil {
		return
	}
	signals := paired(older.Signals, newer.Signals, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		source := at(finding.Path("reference.from_model", b.Name))
		d.formula(source, contract.RefPrefix+b.Name, a.Formula, b.Formula, false)
	})
	if signals.any() {
		d.add(finding.TermSet, Behavior, p.field("from_model"), "", "the reference from the model %s", signals)
	}
	if differs(older, newer, "priming") {
		d.add(finding.Lookahead, Behavior, p.field("priming"), "",
			"the priming run has other inputs: an episode starts from another frame")
	}
	d.fields(older, newer, p, "").except("signals", "priming").rest()
}

func (d *differ) playback() {
	older, newer := cmp.Or(d.old.Playback, &pb.Playback{}), cmp.Or(d.new.Playback, &pb.Playback{})
	d.old.Playback = d.new.Playback
	p := at("playback")
	if older.Align != newer.Align {
		d.add(finding.Anchor, Behavior, p.field("align"), "",
			"the clip is %s aligned to the robot: the robot may follow the motion in another direction",
			comesOrGoes(newer.Align != pb.Reference_NONE))
	}
	if (older.Loop == nil) != (newer.Loop == nil) {
		d.add(finding.Lookahead, Behavior, p.field("loop"), "",
			"the clip %s loops: the policy sees other frames once it looks past the end",
			comesOrGoes(newer.Loop != nil))
	} else if older.Loop != nil {
		d.fields(older.Loop, newer.Loop, p.field("loop"), "").rest()
	}
	if (older.Velocities == nil) != (newer.Velocities == nil) {
		d.add(finding.Filter, Behavior, p.field("velocities"), "",
			"the clip's velocities are %s computed at its own rate: the policy sees other values",
			comesOrGoes(newer.Velocities != nil))
	} else if older.Velocities != nil {
		d.fields(older.Velocities, newer.Velocities, p.field("velocities"), "").rest()
	}
	d.fields(older, newer, p, "").except("align", "loop", "velocities").rest()
}
