package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// input states once a history that its terms share.
func (w *Writer) input(input *pb.Input) Struct {
	fields := w.plain(input, "name", "terms", "clip").With("clip", clip(input.Clip))
	// A batch of one row is the default.
	if len(input.Shape) == 2 && input.Shape[0] == 1 {
		fields = fields.Without("shape")
	}
	if shared := w.sharedHistory(input.Terms); shared != nil {
		fields = fields.With("history", w.message(shared))
		for _, term := range input.Terms {
			w.Put(term, "history", nil)
			if term.History == nil {
				w.Put(term, "history", Of("frames", 1))
			}
		}
	} else if w.asAuthor {
		w.nameRepeatedHistories(input.Terms)
	}
	return fields.With("terms", lists.Map(input.Terms, func(term *pb.Term) any { return w.message(term) }))
}

func (w *Writer) nameRepeatedHistories(terms []*pb.Term) {
	uses := map[string]int{}
	for _, term := range terms {
		uses[contract.Digest(term.History)]++
	}
	for _, term := range terms {
		if term.History != nil && uses[contract.Digest(term.History)] > 1 {
			w.Put(term, "history", w.helper("history", w.message(term.History)))
		}
	}
}

// sharedHistory is that of all the terms. For an author, it may also be that of most, if the others have none.
func (w *Writer) sharedHistory(terms []*pb.Term) *pb.History {
	having := slices.DeleteFunc(slices.Clone(terms), func(term *pb.Term) bool { return term.History == nil })
	differs := func(term *pb.Term) bool { return !proto.Equal(term.History, having[0].History) }
	isCommon := len(having) == len(terms) || w.asAuthor && len(having) > 1 && 2*len(having) >= len(terms)
	if len(having) == 0 || !isCommon || slices.ContainsFunc(having, differs) {
		return nil
	}
	return having[0].History
}

func (w *Writer) term(term *pb.Term) (fields Struct) {
	joints := term.Joints
	if len(joints) == 0 {
		joints = w.contract.PolicyJoints
	}
	if term.Feedback != nil {
		fields = w.feedback(term.Feedback)
	}
	fields = fields.Join(w.termJoints(term)).
		Join(w.plain(term, "joints", "empty_slots", "scale", "clip", "order", "feedback", "noise"))
	if noise := term.Noise; noise != nil {
		fields = fields.With("noise", Of(contract.Word(noise.Distribution), oneOrEach(noise.Size)))
	}
	if term.Delay > 0 && term.History != nil && term.History.Fill != pb.History_FIRST_FRAME && term.DelayFill == 0 {
		fields = fields.With("delay_fill", "first_frame")
	}
	scale, limit := w.termScale(term), w.termClip(term, joints)
	if scale != nil && limit != nil {
		fields = fields.With("order", contract.Word(term.Order))
	}
	return fields.With("scale", scale).With("clip", limit)
}

func (w *Writer) history(history *pb.History) Struct {
	switch {
	case len(history.Ages) > 0:
		ages := lists.Map(contract.Ages(history), func(age int) any { return int64(age) })
		return Of("ages", packed(ages)).Join(w.plain(history, "ages", "frames", "order"))
	case history.Frames == 1:
		return w.plain(history, "layout", "order")
	}
	return w.plain(history, "stride").With("stride", unless(history.Stride, 0, 1))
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
