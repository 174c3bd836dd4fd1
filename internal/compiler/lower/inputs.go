package lower

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// piece is a vector that becomes part of an input tensor, with the meaning of its elements.
type piece struct {
	node   *ir.Node
	blocks []Block
	// terms are those that the piece is made of. They have the same history.
	terms []*Term
}

// lowerInput gives an input's layout, which is empty after a mistake.
func (l *lowering) lowerInput(input *pb.Input, noisy bool) (layout Layout) {
	terms := make([]*Term, len(input.Terms))
	for i := range terms {
		l.attempt(func() { terms[i] = l.lowerTerm(input, i, noisy) })
	}
	if !slices.Contains(terms, nil) {
		l.attempt(func() { layout = l.assemble(input, terms) })
	}
	return layout
}

// evaluateTerm gives a term's formula, in the term's own setting.
func (s *scope) evaluateTerm(source *pb.Term, field string) (value, *Term) {
	s.over(source.Joints)
	s.feedback = source.Feedback
	if len(source.Steps) > 0 {
		s.steps = source.Steps
	}
	if len(source.Bodies) > 0 {
		s.bodies = source.Bodies
	}
	s.history, s.historyField = source.History, field+".history"
	v := s.withEmptySlots(s.evaluate(source.Formula), source)
	if source.Feedback != nil && !s.usesFeedback {
		fail(finding.LastAction, field+".stage", "has no effect: the formula does not use previous_action")
	}
	term := &Term{Term: source, Field: field, hasFrames: v.rows.ages != nil}
	term.noteUses(s)
	return v, term
}

func (t *Term) describe(v value) {
	t.Width = v.width()
	t.Labels, t.PerJoint = v.labels, v.perJoint
	t.Rows = v.rows.steps
	t.Unit, t.Frame = v.unit, v.frame
}

func (t *Term) noteUses(s *scope) {
	t.UsesJoints, t.UsesSteps, t.UsesBodies = s.usesJoints, s.usesSteps, s.usesBodies
}

func (l *lowering) lowerTerm(input *pb.Input, index int, noisy bool) *Term {
	source := input.Terms[index]
	field := contract.TermField(input, index)
	s := l.newScope(field+".formula", observing)
	v, term := s.evaluateTerm(source, field)
	v = s.asNumbers(v)
	if v.perBody() {
		v = s.bodyAfterBody(v)
	}
	onePerElement(field+".noise", finding.Invalid, len(source.Noise.GetSize()), v)
	onePerElement(field+".scale", finding.TermScale, len(source.Scale), v)
	onePerElement(field+".clip", finding.Clip, len(source.Clip), v)
	n := v.node
	if noisy && source.Noise != nil {
		n = l.withNoise(n, source)
	}
	n = l.scaleAndClip(l.withTermStatistics(n, v, term), source)
	n = ir.Named(l.clip(n, input.Name, input.Clip), source.Name)
	l.keepFinite(l.Program.Observe(), n, "term "+source.Name)
	term.node = n
	term.input = input.Name
	if noisy {
		term.input = "noisy_" + input.Name
	}
	term.describe(v)
	if _, splat := n.Splat(); n.Note == "" && !splat {
		n.Note = term.Definition()
	}
	if !term.hasFrames {
		// The fill is a finished frame, which a scale may have given another unit.
		term.fill = s.fillValue(value{node: n, rows: v.rows, perJoint: v.perJoint})
		term.noteUses(s)
	}
	if source.Delay > 0 && term.hasFrames {
		failWith("write history.newest_age", finding.Delay, field+".delay", "a term that uses frames can have no delay")
	}
	if source.Delay > 0 {
		s.checkSize(n.Shape.Size() * int(source.Delay))
		term.node = l.delayed(term)
	}
	return term
}

func (l *lowering) scaleAndClip(n *ir.Node, term *pb.Term) *ir.Node {
	clipsFirst := term.Order == pb.Term_CLIP_THEN_SCALE
	if clipsFirst {
		n = l.clip(n, term.Name, term.Clip...)
	}
	if len(term.Scale) > 0 {
		n = l.b.Apply(ir.Mul, n, ir.Named(l.b.Floats(term.Scale...), term.Name+"_scale"))
	}
	if !clipsFirst {
		n = l.clip(n, term.Name, term.Clip...)
	}
	return n
}

// delayed gives a term as it was some ticks ago. A trainer often delays a sensor because the real one is late, and
// then the robot must not do so again.
func (l *lowering) delayed(term *Term) *ir.Node {
	fill := term.node
	if term.DelayFill == pb.Term_ZEROS {
		fill = l.zeros(fill.Shape.Size())
	}
	line := l.newDelayLine(term.Name+"_queue", int(term.Delay), fill)
	line.push(term.node)
	late := l.b.Reshape(line.at(ir.Observe, int(term.Delay)), term.node.Shape...)
	deployment := l.Contract.Deployment
	runsOnRobot := len(deployment.Motors) > 0 && l.trainer == nil
	if runsOnRobot && l.readsSensor(term.node) {
		switch deployment.SensorDelays {
		case pb.Deployment_OMITTED:
			late = l.b.Apply(ir.Select, l.onRobot, term.node, late)
		case pb.Deployment_SENSOR_DELAYS_UNSTATED:
			failWith(`write "omitted" if they are, or "added" to have the controller delay them`,
				finding.Delay, "deployment.sensor_delays",
				"not stated: the policy was trained with delayed sensors, so are this robot's that late themselves?")
		}
	}
	return ir.Named(late, term.Name+"_delayed")
}

// readsSensor reports whether a value depends on a signal that is measured or estimated.
func (l *lowering) readsSensor(root *ir.Node) bool {
	return slices.ContainsFunc(ir.Order(root), func(n *ir.Node) bool {
		if n.Op != ir.Input {
			return false
		}
		signal := l.signals[n.Port.Name]
		return signal != nil && signal.Source != pb.Signal_GIVEN
	})
}

func onePerElement(field string, kind finding.Kind, count int, v value) {
	if count > 1 && count != v.width() {
		fail(kind, field, "has %d entries, but the term is %s", count, v)
	}
}

// runs cuts a list wherever two neighbours do not belong together.
func runs[T any](items []T, together func(a, b T) bool) [][]T {
	var out [][]T
	for i, item := range items {
		if i == 0 || !together(items[i-1], item) {
			out = append(out, nil)
		}
		out[len(out)-1] = append(out[len(out)-1], item)
	}
	return out
}

// assemble lays an input's terms out in its tensor: first their future steps, and then their histories.
func (l *lowering) assemble(input *pb.Input, terms []*Term) Layout {
	size := 0
	for _, term := range terms {
		frame := term.Width * max(1, len(term.Rows))
		remembered := frame * (contract.OldestAge(term.History) + 1)
		size += frame * max(1, int(term.History.GetFrames()))
		l.newScope(term.Field, observing).checkSize(max(size, remembered))
	}
	var frames, histories []piece
	for _, run := range runs(terms, func(a, b *Term) bool { return shareSteps(input, a, b) }) {
		frames = append(frames, l.joinSteps(run))
	}
	for _, run := range runs(frames, l.shareHistory) {
		history := l.withHistory(run)
		if history.terms[0].History.GetLayout() == pb.History_PER_TERM {
			history = l.byTerm(history)
		}
		histories = append(histories, history)
	}
	tensor := l.join(histories)
	shape := input.Shape
	if len(shape) == 0 {
		shape = []int64{1, int64(size)}
	} else if contract.Size(shape) != size {
		fail(finding.TermSet, finding.Path("inputs", input.Name)+".shape",
			"the shape %v has %d elements, but the terms give %d", shape, contract.Size(shape), size)
	}
	layout := Layout{Name: input.Name, Shape: shape, Terms: terms, Blocks: tensor.blocks}
	return layout.of(l.typed(input, l.withTensorStatistics(input, tensor)))
}

// shareSteps reports whether two neighbouring terms are laid out step by step.
func shareSteps(input *pb.Input, a, b *Term) bool {
	if len(a.Rows) < 2 || !slices.Equal(a.Rows, b.Rows) {
		return false
	}
	if input.StepLayout == pb.Input_STEP_LAYOUT_UNSTATED {
		field := finding.Path("inputs", input.Name) + ".step_layout"
		failWith("write "+contract.Choices(input.StepLayout), finding.Lookahead, field,
			"not stated: do the steps of %s and %s stay with their term, or the terms with their step?", a.Name, b.Name)
	}
	if input.StepLayout != pb.Input_PER_STEP || b.NewBlock {
		return false
	}
	if !proto.Equal(a.History, b.History) || a.History.GetLayout() == pb.History_PER_TERM {
		fail(finding.HistoryLayout, b.Field+".history",
			`terms that are laid out per step need one history, with the layout "per_frame"`)
	}
	return true
}

// joinSteps lays terms with the same rows out step by step.
func (l *lowering) joinSteps(terms []*Term) piece {
	out := piece{terms: terms}
	nodes := make([]*ir.Node, len(terms))
	for i, term := range terms {
		nodes[i] = term.node
	}
	out.node = l.b.Flatten(l.b.Concat(len(nodes[0].Shape)-1, nodes...))
	offset := 0
	for row := range max(1, len(terms[0].Rows)) {
		for _, term := range terms {
			out.blocks = append(out.blocks, Block{Term: term, Offset: offset, Row: row})
			offset += term.Width
		}
	}
	return out
}

func (l *lowering) join(pieces []piece) piece {
	var out piece
	var nodes []*ir.Node
	offset := 0
	for _, p := range pieces {
		out.blocks = append(out.blocks, shifted(p.blocks, offset)...)
		out.terms = append(out.terms, p.terms...)
		nodes = append(nodes, p.node)
		offset += p.node.Shape.Size()
	}
	out.node = l.b.Concat(0, nodes...)
	return out
}

// shifted copies blocks to a place further on in their tensor.
func shifted(blocks []Block, by int) []Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Offset += by
	}
	return blocks
}

// byTerm rearranges one history of several terms so that each term's frames are together.
func (l *lowering) byTerm(p piece) piece {
	if len(p.terms) == 1 {
		return p
	}
	slices.SortStableFunc(p.blocks, func(a, b Block) int {
		return slices.Index(p.terms, a.Term) - slices.Index(p.terms, b.Term)
	})
	var sources []int
	for i, block := range p.blocks {
		p.blocks[i].Offset = len(sources)
		sources = append(sources, ir.Span(block.Offset, block.Offset+block.Width)...)
	}
	p.node = l.b.Gather(p.node, 0, ir.Named(l.b.Ints(sources...), "by_term"))
	return p
}
