package diff

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) chunk() {
	older, newer := d.old.Action.Chunk, d.new.Action.Chunk
	p := at("action.chunk")
	if older == nil || newer == nil {
		if older != newer {
			d.add(finding.ChunkTiming, Weights, p, "",
				"the output is %s a chunk of actions: the old network does not give it", comesOrGoes(newer != nil))
		}
		return
	}
	// A mode brings its own settings.
	if older.Mode != newer.Mode {
		older.ReplanTicks = newer.ReplanTicks
		older.K = newer.K
		older.Heaviest = newer.Heaviest
	} else if (older.K == 0) != (newer.K == 0) {
		older.Heaviest = newer.Heaviest
	}
	if older.ReplanTicks == older.Horizon && newer.ReplanTicks == newer.Horizon {
		older.ReplanTicks = newer.ReplanTicks
	}
	d.fields(older, newer, p, "").rest()
}

func (d *differ) normalization() {
	older, newer := d.old.Normalization, d.new.Normalization
	p := at("normalization")
	if older == nil || newer == nil {
		if older != newer {
			d.add(finding.Normalization, Behavior, p, "",
				"statistics are %s stated: the old weights may expect other values, and give others",
				comesOrGoes(newer != nil))
		}
		return
	}
	d.fields(older, newer, p, "").except("state", "action", "episodes", "validation_episodes").rest()
	d.statistics(p.field("state"), older.State, newer.State, "the old weights read each position as another")
	d.statistics(p.field("action"), older.Action, newer.Action, "the same output gives another target")
	for _, field := range []string{"episodes", "validation_episodes"} {
		if differs(older, newer, field) {
			d.add(finding.Changed, Training, p.field(field), "",
				"the statistics come from another split of the episodes")
		}
	}
}

func (d *differ) statistics(p place, older, newer []*pb.Statistics, effect string) {
	var list shifts
	kindChanges := false
	joints := paired(older, newer, (*pb.Statistics).GetName, func(a, b *pb.Statistics) {
		if (a.Range == nil) != (b.Range == nil) {
			kindChanges = true
			return
		}
		list.note("the mean of "+b.Name, a.Mean, b.Mean)
		list.note("the deviation of "+b.Name, a.Std, b.Std)
		list.note("the low end of "+b.Name, a.Range.GetMin(), b.Range.GetMin())
		list.note("the high end of "+b.Name, a.Range.GetMax(), b.Range.GetMax())
	})
	if kindChanges {
		d.add(finding.Normalization, Behavior, p, "",
			"one side has means and deviations, and the other has ranges: %s", effect)
	}
	if list != nil {
		values := lists.Map(list, func(s shift) string { return s.name + " " + s.text() })
		d.add(finding.Normalization, Behavior, p, "", "%s: %s", few(values), effect)
	}
	if d.unexplained(joints) {
		d.add(finding.Normalization, Behavior, p, "", "the list of joints with statistics %s: %s", joints, effect)
	}
}
