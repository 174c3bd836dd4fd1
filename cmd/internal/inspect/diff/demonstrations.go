package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) chunk() {
	const otherMix = "each target is another mix of the same predictions"
	older, newer, p := d.old.Action.Chunk, d.new.Action.Chunk, at("action.chunk")
	if older == nil || newer == nil {
		if older != newer {
			d.add(finding.ChunkTiming, Weights, p, "", "the output is %s a chunk of actions: the old network does not give it", comesOrGoes(newer != nil))
		}
		return
	}
	if older.Mode != newer.Mode {
		older.ReplanTicks, older.K, older.Heaviest = newer.ReplanTicks, newer.K, newer.Heaviest
	} else if (older.K == 0) != (newer.K == 0) {
		older.Heaviest = newer.Heaviest
	}
	if older.ReplanTicks == older.Horizon && newer.ReplanTicks == newer.Horizon {
		older.ReplanTicks = newer.ReplanTicks
	}
	d.apply(older, newer, p, "", Behavior, "",
		rule{"horizon", finding.ChunkTiming, Weights, "the old network gives another number of rows"},
		rule{"mode", finding.ChunkWeights, "", "chunks are blended on one side, and played in turn on the other"},
		rule{"replan_ticks", finding.ChunkTiming, "", "the robot acts on an observation for another time"},
		rule{"k", finding.ChunkWeights, "", otherMix}, rule{"heaviest", finding.ChunkWeights, "", otherMix})
}

func comesOrGoes(comes bool) string { return map[bool]string{true: "now", false: "no longer"}[comes] }

func (d *differ) images() {
	const otherValues, otherShape = "the network sees other values for the same scene", "the old network does not take that shape"
	before := len(d.changes)
	removed, added := paired(d.old.Images, d.new.Images, (*pb.Image).GetName, func(a, b *pb.Image) {
		p := at(finding.Path("images", b.Name))
		if !slices.Equal(a.Cameras, b.Cameras) {
			d.add(finding.CameraOrder, map[bool]string{true: Behavior, false: Weights}[len(a.Cameras) == len(b.Cameras)], p.field("cameras"), b.Name,
				"cameras %s become %s: the old weights look for one view in another", strings.Join(a.Cameras, ", "), strings.Join(b.Cameras, ", "))
		}
		if a.Width != b.Width || a.Height != b.Height {
			a.Resize = b.Resize
			d.add(finding.ImageGeometry, Weights, p.field("size"), b.Name, "%d by %d pixels become %d by %d: %s", a.Width, a.Height, b.Width, b.Height, otherShape)
		}
		d.apply(a, b, p, b.Name, Behavior, "cameras width height",
			rule{"stacked", finding.CameraOrder, Weights, otherShape}, rule{"layout", finding.ChannelOrder, Weights, otherShape},
			rule{"colors", finding.ChannelOrder, "", "red and blue trade places"}, rule{"range", finding.PixelRange, "", otherValues}, rule{"resize", finding.ImageGeometry, "", otherValues},
			rule{"mean", finding.Normalization, "", otherValues}, rule{"std", finding.Normalization, "", otherValues},
			rule{"normalized_by", finding.Normalization, "", "with the old network, pictures are normalised twice or never"})
	})
	if removed != nil || added != nil {
		d.add(finding.CameraOrder, Weights, at("images"), "", "the list of image inputs %s", comings(removed, added))
	}
	explained := len(d.changes) > before
	removed, added = paired(d.old.Cameras, d.new.Cameras, (*pb.Camera).GetName, func(a, b *pb.Camera) {
		p := at(finding.Path("cameras", b.Name))
		if a.Width != b.Width || a.Height != b.Height {
			d.add(finding.ImageGeometry, Behavior, p, b.Name, "a camera of %d by %d pixels becomes one of %d by %d: its view or its sharpness is another", a.Width, a.Height, b.Width, b.Height)
		}
		d.apply(a, b, p, b.Name, Behavior, "width height", rule{"colors", finding.ChannelOrder, "", "the same bytes have red and blue traded"})
	})
	if !explained && (removed != nil || added != nil) {
		d.add(finding.CameraOrder, Callers, at("cameras"), "", "the list of cameras %s", comings(removed, added))
	}
}

func (d *differ) normalization() {
	older, newer, p := d.old.Normalization, d.new.Normalization, at("normalization")
	if older == nil || newer == nil {
		if older != newer {
			d.add(finding.Normalization, Behavior, p, "", "statistics are %s stated: the old weights may expect other values, and give others", comesOrGoes(newer != nil))
		}
		return
	}
	d.apply(older, newer, p, "", Behavior, "state action episodes validation_episodes",
		rule{"applied_by", finding.Normalization, "", "with the old network, values are normalised twice or never"},
		rule{"epsilon", finding.Normalization, "", "a joint that hardly moved reads otherwise"})
	d.statistics(p.field("state"), older.State, newer.State, "the old weights read each position as another")
	d.statistics(p.field("action"), older.Action, newer.Action, "the same output gives another target")
	for _, field := range []string{"episodes", "validation_episodes"} {
		if differs(older, newer, field) {
			d.add(finding.Changed, Training, p.field(field), "", "the statistics come from another split of the episodes")
		}
	}
}

func (d *differ) statistics(p place, older, newer []*pb.Statistics, effect string) {
	var list shifts
	removed, added := paired(older, newer, func(s *pb.Statistics) string { return d.newName(s.Name) }, func(a, b *pb.Statistics) {
		list.note("the mean of "+b.Name, a.Mean, b.Mean)
		list.note("the deviation of "+b.Name, a.Std, b.Std)
	})
	if list != nil {
		d.add(finding.Normalization, Behavior, p, "", "%s: %s", few(lists.Map(list, func(s shift) string { return fmt.Sprint(s.name, " ", fromTo(s.old, s.new)) })), effect)
	}
	if d.unexplained(removed, added) {
		d.add(finding.Normalization, Behavior, p, "", "the list of joints with statistics %s: %s", comings(removed, added), effect)
	}
}
