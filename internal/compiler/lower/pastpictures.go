package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Frames of pictures are too large to be moved on every tick, as those of a delay line are. So Look keeps them itself,
// and only those that some run of the network will see. A second Look on one tick replaces the first one's frame, so
// a tick that has failed may still be repeated.

// Pictures has the slots by which a program keeps track of its cameras.
type Pictures struct {
	// Due tells, before a tick, that Look must run on it.
	Due *ir.Slot
	// Given tells that Look has run on this tick. Act and WarmUp check and clear it.
	Given *ir.Slot
	// Tick counts the ticks since the reset. These two are all that Look reads of the other stages' state.
	Tick *ir.Slot
	// WarmsUp tells that Look must run before each WarmUp too.
	WarmsUp bool
}

// IsFlag reports whether a slot only tells of the caller's pictures, so that no tensor depends on it.
func (p *Pictures) IsFlag(slot *ir.Slot) bool { return p != nil && (slot == p.Due || slot == p.Given) }

// PicturesDue is the slot that tells whether the coming tick needs pictures, or nil.
func (c *Controller) PicturesDue() *ir.Slot {
	if c.Pictures == nil {
		return nil
	}
	return c.Pictures.Due
}

// Exposures says on which ticks a tensor takes pictures.
func (c *Controller) Exposures(image *pb.Image) contract.Exposures {
	// A late chunk's network may start on any tick.
	if c.LateChunks {
		return contract.ExposuresEvery(1, image)
	}
	return contract.ExposuresOf(c.Contract, image)
}

// NeedsCamera reports whether a tick, which counts from the reset, may need a camera's picture.
func (c *Controller) NeedsCamera(camera string, tick int64) bool {
	takes := func(image *pb.Image) bool { return c.Exposures(image).On(tick) }
	return slices.ContainsFunc(contract.ImagesOf(c.Contract, camera), takes)
}

// trackPictures has a tick refuse to end without its pictures, where those are not simply the pictures of each run.
func (l *lowering) trackPictures(look *ir.Stage) {
	b, images, act := l.b, l.Contract.Images, l.Program.Act()
	if !l.hasSeveralNetworks() && !slices.ContainsFunc(images, contract.HasPast) {
		return
	}
	flag := func(name string, initial float64) *ir.Slot {
		return &ir.Slot{Name: name, DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{initial}}
	}
	now := l.tick(ir.Act)
	l.Pictures = &Pictures{Due: flag("pictures_due", 1), Given: flag("pictures_given", 0), Tick: l.tickSlot}
	look.Write(l.Pictures.Given, b.Truth(true))
	act.Write(l.Pictures.Due, l.takesPicture(ir.Hinted(b.Apply(ir.Add, now, b.Ints(1)), "next_tick"), images...))
	var checks []ir.Check
	for _, image := range images {
		needed := l.takesPicture(now, image)
		if due := l.networkOf(image.Name).due; due != nil && !contract.HasPast(image) && !l.LateChunks {
			needed = due
		}
		checks = append(checks, l.pictureCheck(ir.Act, image, needed))
	}
	// A missing picture is the cause of whatever else is wrong with the network's outputs.
	act.Checks = append(checks, act.Checks...)
	act.Write(l.Pictures.Given, b.Truth(false))
	l.warmUpPictures()
}

func (l *lowering) pictureCheck(stage ir.StageID, image *pb.Image, needed *ir.Node) ir.Check {
	holds := l.unless(needed, l.b.Read(stage, l.Pictures.Given), words.Snake(image.Name))
	return ir.Check{Holds: holds, Subject: "camera " + image.Cameras[0], Problem: ir.NoPicture}
}

func (l *lowering) warmUpPictures() {
	for _, image := range l.Contract.Images {
		if image.History.GetFill() != pb.History_BEFORE_RESET {
			continue
		}
		stage := l.warmUp(l.Exposures(image).Oldest)
		if !l.Pictures.WarmsUp {
			stage.Checks = append(stage.Checks, l.pictureCheck(ir.WarmUp, image, l.b.Truth(true)))
			l.writeBeforeEpisode(l.Pictures.Given, l.b.Truth(false))
		}
		l.Pictures.WarmsUp = true
	}
}

// takesPicture holds on the ticks on which one of some tensors takes a picture. It is a constant if that is all.
func (l *lowering) takesPicture(tick *ir.Node, images ...*pb.Image) *ir.Node {
	b := l.b
	takes := ir.Hinted(b.Apply(ir.Equal, tick, b.Ints(0)), "is_reset_tick")
	for _, image := range images {
		planned := l.isLead(tick, l.Exposures(image))
		if planned.Op == ir.Const {
			return planned
		}
		takes = ir.Hinted(b.Apply(ir.Or, takes, planned), "takes_picture")
	}
	return takes
}

// isLead holds on the ticks whose pictures are seen, but for a reset tick that only fills the frames.
func (l *lowering) isLead(tick *ir.Node, e contract.Exposures) (holds *ir.Node) {
	b := l.b
	if len(e.Leads) == e.Interval {
		return b.Truth(true)
	}
	phase := ir.Hinted(b.Apply(ir.Mod, tick, b.Ints(e.Interval)), "ticks_since_run")
	for _, lead := range e.Leads {
		isThis := ir.Hinted(b.Apply(ir.Equal, phase, b.Ints((e.Interval-lead)%e.Interval)), "is_seen")
		if holds != nil {
			isThis = ir.Hinted(b.Apply(ir.Or, holds, isThis), "is_seen")
		}
		holds = isThis
	}
	return holds
}

// pastPictures keeps a tensor's newest frame, and gives the tensor for the network's next run.
func (l *lowering) pastPictures(look *ir.Stage, image *pb.Image, newest *ir.Node) *ir.Node {
	b, e := l.b, l.Exposures(image)
	name := words.Snake(image.Name)
	depth, width := e.Kept(), newest.Shape.Size()
	slot := &ir.Slot{Name: name + "_frames", DType: ir.Float32, Shape: ir.Shape{depth, width}, Lasts: true}
	kept := b.Read(ir.Look, slot)
	newest = ir.Hinted(b.Reshape(newest, 1, width), name+"_newest")
	fill := ir.Hinted(b.Broadcast(b.Floats(0), newest.Shape), name+"_fill")
	if image.History.GetFill() != pb.History_ZEROS {
		fill = newest
	}
	// filled gives some of the frames, or the fill on the reset tick. The warm-up's frames need none.
	filled := func(frames *ir.Node) *ir.Node {
		if image.History.GetFill() == pb.History_BEFORE_RESET {
			return frames
		}
		return b.Apply(ir.Select, l.before(ir.Look, 1), b.Broadcast(fill, frames.Shape), frames)
	}
	taken := newest
	if depth > 1 {
		repeats := b.Read(ir.Look, l.Pictures.Given)
		withoutNewest := b.Pick(kept, 0, ir.Span(0, depth-1)...)
		withoutOldest := b.Pick(kept, 0, ir.Span(1, depth)...)
		older := b.Apply(ir.Select, repeats, withoutNewest, withoutOldest)
		taken = b.Concat(0, ir.Hinted(filled(ir.Hinted(older, name+"_older")), name+"_older_filled"), newest)
	}
	idle := kept
	if e.Leads[0] != 0 {
		idle = ir.Hinted(filled(kept), name+"_held")
	}
	window := b.Apply(ir.Select, l.isLead(l.tick(ir.Look), e), ir.Hinted(taken, name+"_taken"), idle)
	look.Write(slot, ir.Named(window, name+"_window"))

	places := len(image.Cameras)
	var rows []int
	for _, view := range contract.Views(image) {
		rows = append(rows, (depth-1-e.Since(view.Age))*places+view.Place)
	}
	views := b.Reshape(window, depth*places, width/places)
	return b.Flatten(ir.Hinted(b.Pick(views, 0, rows...), name+"_views"))
}
