package lower

import (
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
)

const (
	// largestStepBits bounds what a clock adds in a tick, in its units.
	largestStepBits = 40
	// largestCountBits is where a clock that is never wrapped stops, well before its integer would overflow.
	largestCountBits = 61
	// mostCounterParts bounds the search of an update, in which named values may double at each level.
	mostCounterParts = 256
)

// counter keeps a state that adds to itself as a whole number of some unit, so that no sum is rounded.
// The unit divides all of the update's constants: for (phase + dt / 0.8) % 1 at 50 Hz it is 1/40.
type counter struct {
	*scope
	name string
	unit *big.Rat
	bits int
	next addend

	// steps has the constants that are added, and the weights of the signals. marks has all other constants.
	steps, marks []*big.Rat
	addsItself   bool
	hasSignal    bool
	wraps        bool
	parts        int
}

// addend is a part of an update. It is built once the unit is known.
type addend struct {
	build func(s *scope, old *ir.Node) *ir.Node
	// gain is how many times the old count is in it.
	gain int
}

// newCounter returns nil, and the state stays float32, unless it is a clock. Otherwise it also gives the first count.
func (s *scope) newCounter(name string, update *formula.Expr, initial value) (*counter, *ir.Node) {
	if initial.kind != numbers || len(initial.node.Shape) > 1 || initial.width() > widestClock {
		return nil, nil
	}
	c := &counter{scope: s, name: name}
	c.next = c.plan(update, one, false)
	if !c.addsItself || c.next.gain > 1 || c.next.gain < -1 || c.parts > mostCounterParts {
		return nil, nil
	}
	var first addend
	if initial.node.Op == ir.Const {
		first = c.fixed(initial, one, false)
	} else {
		c.hasSignal = true
		first.build = func(*scope, *ir.Node) *ir.Node { return c.counted(initial.node, one) }
	}
	// Any other sum of a signal is an integrator, for which float32 has the better range.
	if c.hasSignal && !c.wraps && !s.isReadInTurns(name) || !c.chooseUnit() {
		return nil, nil
	}
	return c, first.build(s, nil)
}

func (c *counter) chooseUnit() bool {
	c.steps = slices.DeleteFunc(c.steps, func(step *big.Rat) bool { return step.Sign() == 0 })
	if len(c.steps) == 0 {
		return false
	}
	slices.SortFunc(c.steps, (*big.Rat).Cmp)
	if c.hasSignal {
		// A signal keeps all of its digits, whether it is a frequency or the step of one tick.
		c.unit = c.steps[0]
		for c.unit.Cmp(times(c.dt, big.NewRat(8, 1))) > 0 {
			c.unit = times(c.unit, big.NewRat(1, 2))
		}
		// The unit is as fine as leaves a day's count exact, as the constants are rounded to it.
		const secondsInADay, rateBits = 86400, 2
		dayBits := nearestWhole(over(big.NewRat(secondsInADay, 1), c.dt)).BitLen()
		c.unit = times(c.unit, powerOfTwo(-max(floatBits, exactBits-rateBits-dayBits)))
	} else {
		c.unit, _ = commonUnit(c.steps[0], slices.Concat(c.steps, c.marks))
	}
	stepBits := c.units(c.steps[len(c.steps)-1]).BitLen()
	c.bits = min(tickBits+stepBits, largestCountBits)
	for _, mark := range c.marks {
		if c.units(mark).BitLen() > exactBits {
			return false
		}
		c.bits = max(c.bits, c.units(mark).BitLen())
	}
	return stepBits <= largestStepBits
}

func (c *counter) units(size *big.Rat) *big.Int { return nearestWhole(over(size, c.unit)) }

// counted gives a signal, times a weight, in units.
func (c *counter) counted(signal *ir.Node, weight *big.Rat) *ir.Node {
	return c.toCount(c.weighted(signal, over(weight, c.unit)), exactBits)
}

// advance gives the next count.
func (c *counter) advance(s *scope, old *ir.Node) *ir.Node {
	next := c.next.build(s, old)
	if c.bits == largestCountBits {
		const largest = 1 << largestCountBits
		next = c.b.Apply(ir.Min, c.b.Apply(ir.Max, next, c.b.Ints(-largest)), c.b.Ints(largest))
	}
	return c.b.Broadcast(next, old.Shape)
}

// read gives a count as the number that it stands for, with the tags of another value.
func (c *counter) read(count *ir.Node, tags value) value {
	tags.node = c.weighted(count, c.unit)
	tags.sums = c.countSums(count, c.unit, c.bits)
	return tags
}

// plan gives the addend for a part of the update, times a weight above 0. added tells that it is an operand of a sum.
func (c *counter) plan(e *formula.Expr, weight *big.Rat, added bool) addend {
	c.parts++
	switch {
	case c.parts > mostCounterParts:
		return addend{}
	case c.isFixed(e):
		return c.fixed(c.asNumbers(c.compile(e)), weight, added)
	case e.Kind == formula.Name && c.values[e.Text] != nil:
		return c.plan(c.expanded(e), weight, added)
	case e.Kind == formula.Name && e.Text == c.name && weight.Cmp(one) == 0:
		c.addsItself = true
		return addend{func(_ *scope, old *ir.Node) *ir.Node { return old }, 1}
	case c.isCondition(e):
		return c.choice(e, c.fixed(c.exactly(one), weight, added), c.zero())
	case e.Kind == formula.Unary:
		return c.joined(ir.Sub, c.zero(), c.plan(e.Args[0], weight, added))
	case e.Kind != formula.Binary && e.Kind != formula.Call:
		return c.signal(e, weight, added)
	}
	operand := func(i int) addend { return c.plan(e.Args[i], weight, added) }
	switch arguments := len(e.Args); {
	case e.Text == "+":
		return c.joined(ir.Add, c.plan(e.Args[0], weight, true), c.plan(e.Args[1], weight, true))
	case e.Text == "-":
		return c.joined(ir.Sub, c.plan(e.Args[0], weight, true), c.plan(e.Args[1], weight, true))
	case e.Text == "*" || e.Text == "/":
		return c.product(e, weight, added)
	case e.Text == "%" && c.isPeriod(e.Args[1]):
		return c.wrapped(operand(0), times(weight, c.scalar(e.Args[1])))
	case e.Text == "floor" && arguments == 1:
		whole := operand(0)
		return c.joined(ir.Sub, whole, addend{c.wrapped(whole, weight).build, 0})
	case e.Text == "wrap" && arguments == 1:
		return c.wrappedAngle(operand(0), weight)
	case e.Text == "atan2" && arguments == 2 && c.sharedAngle(e) != nil:
		return c.wrappedAngle(c.plan(c.sharedAngle(e), weight, added), weight)
	case e.Text == "select" && arguments == 3:
		return c.choice(e.Args[0], operand(1), operand(2))
	case e.Text == "min" && arguments == 2:
		return c.joined(ir.Min, operand(0), operand(1))
	case e.Text == "max" && arguments == 2:
		return c.joined(ir.Max, operand(0), operand(1))
	case e.Text == "clip" && arguments == 3:
		return c.joined(ir.Min, c.joined(ir.Max, operand(0), operand(1)), operand(2))
	}
	return c.signal(e, weight, added)
}

func (c *counter) zero() addend {
	return addend{build: func(*scope, *ir.Node) *ir.Node { return c.b.Ints(0) }}
}

func (c *counter) fixed(v value, weight *big.Rat, added bool) addend {
	if v.width() > widestClock {
		c.parts += mostCounterParts
		return addend{}
	}
	sizes := make([]*big.Rat, v.width())
	for i := range sizes {
		sizes[i] = times(c.sumAt(v, i).constant, weight)
		c.note(sizes[i], added)
	}
	return addend{build: func(*scope, *ir.Node) *ir.Node {
		counts := make([]int, len(sizes))
		for i, size := range sizes {
			counts[i] = int(c.units(size).Int64())
		}
		return c.b.Ints(counts...)
	}}
}

func (c *counter) note(size *big.Rat, added bool) {
	if added {
		c.steps = append(c.steps, abs(size))
	} else {
		c.marks = append(c.marks, size)
	}
}

// signal is for any part that is not followed further. It is computed in float32.
func (c *counter) signal(e *formula.Expr, weight *big.Rat, added bool) addend {
	c.hasSignal = true
	c.note(weight, added)
	return addend{build: func(s *scope, _ *ir.Node) *ir.Node {
		return c.counted(s.asNumbers(s.compile(e)).node, weight)
	}}
}

func (c *counter) joined(op ir.Op, x, y addend) addend {
	gain := max(x.gain, y.gain)
	switch op {
	case ir.Add:
		gain = x.gain + y.gain
	case ir.Sub:
		gain = x.gain - y.gain
	}
	return addend{func(s *scope, old *ir.Node) *ir.Node {
		return c.b.Apply(op, x.build(s, old), y.build(s, old))
	}, gain}
}

func (c *counter) choice(condition *formula.Expr, x, y addend) addend {
	return addend{func(s *scope, old *ir.Node) *ir.Node {
		return c.b.Apply(ir.Select, s.asTruths(s.compile(condition)).node, x.build(s, old), y.build(s, old))
	}, max(x.gain, y.gain)}
}

func (c *counter) wrapped(x addend, period *big.Rat) addend {
	c.wraps = true
	c.marks = slices.Insert(c.marks, 0, period)
	return addend{func(s *scope, old *ir.Node) *ir.Node {
		return c.b.Apply(ir.Mod, x.build(s, old), c.b.Ints(max(1, int(c.units(period).Int64()))))
	}, x.gain}
}

// wrappedAngle runs from -pi up to pi.
func (c *counter) wrappedAngle(x addend, weight *big.Rat) addend {
	half := c.fixed(c.exactly(times(fullTurn, big.NewRat(1, 2))), weight, false)
	return c.joined(ir.Sub, c.wrapped(c.joined(ir.Add, x, half), times(weight, fullTurn)), half)
}

// sharedAngle gives the x of atan2(sin(x), cos(x)), or nil.
func (c *counter) sharedAngle(e *formula.Expr) *formula.Expr {
	sine, cosine := c.expanded(e.Args[0]), c.expanded(e.Args[1])
	isSine := sine.Kind == formula.Call && sine.Text == "sin" && len(sine.Args) == 1
	if isSine && cosine.String() == "cos("+sine.Args[0].String()+")" {
		return sine.Args[0]
	}
	return nil
}

// product moves a product's constant factors into the weight, where they stay exact.
func (c *counter) product(e *formula.Expr, weight *big.Rat, added bool) addend {
	factor, rest := c.factors(e)
	if rest == nil || factor.Sign() == 0 {
		return c.signal(e, weight, added)
	}
	weight = times(weight, abs(factor))
	var x addend
	switch isProduct := rest.Kind == formula.Binary && rest.Text == "*"; {
	case isProduct && c.isCondition(rest.Args[0]):
		x = c.choice(rest.Args[0], c.plan(rest.Args[1], weight, added), c.zero())
	case isProduct && c.isCondition(rest.Args[1]):
		x = c.choice(rest.Args[1], c.plan(rest.Args[0], weight, added), c.zero())
	case isProduct || rest.Kind == formula.Binary && rest.Text == "/":
		x = c.signal(rest, weight, added)
	default:
		x = c.plan(rest, weight, added)
	}
	if factor.Sign() < 0 {
		return c.joined(ir.Sub, c.zero(), x)
	}
	return x
}

// factors parts a product into one constant and the rest, which is nil if there is none.
func (c *counter) factors(e *formula.Expr) (factor *big.Rat, rest *formula.Expr) {
	if constant := c.scalar(e); constant != nil && constant.Sign() != 0 {
		return constant, nil
	}
	c.parts++
	e = c.expanded(e)
	if e.Kind != formula.Binary || e.Text != "*" && e.Text != "/" || c.parts > mostCounterParts {
		return one, e
	}
	left, x := c.factors(e.Args[0])
	right, y := c.factors(e.Args[1])
	factor = formula.Arithmetic(e.Text, left, right)
	switch {
	case factor == nil:
		return one, e
	case y == nil:
		return factor, x
	case x == nil && e.Text == "*":
		return factor, y
	case x == nil:
		x = formula.Literal(one)
	}
	return factor, &formula.Expr{Kind: formula.Binary, Text: e.Text, Args: []*formula.Expr{x, y}}
}

// expanded gives the formula of a named value, and any other as it is.
func (c *counter) expanded(e *formula.Expr) *formula.Expr {
	if e.Kind == formula.Name && c.values[e.Text] != nil {
		// A formula that does not parse is reported where it is compiled.
		if named, err := formula.Parse(c.values[e.Text].Formula); err == nil {
			return named
		}
	}
	return e
}

// isFixed reports whether a formula is made of constants alone.
func (c *counter) isFixed(e *formula.Expr) bool {
	fixed := true
	contract.EachPart(e.String(), c.Contract.Values, func(part *formula.Expr) {
		name := part.Text
		isConstant := name == "dt" || name == "pi" || c.constants[name] != nil || c.values[name] != nil
		fixed = fixed && (part.Kind != formula.Name || isConstant)
	})
	// A function may take a body's name, and read signals.
	return fixed && c.compile(e).node.Op == ir.Const
}

// scalar gives the value of a formula that is one constant, or nil.
func (c *counter) scalar(e *formula.Expr) *big.Rat {
	if !c.isFixed(e) {
		return nil
	}
	v := c.asNumbers(c.compile(e))
	if v.width() > 1 {
		return nil
	}
	return c.sumAt(v, 0).constant
}

func (c *counter) isPeriod(e *formula.Expr) bool {
	period := c.scalar(e)
	return period != nil && period.Sign() > 0
}

// isCondition goes by a formula's form, and so misses some.
func (c *counter) isCondition(e *formula.Expr) bool {
	e = c.expanded(e)
	if state := c.states[e.Text]; e.Kind == formula.Name && state != nil {
		return state.Initial == "true" || state.Initial == "false"
	}
	return e.Kind != formula.Name && e.Kind != formula.Field && e.Kind != formula.String &&
		slices.Contains([]string{"!", "&&", "||", "<", "<=", ">", ">=", "==", "!=", "any", "all"}, e.Text)
}

// isReadInTurns reports whether some formula applies a function that repeats to a state.
func (l *lowering) isReadInTurns(name string) (found bool) {
	c := l.Contract
	var texts []string
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			texts = append(texts, term.Formula)
		}
	}
	for _, state := range c.State {
		texts = append(texts, state.Update)
	}
	for _, joint := range c.Robot.Joints {
		for _, text := range contract.ChannelFormulas(joint.Command) {
			texts = append(texts, *text)
		}
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		contract.EachPart(text, c.Values, func(use *formula.Expr) {
			repeats := slices.Contains([]string{"sin", "cos", "%", "floor", "wrap", "cycle"}, use.Text)
			if found || !repeats || use.Kind != formula.Call && use.Kind != formula.Binary {
				return
			}
			contract.EachPart(use.String(), c.Values, func(part *formula.Expr) {
				found = found || part.Kind == formula.Name && part.Text == name
			})
		})
	}
	return found
}
