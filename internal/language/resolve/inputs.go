package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) inputs(inputs, actionJoints *node) (all []*pb.Input) {
	for _, source := range sorted(inputs) {
		input := &pb.Input{
			Name:        source.Key,
			Description: source.Get("description").String(),
			Shape:       integers(source.Get("shape")),
			StepLayout:  word[pb.Input_StepLayout](source.Get("step_layout")),
			Clip:        interval(source.Get("clip")),
			Dtype:       word[pb.DType](source.Get("dtype")),
		}
		if firstStated(source, "supplied_by", "random") != nil {
			input.Terms = []*pb.Term{r.wholeSignal(source, input)}
		}
		for _, term := range source.Get("terms").Items() {
			input.Terms = append(input.Terms, r.term(term, source, actionJoints))
		}
		all = append(all, input)
	}
	return all
}

func (r *resolver) term(source, input, actionJoints *node) *pb.Term {
	expr := r.termFormula(source)
	term := &pb.Term{
		Name:        source.Get("name").String(),
		Description: source.Get("description").String(),
		Formula:     expr.String(),
		Order:       word[pb.Term_Order](source.Get("order")),
		History:     r.history(source, input),
		Feedback:    r.feedback(source),
		Delay:       source.Get("delay").Int(),
		Bodies:      names(source.Get("bodies")),
	}
	for _, key := range []string{"joints", "bodies", "steps", "scale", "clip"} {
		if list := source.Get(key); list.Is(cuetree.List) && len(list.Children) == 0 {
			r.refuse(list, finding.Invalid, "the list is empty")
		}
	}
	if steps := cmp.Or(source.Get("steps"), input.Get("steps")); steps != nil {
		steps.RecordAs(source.Path+".steps", r.sources)
		term.Steps = integers(steps)
	}
	joints := r.c.PolicyJoints
	own := source.Get("joints")
	if own == nil && term.Feedback != nil {
		own = actionJoints
	}
	term.Joints = names(own)
	if term.Joints != nil {
		joints = term.Joints
		if findings := contract.JointList(joints, contract.Names(r.c.Robot.Joints), own.Path); findings != nil {
			r.List = append(r.List, findings...)
			return term
		}
	}
	term.Scale = numbers(r.perElement(source.Get("scale"), cuetree.Number, finding.TermScale, joints, everyJoint))
	clips := r.perElement(source.Get("clip"), cuetree.List, finding.Clip, joints, someJoints)
	term.Clip = cuetree.Each(clips, func(n *node) *pb.Range { return cmp.Or(interval(n), &pb.Range{}) })
	term.Noise = r.noise(source.Get("noise"), joints)
	return term
}

func (r *resolver) noise(source *node, joints []string) *pb.Noise {
	if source == nil {
		return nil
	}
	if len(source.Children) != 1 {
		r.refuse(source, finding.Invalid, "give either uniform or normal")
		return nil
	}
	size := source.Children[0]
	return &pb.Noise{
		Distribution: contract.FromWord[pb.Noise_Distribution](size.Key),
		Size:         numbers(r.perElement(size, cuetree.Number, finding.Invalid, joints, everyJoint)),
	}
}

// perElement lists a term's scales or clips: one for all, or one each. item is the kind of a list's entries.
func (r *resolver) perElement(value *node, item cuetree.Kind, kind finding.Kind,
	joints []string, cover coverage) *node {
	isOther := func(n *node) bool { return !n.Is(item) }
	switch {
	case value == nil, value.Is(cuetree.List) && !slices.ContainsFunc(value.Children, isOther):
		return value
	case value.Is(cuetree.Struct):
		return &node{Children: r.perJoint(value, value.Path, kind, joints, cover)}
	}
	return &node{Children: []*node{value}}
}

func (r *resolver) termFormula(source *node) *formula.Expr {
	before := len(r.List)
	expr := r.formula(source.Get("formula"))
	params := map[string]*formula.Expr{}
	for _, param := range source.Get("params").Items() {
		if len(r.List) == before && !expr.Mentions(param.Key) {
			r.idle(param, finding.UnknownName, "the formula "+expr.String()+" does not use it")
		}
		params[param.Key] = r.formula(param)
	}
	return expr.Substitute(func(name string) *formula.Expr { return params[name] })
}

func (r *resolver) history(term, input *node) *pb.History {
	source := spec.Definition("#History").Overlay(input.Get("history"), term.Get("history"))
	if source == nil {
		return nil
	}
	source.RecordAs(term.Path+".history", r.sources)
	if source.Get("frames") == nil {
		r.Add(finding.Invalid, term.Path+".history.frames",
			"not stated: how many frames does the network see, this tick's included?")
	}
	if source.Get("frames").Int() <= 1 {
		return nil
	}
	return &pb.History{
		Frames: source.Get("frames").Int(),
		Stride: cmp.Or(source.Get("stride").Int(), 1),
		Layout: word[pb.History_Layout](source.Get("layout")),
		Order:  word[pb.History_Order](source.Get("order")),
		Fill:   word[pb.History_Fill](source.Get("fill")),
	}
}
