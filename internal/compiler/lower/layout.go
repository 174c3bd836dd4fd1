package lower

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Layout says what each element of an input tensor means.
type Layout struct {
	Name   string
	Shape  []int64
	Terms  []*Term
	Blocks []Block
	// Port is the output of a stage that gives the tensor.
	Port *ir.Port

	node *ir.Node
}

// of completes a layout with the tensor's value.
func (l Layout) of(n *ir.Node) Layout {
	l.Port = &ir.Port{Name: l.Name, DType: n.DType, Shape: n.Shape}
	l.node = n
	return l
}

// Term is a term of the contract, with what its formula turned out to give.
type Term struct {
	*pb.Term
	// Field is the term's path in the source.
	Field string
	// Width is the number of elements in one row of one frame.
	Width int
	// Labels names those elements, if they have names. They are joints if PerJoint is true.
	Labels   []string
	PerJoint bool
	// Rows gives the future step of each row. It is nil for a term that has no steps.
	Rows        []int64
	Unit, Frame string
	// These tell whether the term depends on its joints, its steps and its bodies.
	UsesJoints, UsesSteps, UsesBodies bool

	node *ir.Node
	// fill is the history's fill_value, as one vector. hasFrames tells that node has a row for each frame already.
	fill      *ir.Node
	hasFrames bool
	// input is what generated code calls the tensor that the term is in.
	input string
}

// Block is a run of elements: one row of one frame of one term.
type Block struct {
	*Term
	Offset int
	// Age is how many ticks old the frame is, apart from any delay, and Row an index into the term's Rows.
	Age, Row int
}

// BlockAt returns the block that holds an element.
func (l Layout) BlockAt(index int) Block {
	next := sort.Search(len(l.Blocks), func(i int) bool { return l.Blocks[i].Offset > index })
	return l.Blocks[next-1]
}

// When words a block's place in time, or is "" if its term has only one.
func (b Block) When() string {
	var parts []string
	if b.Rows != nil {
		parts = append(parts, fmt.Sprintf("step %d", b.Rows[b.Row]))
	}
	switch age := b.Age + int(b.Delay); {
	case age == 1:
		parts = append(parts, "1 tick ago")
	case age > 1:
		parts = append(parts, fmt.Sprintf("%d ticks ago", age))
	case b.History != nil:
		parts = append(parts, "now")
	}
	return strings.Join(parts, ", ")
}

// IsZeroOnReset reports whether the term's first frame is sure to be zeros, whatever the signals.
func (t *Term) IsZeroOnReset() bool {
	b := ir.NewBuilder()
	onReset := &ir.Rebuilder{Builder: b, Stage: ir.Observe, Replace: func(n *ir.Node, _ []*ir.Node) *ir.Node {
		if n.Op == ir.Read && n.Slot.Initial != nil {
			return b.Const(n.DType, n.Shape, n.Slot.Initial)
		}
		return nil
	}}
	value, isSplat := onReset.Copy(t.node).Splat()
	return isSplat && value == 0
}

// Label names one element of a row.
func (t *Term) Label(i int) string { return label(t.Labels, i) }

func label(labels []string, i int) string {
	if labels == nil {
		return fmt.Sprintf("element %d", i)
	}
	return labels[i]
}

// Meaning words the term's formula and what is done to its result.
func (t *Term) Meaning() string {
	text := t.Formula
	if f := t.Feedback; f != nil {
		start := contract.FeedbackStartText(f)
		text += fmt.Sprintf(" (%s, age %d, starts as %s)", contract.Word(f.Stage), f.Age, start)
	}
	if t.EmptySlots != nil {
		text += ", with the empty slots " + contract.EmptySlotsText(t.EmptySlots)
	}
	var steps []string
	if len(t.Scale) > 0 {
		steps = append(steps, "times "+perElement(t.Scale, contract.Number))
	}
	if len(t.Clip) > 0 {
		steps = append(steps, "clipped to "+perElement(t.Clip, contract.RangeText))
	}
	if t.Order == pb.Term_CLIP_THEN_SCALE {
		slices.Reverse(steps)
	}
	if t.Normalize != nil {
		steps = slices.Insert(steps, 0, "normalised "+contract.NormalizerText(t.Normalize))
	}
	if t.Denormalize != nil {
		steps = slices.Insert(steps, 0, "denormalised "+contract.NormalizerText(t.Denormalize))
	}
	if t.Delay > 0 {
		start := cmp.Or(contract.Word(t.DelayFill), "its first value")
		steps = append(steps, fmt.Sprintf("with a delay of %d that starts from %s", t.Delay, start))
	}
	return strings.Join(append([]string{text}, steps...), ", ")
}

// Definition words the term as "name = meaning", or as its name alone if that says it all.
func (t *Term) Definition() string {
	if t.Meaning() == t.Name {
		return t.Name
	}
	return t.Name + " = " + t.Meaning()
}

func perElement[T any](items []T, word func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	if len(words) == 1 {
		return words[0]
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// Span is a stretch of an input tensor that belongs to one term.
type Span struct {
	Start, End int
	Text       string
}

// mostListedFrames is the length up to which each frame of an interleaved history is listed.
const mostListedFrames = 5

// Spans summarises a tensor. A term is explained where it first appears.
func (l Layout) Spans() []Span {
	firstAges := map[*Term]int{}
	for _, block := range slices.Backward(l.Blocks) {
		firstAges[block.Term] = block.Age
	}
	isLaterFrame := func(b Block) bool {
		isLong := b.History.GetFrames() > mostListedFrames && b.History.Layout == pb.History_PER_FRAME
		return isLong && b.Age != firstAges[b.Term]
	}
	var spans []Span
	explained := map[*Term]bool{}
	together := func(a, b Block) bool { return a.Term == b.Term || isLaterFrame(a) && isLaterFrame(b) }
	for _, run := range runs(l.Blocks, together) {
		first, last := run[0], run[len(run)-1]
		if isLaterFrame(first) {
			text := fmt.Sprintf("the same terms in %d more frames (%s ... %s)",
				first.History.Frames-1, first.When(), last.When())
			spans = append(spans, Span{first.Offset, last.Offset + last.Width, text})
			continue
		}
		text := first.Name
		if len(run) > 1 {
			text += fmt.Sprintf(" (%d x %d: %s ... %s)", len(run), first.Width, first.When(), last.When())
		} else if first.When() != "" {
			text += " (" + first.When() + ")"
		}
		if !explained[first.Term] {
			text += strings.TrimPrefix(first.Definition(), first.Name)
		}
		if !explained[first.Term] && first.Description != "" {
			text += ": " + first.Description
		}
		explained[first.Term] = true
		spans = append(spans, Span{first.Offset, last.Offset + last.Width, text})
	}
	return spans
}

// DescribeSignal words what a caller must supply.
func (c *Controller) DescribeSignal(signal *pb.Signal) string {
	parts := []string{cmp.Or(signal.Description, "the signal "+signal.Name)}
	if signal.Unit != "" {
		parts = append(parts, "in "+signal.Unit)
	}
	switch {
	case signal.Type == pb.Signal_PER_JOINT:
		parts = append(parts, "in the caller's joint order")
	case signal.Type == pb.Signal_QUATERNION:
		parts = append(parts, "in the caller's quaternion order")
	case signal.Type == pb.Signal_VECTOR:
		parts = append(parts, "in the frame of "+signal.Frame)
	case signal.Names != nil:
		parts = append(parts, "as ("+strings.Join(signal.Names, ", ")+")")
	}
	if c.mount(signal) != nil {
		parts = append(parts, "but on the robot the sensor's own reading, as the controller takes its mount out")
	}
	if signal.Random != pb.Signal_RANDOM_UNSTATED {
		parts = append(parts, "drawn from the "+contract.Word(signal.Random)+" distribution")
	}
	if c.Occasional[signal.Name] {
		parts = append(parts, "needed only on the ticks that read it")
	}
	if signal.PerStep {
		parts = append(parts, fmt.Sprintf("with a row for each of the steps %v", c.Steps))
	} else if signal.PerBody {
		parts = append(parts, "with a row for each body")
	}
	return strings.Join(parts, ", ")
}
