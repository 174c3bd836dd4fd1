package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// parse reads a formula that is known to be valid.
func parse(format string, args ...any) *formula.Expr {
	expr, err := formula.Parse(fmt.Sprintf(format, args...))
	if err != nil {
		return &formula.Expr{Kind: formula.Name} // too long once wrapped, so the fault does not apply
	}
	return expr
}

// inFormulas gives an edit that rewrites the parts of formulas for which replace gives something, but for those of
// the joints' commands.
func inFormulas(replace func(part *formula.Expr) *formula.Expr) func(*pb.Contract) {
	return func(edited *pb.Contract) {
		rewrite := func(text *string) { *text = parse("%s", *text).Rewrite(replace).String() }
		for _, input := range edited.Inputs {
			for _, term := range input.Terms {
				rewrite(&term.Formula)
			}
		}
		for _, value := range slices.Concat(edited.Values, edited.Action.FromRow, edited.Action.Channels) {
			rewrite(&value.Formula)
		}
		for _, state := range edited.State {
			rewrite(&state.Update)
		}
	}
}

// inNames replaces a name, which may have a dot, by a formula.
func (c *catalogue) inNames(description, name, replacement string) {
	c.inContract(description, inFormulas(func(part *formula.Expr) *formula.Expr {
		if (part.Kind == formula.Name || part.Kind == formula.Field) && part.String() == name {
			return parse("%s", replacement)
		}
		return nil
	}))
}

// InCalls gives an edit that replaces each call of a function. In the replacement, $1 stands for its first argument.
func InCalls(function, replacement string) func(*pb.Contract) {
	return inFormulas(func(part *formula.Expr) *formula.Expr {
		if part.Kind != formula.Call || part.Text != function {
			return nil
		}
		var arguments []string
		for i, argument := range part.Args {
			arguments = append(arguments, fmt.Sprint("$", i+1), "("+argument.String()+")")
		}
		return parse("%s", strings.NewReplacer(arguments...).Replace(replacement))
	})
}

func (c *catalogue) inCalls(description, function, replacement string) {
	c.inContract(description, InCalls(function, replacement))
}

// inProgram offers a fault that no contract can state.
func (c *catalogue) inProgram(description string, rewire func(Wiring)) {
	c.offer(Change{Description: description, Rewire: rewire})
}

// inEachSignal offers a fault for each signal of a type, or of any if that is 0, that changes it as it arrives.
func (c *catalogue) inEachSignal(description string, only pb.Signal_Type, change Transform) {
	for _, port := range c.Program.Observe().Inputs {
		if only == 0 || contract.ByName(c.Contract.Signals)[port.Name].Type == only {
			c.inProgram(port.Name+" "+description, OnInputs(ir.Observe, change, port.Name))
		}
	}
}

// Permuted lists the items in a new order, if there is one for each place of it.
func Permuted[T any](items []T, order []int) []T {
	if len(items) != len(order) {
		return items
	}
	return lists.Map(order, func(from int) T { return items[from] })
}

// swapLast is the order in which the last two of some items change places.
func swapLast(count int) []int {
	order := ir.Span(0, count)
	slices.Reverse(order[max(0, count-2):])
	return order
}

// Scale multiplies each element of a term by a factor of its own.
func Scale(term *pb.Term, factors []float64) {
	scaled(term, 1)
	if len(term.Scale) == 1 {
		term.Scale = slices.Repeat(term.Scale, len(factors))
	}
	for i, factor := range factors {
		term.Scale[i] *= factor
	}
	if slices.Min(term.Scale) == slices.Max(term.Scale) {
		term.Scale = term.Scale[:1]
	}
}

// Shift adds to each element of a term, as it is after its scale.
func Shift(term *pb.Term, offsets []float64) {
	before := make([]string, len(offsets))
	for i, offset := range offsets {
		if len(term.Scale) > 0 && offset != 0 {
			offset /= term.Scale[i%len(term.Scale)]
		}
		before[i] = fmt.Sprintf("%.7g", offset)
	}
	term.Formula = parse("(%s) + vec(%s)", term.Formula, strings.Join(before, ", ")).String()
}

// Send has a joint be sent an affine function of one channel of its command.
func Send(joint *pb.Joint, channel string, slope, offset float64) {
	InChannel(joint, channel, fmt.Sprintf("$1 * %.7g + %.7g", slope, offset))
}

// InChannel replaces one channel of a joint's command. In the replacement, $1 stands for what it was.
func InChannel(joint *pb.Joint, channel, replacement string) {
	formula := contract.ChannelFormulas(joint.Command)[slices.Index(contract.Channels, channel)]
	*formula = parse("%s", strings.ReplaceAll(replacement, "$1", "("+*formula+")")).String()
}

// scaled multiplies a term's scale, of which it may have none.
func scaled(term *pb.Term, factor float64) {
	if term.Scale == nil {
		term.Scale, term.Order = []float64{1}, pb.Term_CLIP_THEN_SCALE
	}
	term.Scale = lists.Map(term.Scale, func(scale float64) float64 { return scale * factor })
}

type named interface{ GetName() string }

// inFirstAndLast offers a fault on one joint, for each end of a list of them.
func inFirstAndLast[T named](c *catalogue, description string, joints func(*pb.Contract) []T, edit func(T)) {
	stated := joints(c.Contract)
	if len(stated) == 0 {
		return
	}
	for _, at := range []int{0, len(stated) - 1} {
		c.offer(Change{
			Description: stated[at].GetName() + " " + description,
			IsProbe:     true,
			Edit:        func(edited *pb.Contract) { edit(joints(edited)[at]) },
		})
	}
}

// theOther gives whichever of a and b a choice is not. A choice that is neither stays as it is.
func theOther[Choice comparable](choice, a, b Choice) Choice {
	switch choice {
	case a:
		return b
	case b:
		return a
	}
	return choice
}

func robotJoints(c *pb.Contract) []*pb.Joint        { return c.Robot.Joints }
func drivenJoints(c *pb.Contract) []*pb.DrivenJoint { return c.Action.Joints }
