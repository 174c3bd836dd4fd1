package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// signal leaves out what a standard signal has already.
func (w *Writer) signal(signal *pb.Signal) Struct {
	fields := w.plain(signal, "name")
	if slices.Equal(signal.Shape, []int64{int64(len(signal.Names))}) {
		fields = fields.Without("shape")
	}
	if standard := resolve.Standard().Get("signals").Get(signal.Name); standard != nil {
		return beyond(standard, fields)
	}
	// To declare one of these is to replace it whole.
	if standard := resolve.Standard().Get("per_body").Get(signal.Name); standard != nil {
		if len(beyond(standard, fields)) == 0 {
			return nil
		}
	}
	return fields
}

// beyond returns the fields in which a signal differs from a standard one.
func beyond(standard *cuetree.Node, fields Struct) Struct {
	return slices.DeleteFunc(slices.Clone(fields), func(field Field) bool {
		usual := standard.Get(field.Key)
		if field.Key == "frame" && usual.String() == "root" {
			return true // the resolved contract has the root's name there
		}
		return usual != nil && text(field.Value) == text(valueOf(usual))
	})
}

// valueOf converts text, a truth value or a list of those.
func valueOf(node *cuetree.Node) any {
	switch node.Kind {
	case cuetree.Bool:
		return node.Bool
	case cuetree.List:
		return packed(lists.Map(node.Children, valueOf))
	}
	return node.Text
}

// input states once a history that all of its terms share.
func (w *Writer) input(input *pb.Input) Struct {
	fields := w.plain(input, "name", "terms", "clip").With("clip", clip(input.Clip))
	// A batch of one row is the default.
	if len(input.Shape) == 2 && input.Shape[0] == 1 {
		fields = fields.Without("shape")
	}
	differs := func(term *pb.Term) bool { return !proto.Equal(term.History, input.Terms[0].History) }
	if len(input.Terms) > 0 && !slices.ContainsFunc(input.Terms, differs) {
		fields = fields.With("history", w.message(input.Terms[0].History))
		for _, term := range input.Terms {
			w.Put(term, "history", nil)
		}
	}
	return fields.With("terms", lists.Map(input.Terms, func(term *pb.Term) any { return w.message(term) }))
}

func (w *Writer) term(term *pb.Term) (fields Struct) {
	joints, implied := term.Joints, w.contract.PolicyJoints
	if len(joints) == 0 {
		joints = w.contract.PolicyJoints
	}
	if term.Feedback != nil {
		fields = w.plain(term.Feedback)
		implied = contract.Names(w.contract.Action.GetJoints())
	}
	if !slices.Equal(joints, implied) {
		fields = fields.With("joints", joints)
	}
	fields = fields.Join(w.plain(term, "joints", "scale", "clip", "order", "feedback", "noise"))
	if noise := term.Noise; noise != nil {
		fields = fields.With("noise", Of(contract.Word(noise.Distribution), oneOrEach(noise.Size)))
	}
	scale, limit := w.termScale(term), w.termClip(term, joints)
	if scale != nil && limit != nil {
		fields = fields.With("order", contract.Word(term.Order))
	}
	return fields.With("scale", scale).With("clip", limit)
}

func (w *Writer) termScale(term *pb.Term) any {
	if len(term.Scale) > 1 && len(term.Scale) == len(term.Joints) {
		return w.over(ByJoint(term.Joints, term.Scale), term.Joints)
	}
	return oneOrEach(term.Scale)
}

func (w *Writer) termClip(term *pb.Term, joints []string) any {
	switch {
	case len(term.Clip) == 0:
		return nil
	case len(term.Clip) == 1:
		return clip(term.Clip[0])
	case len(term.Clip) == len(joints) && slices.ContainsFunc(term.Clip, isOpen):
		// Only a map can leave an element without a limit.
		return w.over(ByJoint(joints, lists.Map(term.Clip, clip)), joints)
	}
	return lists.Map(term.Clip, pair)
}

func (w *Writer) image(image *pb.Image) Struct {
	fields := w.plain(image, "name", "cameras", "stacked", "width", "height")
	if image.Stacked {
		fields = fields.With("stack", image.Cameras)
	} else {
		fields = fields.With("camera", image.Cameras[0])
	}
	camera := contract.ByName(w.contract.Cameras)[image.Cameras[0]]
	if image.Width != camera.GetWidth() || image.Height != camera.GetHeight() {
		fields = fields.With("size", Of("width", image.Width).With("height", image.Height))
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
