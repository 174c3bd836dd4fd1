package diff

import (
	"slices"
	"strings"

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

func (d *differ) images() {
	before := len(d.changes)
	images := paired(d.old.Images, d.new.Images, (*pb.Image).GetName, d.image)
	if images.any() {
		d.add(finding.CameraOrder, Weights, at("images"), "", "the list of image inputs %s", images)
	}
	explained := len(d.changes) > before
	cameras := paired(d.old.Cameras, d.new.Cameras, (*pb.Camera).GetName, d.camera)
	if !explained && cameras.any() {
		d.add(finding.CameraOrder, Callers, at("cameras"), "", "the list of cameras %s", cameras)
	}
}

func (d *differ) image(a, b *pb.Image) {
	p := at(finding.Path("images", b.Name))
	if !slices.Equal(a.Cameras, b.Cameras) {
		d.add(finding.CameraOrder, classBySize(len(a.Cameras) == len(b.Cameras)), p.field("cameras"), b.Name,
			"cameras %s become %s: the old weights look for one view in another",
			strings.Join(a.Cameras, ", "), strings.Join(b.Cameras, ", "))
	}
	if a.Width != b.Width || a.Height != b.Height {
		a.Resize = b.Resize
		d.add(finding.ImageGeometry, Weights, p.field("size"), b.Name,
			"%d by %d pixels become %d by %d: the old network does not take that shape",
			a.Width, a.Height, b.Width, b.Height)
	}
	d.fields(a, b, p, b.Name).except("cameras", "width", "height").rest()
}

func (d *differ) camera(a, b *pb.Camera) {
	p := at(finding.Path("cameras", b.Name))
	if a.Width != b.Width || a.Height != b.Height {
		d.add(finding.ImageGeometry, Behavior, p, b.Name,
			"a camera of %d by %d pixels becomes one of %d by %d: its view or its sharpness is another",
			a.Width, a.Height, b.Width, b.Height)
	}
	d.fields(a, b, p, b.Name).except("width", "height").rest()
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
	joint := func(s *pb.Statistics) string { return d.newName(s.Name) }
	joints := paired(older, newer, joint, func(a, b *pb.Statistics) {
		list.note("the mean of "+b.Name, a.Mean, b.Mean)
		list.note("the deviation of "+b.Name, a.Std, b.Std)
	})
	if list != nil {
		values := lists.Map(list, func(s shift) string { return s.name + " " + s.text() })
		d.add(finding.Normalization, Behavior, p, "", "%s: %s", few(values), effect)
	}
	if d.unexplained(joints) {
		d.add(finding.Normalization, Behavior, p, "", "the list of joints with statistics %s: %s", joints, effect)
	}
}
