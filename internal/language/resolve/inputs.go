package resolve

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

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
			Normalize:   r.normalizer(source.Get("normalize"), nil),
		}
		if firstStated(source, "supplied_by", "random") != nil {
			input.Terms = []*pb.Term{r.wholeSignal(source, input)}
		}
		for _, term := range source.Get("terms").Items() {
			input.Terms = append(input.Terms, r.term(term, source, actionJoints))
		}
		r.separateBlocks(source.Get("terms").Items(), input.Terms)
		nameRepeats(input.Terms)
		all = append(all, input)
	}
	return all
}

// termPath gives a term's path in the resolved contract. A group or an overlay may have moved it from its own.
func termPath(term, input *node) string {
	at := slices.Index(input.Get("terms").Items(), term)
	if at < 0 {
		return term.Path
	}
	return finding.Item(input.Path+".terms", at)
}

// nameRepeats gives a name of its own to a term that is in a tensor once more, as it was at other times or
// for other joints.
func nameRepeats(terms []*pb.Term) {
	named := map[string]*pb.Term{}
	for _, term := range terms {
		stated := term.Name
		for count := 2; named[term.Name] != nil; count++ {
			if showTheSame(named[term.Name], term) {
				break
			}
			term.Name = fmt.Sprint(stated, "_", count)
		}
		named[term.Name] = term
	}
}

func showTheSame(a, b *pb.Term) bool {
	sameTimes := a.Delay == b.Delay && proto.Equal(a.History, b.History) &&
		a.Feedback.GetAge() == b.Feedback.GetAge() && slices.Equal(a.Steps, b.Steps)
	return sameTimes && slices.Equal(a.Joints, b.Joints)
}

func (r *resolver) term(source, input, actionJoints *node) *pb.Term {
	if !r.isComplete(source, input) {
		return &pb.Term{}
	}
	r.idle(firstStated(source, spec.PlaceKeys...), finding.TermOrder, "a list gives its terms their places")
	expr := r.termFormula(source)
	term := &pb.Term{
		Name:        source.Get("name").String(),
		Description: source.Get("description").String(),
		Formula:     expr.String(),
		Order:       word[pb.Term_Order](source.Get("order")),
		History:     r.history(source, input),
		DelayFill:   r.delayFill(source),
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
		steps.RecordAs(termPath(source, input)+".steps", r.sources)
		term.Steps = integers(steps)
	}
	joints := r.c.PolicyJoints
	own := source.Get("joints")
	if own == nil && term.Feedback != nil {
		own = actionJoints
	}
	term.Joints = r.withoutSlots(own)
	if len(term.Joints) > 0 {
		joints = term.Joints
		field := own.Path
		if own == source.Get("joints") {
			field = termPath(source, input) + ".joints"
		}
		if findings := contract.JointList(joints, contract.Names(r.c.Robot.Joints), field); findings != nil {
			r.List = append(r.List, findings...)
			return term
		}
	}
	term.Scale = numbers(r.perElement(source.Get("scale"), cuetree.Number, finding.TermScale, joints, everyJoint))
	clips := r.perElement(source.Get("clip"), cuetree.List, finding.Clip, joints, someJoints)
	term.Clip = cuetree.Each(clips, func(n *node) *pb.Range { return cmp.Or(interval(n), &pb.Range{}) })
	term.Noise = r.noise(source.Get("noise"), joints)
	term.Normalize = r.normalizer(source.Get("normalize"), joints)
	term.Denormalize = r.normalizer(source.Get("denormalize"), joints)
	// A reward is one number, and has no slots.
	if input != nil {
		r.emptySlots(term, source, own)
	}
	return term
}

// isComplete checks the fields that a term needs, and that an entry for a group does not.
func (r *resolver) isComplete(term, input *node) bool {
	before := len(r.List)
	for _, field := range []string{"name", "formula"} {
		if input != nil && term.Get(field) == nil {
			doc := spec.Definition("#Term")[0].Field(field).Doc
			r.Add(finding.Invalid, term.Path+"."+field, "not stated: write a string").At(term.Position).WithHint(doc)
		}
	}
	return len(r.List) == before
}

// normalizer reads statistics. joints is nil for those of a whole tensor.
func (r *resolver) normalizer(source *node, joints []string) *pb.Normalizer {
	if source == nil {
		return nil
	}
	statistic := func(key string) []float64 {
		stated := source.Get(key)
		if stated.Is(cuetree.Struct) && joints == nil {
			r.refuse(stated, finding.Normalization, "a tensor's elements are not joints").
				WithHint("write a list, or move the statistics to a term")
			return nil
		}
		return numbers(r.perElement(stated, cuetree.Number, finding.Normalization, joints, everyJoint))
	}
	n := &pb.Normalizer{
		Mean: statistic("mean"), Std: statistic("std"), Variance: statistic("variance"),
		Min: statistic("min"), Max: statistic("max"),
		Q01: statistic("q01"), Q99: statistic("q99"),
		Epsilon:   source.Get("epsilon").Float(),
		EpsilonOn: word[pb.Normalizer_EpsilonOn](source.Get("epsilon_on")),
		Clip:      interval(source.Get("clip")),
	}
	if n.Epsilon == 0 {
		r.idle(source.Get("epsilon_on"), finding.Normalization, "there is no epsilon")
	}
	if n.Std != nil && n.EpsilonOn == pb.Normalizer_STD {
		n.EpsilonOn = pb.Normalizer_EPSILON_ON_UNSTATED
	}
	return n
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
		return &node{Children: r.perJoint(r.overList(value, kind, joints), value.Path, kind, joints, cover)}
	}
	return &node{Children: []*node{value}}
}

// overList is byJointName for a term's map. A list under it that cannot be named would be lost, and is refused.
func (r *resolver) overList(value *node, kind finding.Kind, joints []string) *node {
	for layer := value; layer != nil; layer = layer.Base {
		if layer.Is(cuetree.List) && len(layer.Children) != len(joints) {
			r.refuse(value, kind, "a map is for joints, and the base has a list of %d values for %d joints",
				len(layer.Children), len(joints)).WithHint("give the whole list")
			return nil
		}
	}
	return byJointName(value, joints)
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
