package lower

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract/formula"
)

// function is one that formulas may call. Its Usage fixes the number of arguments; "..." allows more.
type function struct {
	Builtin
	apply func(c call) value
}

// call is one use of a function.
type call struct {
	*scope
	expr *formula.Expr
}

func (c call) arg(i int) value     { return c.compile(c.expr.Args[i]) }
func (c call) numbers(i int) value { return c.asNumbers(c.arg(i)) }

// word reads an argument that is a choice or a body's name, with or without quotes.
func (c call) word(i int, kind finding.Kind, choices ...string) string {
	arg := c.expr.Args[i]
	isWord := arg.Kind == formula.Name || arg.Kind == formula.String
	if !isWord || choices != nil && !slices.Contains(choices, arg.Text) {
		c.failWith(finding.Suggest("", choices), kind, "%s cannot take %s", c.expr.Text, arg)
	}
	return arg.Text
}

// Functions documents the built-in functions.
func Functions() []Builtin {
	var docs []Builtin
	for _, f := range functions {
		docs = append(docs, f.Builtin)
	}
	return docs
}

var functions []function

// The table is filled here, as its functions refer back to it.
func init() {
	functions = slices.Concat(
		elementFunctions(), rowFunctions(), recallFunctions(), rotationFunctions(), bodyFunctions())
}

func define(usage, doc string, apply func(call) value) function {
	return function{Builtin: Builtin{Usage: usage, Doc: doc}, apply: apply}
}

func (s *scope) function(e *formula.Expr) value {
	var names []string
	for _, f := range functions {
		name, params, _ := strings.Cut(f.Usage, "(")
		if name != e.Text {
			names = append(names, name)
			continue
		}
		fits := len(e.Args) == strings.Count(params, ",")+1
		if strings.Contains(params, "...") {
			fits = len(e.Args) > 0
		}
		if !fits {
			s.fail(finding.Invalid, "%s is given %d arguments, but is called as %s", name, len(e.Args), f.Usage)
		}
		return f.apply(call{s, e})
	}
	s.failWith(finding.Suggest(e.Text, names), finding.UnknownName, "there is no function %q", e.Text)
	return value{}
}

// elementFunctions work on each element by itself.
func elementFunctions() []function {
	each := func(op ir.Op) func(call) value {
		return func(c call) value {
			operands := make([]value, len(c.expr.Args))
			for i := range operands {
				operands[i] = c.numbers(i)
			}
			return c.elementwise(op, operands...)
		}
	}
	return []function{
		define("sin(x)", "The sine.", each(ir.Sin)),
		define("cos(x)", "The cosine.", each(ir.Cos)),
		define("tan(x)", "The tangent.", func(c call) value {
			x := c.numbers(0)
			return c.elementwise(ir.Div, c.elementwise(ir.Sin, x), c.elementwise(ir.Cos, x))
		}),
		define("asin(x)", "The inverse sine.", each(ir.Asin)),
		define("acos(x)", "The inverse cosine.", func(c call) value {
			return c.elementwise(ir.Sub, c.number(math.Pi/2), c.elementwise(ir.Asin, c.numbers(0)))
		}),
		define("atan(x)", "The inverse tangent.", func(c call) value {
			return c.elementwise(ir.Atan2, c.numbers(0), c.number(1))
		}),
		define("atan2(y, x)", "The angle of the point (x, y).", each(ir.Atan2)),
		define("tanh(x)", "The hyperbolic tangent.", each(ir.Tanh)),
		define("sigmoid(x)", "1 / (1 + exp(-x)).", call.sigmoid),
		define("exp(x)", "The exponential.", each(ir.Exp)),
		define("log(x)", "The natural logarithm.", each(ir.Log)),
		define("log2(x)", "The logarithm to the base 2.", func(c call) value { return c.logarithm(2) }),
		define("log10(x)", "The logarithm to the base 10.", func(c call) value { return c.logarithm(10) }),
		define("sqrt(x)", "The square root.", each(ir.Sqrt)),
		define("pow(x, y)", "x to the power y.", each(ir.Pow)),
		define("floor(x)", "The largest whole number not above x.", each(ir.Floor)),
		define("ceil(x)", "The smallest whole number not below x.", func(c call) value {
			return c.elementwise(ir.Neg, c.elementwise(ir.Floor, c.elementwise(ir.Neg, c.numbers(0))))
		}),
		define("round(x)", "The nearest whole number. A half goes to the even one, as in NumPy and PyTorch.",
			call.round),
		define("sign(x)", "-1, 0 or 1, as x is below, at or above 0.", call.sign),
		define("abs(x)", "The absolute value.", func(c call) value { return c.keepingTags(ir.Abs, c.arg(0)) }),
		define("min(a, b)", "The smaller, element by element.", func(c call) value {
			return c.alike(ir.Min, c.arg(0), c.arg(1))
		}),
		define("max(a, b)", "The larger, element by element.", func(c call) value {
			return c.alike(ir.Max, c.arg(0), c.arg(1))
		}),
		define("clip(x, low, high)", "x, limited.", func(c call) value {
			raised := c.alike(ir.Max, c.arg(0), c.arg(1))
			return c.alike(ir.Min, raised, c.arg(2))
		}),
		define("wrap(angle)", "The same angle, from -pi up to pi.", func(c call) value {
			shifted := c.modulo(c.alike(ir.Add, c.arg(0), c.number(math.Pi)), c.number(2*math.Pi))
			return c.alike(ir.Sub, shifted, c.number(math.Pi))
		}),
		define("select(condition, a, b)", "a where the condition holds, else b.", call.choose),
	}
}

// rowFunctions make, reduce or rescale a whole row.
func rowFunctions() []function {
	return []function{
		define("vec(x, ...)", "Its arguments, joined into one row.", call.join),
		define("zeros(n)", "A row of n zeros.", func(c call) value {
			return value{node: c.zeros(c.wholeNumber(c.expr.Args[0], 1, 1<<20))}
		}),
		define("sum(x)", "The sum of a row, or of one number for each body. The next five take either too.",
			func(c call) value { return c.reduce(ir.Sum, c.acrossBodies(c.numbers(0))) }),
		define("mean(x)", "The mean of a row.", func(c call) value {
			x := c.acrossBodies(c.numbers(0))
			return c.elementwise(ir.Div, c.reduce(ir.Sum, x), c.number(float64(x.width())))
		}),
		define("greatest(x)", "The largest element of a row.", func(c call) value {
			return c.reduce(ir.Greatest, c.acrossBodies(c.numbers(0)))
		}),
		define("least(x)", "The smallest element of a row.", func(c call) value {
			return c.keepingTags(ir.Neg, c.reduce(ir.Greatest, c.acrossBodies(c.keepingTags(ir.Neg, c.arg(0)))))
		}),
		define("any(condition)", "Whether it holds for some element of a row.", func(c call) value {
			return c.some(c.asTruths(c.arg(0)))
		}),
		define("all(condition)", "Whether it holds for every element of a row.", func(c call) value {
			fails := c.elementwise(ir.Not, c.asTruths(c.arg(0)))
			return c.elementwise(ir.Not, c.some(fails))
		}),
		define("norm(x)", "The Euclidean length of a row.", func(c call) value {
			x := c.numbers(0)
			length := c.elementwise(ir.Sqrt, c.sumOfSquares(x))
			length.unit = x.unit
			return length
		}),
		define("sqnorm(x)", "The sum of the squares of a row.", func(c call) value {
			return c.sumOfSquares(c.numbers(0))
		}),
		define("normalized(x)",
			"Joint positions, less their mean and over their deviation plus epsilon, from `normalization.state`.",
			call.normalized),
		define("dot(a, b)", "The dot product.", func(c call) value {
			return c.reduce(ir.Sum, c.product(ir.Mul, c.arg(0), c.arg(1)))
		}),
		define("cycle(time, period)",
			"How far a time is through its period in seconds, from 0 up to 1. "+
				"It is computed in whole ticks, and as exact after a day as at the start.",
			call.cycle),
	}
}

func (s *scope) number(x float64) value {
	return value{node: s.b.Floats(x), sums: []sum{{constant: new(big.Rat).SetFloat64(x)}}}
}

// sigmoid uses the hyperbolic tangent, which cannot overflow.
func (c call) sigmoid() value {
	half := c.number(0.5)
	curve := c.elementwise(ir.Tanh, c.elementwise(ir.Mul, c.numbers(0), half))
	return c.elementwise(ir.Add, c.elementwise(ir.Mul, curve, half), half)
}

func (c call) logarithm(base float64) value {
	return c.elementwise(ir.Div, c.elementwise(ir.Log, c.numbers(0)), c.number(math.Log(base)))
}

// sign passes on an x that is neither above nor below 0, so that a NaN is not hidden from the checks.
func (c call) sign() value {
	x, zero := c.numbers(0), c.number(0)
	notAbove := c.elementwise(ir.Select, c.elementwise(ir.Less, x, zero), c.number(-1), x)
	return c.elementwise(ir.Select, c.elementwise(ir.Less, zero, x), c.number(1), notAbove)
}

func (c call) round() value {
	x, half := c.numbers(0), c.number(0.5)
	below := c.elementwise(ir.Floor, x)
	rest := c.elementwise(ir.Sub, x, below)
	isOdd := c.elementwise(ir.Less, half, c.modulo(below, c.number(2)))
	goesUp := c.elementwise(ir.Or,
		c.elementwise(ir.Less, half, rest), c.elementwise(ir.And, c.elementwise(ir.Equal, rest, half), isOdd))
	return c.elementwise(ir.Add, below, c.asNumbers(goesUp))
}

func (s *scope) reduce(op ir.Op, x value) value {
	return value{node: s.b.Reduce(op, x.node, x.lastAxis()), rows: x.rows, unit: x.unit}
}

func (s *scope) sumOfSquares(x value) value { return s.reduce(ir.Sum, s.elementwise(ir.Mul, x, x)) }

func (s *scope) some(condition value) value {
	return s.elementwise(ir.Less, s.number(0), s.reduce(ir.Greatest, s.acrossBodies(s.asNumbers(condition))))
}

func (c call) choose() value {
	condition := c.asTruths(c.arg(0))
	a, b := c.arg(1), c.arg(2)
	if a.kind != b.kind || a.kind != truths && a.kind != quaternion {
		return c.alike(ir.Select, a, b, condition)
	}
	if a.kind == quaternion && condition.width() > 1 {
		c.fail(finding.Invalid, "choosing a quaternion takes one condition, not %d", condition.width())
	}
	result := c.elementwise(ir.Select, condition, a, b)
	result.kind = a.kind
	if a.frame == b.frame && a.to == b.to {
		result.frame, result.to = a.frame, a.to
	}
	return result
}

func (c call) join() value {
	parts := make([]value, len(c.expr.Args))
	width := 0
	for i := range parts {
		parts[i] = c.numbers(i)
		width += parts[i].width()
	}
	result := value{rows: c.sharedRows(parts...)}
	c.checkSize(width * max(1, result.rows.count()))
	nodes := make([]*ir.Node, len(parts))
	for i, part := range parts {
		nodes[i] = part.node
		if result.hasRows() {
			nodes[i] = c.b.Broadcast(part.node, ir.Shape{result.rows.count(), part.width()})
		}
		result.labels = append(result.labels, part.labels...)
	}
	if len(result.labels) != width {
		result.labels = nil
	}
	result.node = c.b.Concat(len(nodes[0].Shape)-1, nodes...)
	result.sums = c.joinedSums(result, parts)
	return result
}

func (c call) cycle() value {
	clock := c.arg(0)
	period := c.arg(1).exact
	time := c.ticks(clock)
	if time == nil && !clock.isClock() && !c.has(WithFloat32Clocks) {
		c.failWith(`use time, or state whose update only adds dt or restarts`, finding.Phase,
			"%s is not a time in whole ticks", c.expr.Args[0])
	}
	if period == nil || period.Sign() <= 0 {
		c.fail(finding.Phase, "the period %s must be one fixed number above 0", c.expr.Args[1])
	}
	// Below 2^24 the count is exact in float32, and its product with the step fits in int64.
	perTick := new(big.Rat).Quo(c.dt, period)
	drifts := c.lean() != 0 && !c.has(WithFloat32Clocks)
	if time == nil || perTick.Denom().BitLen() > floatBits || drifts {
		return c.modulo(c.product(ir.Div, clock, c.exactly(period)), c.exactly(one))
	}
	steps := c.b.Ints(int(perTick.Denom().Int64()))
	count := c.b.Apply(ir.Mod, time, steps)
	if step := int(new(big.Int).Mod(perTick.Num(), perTick.Denom()).Int64()); step != 1 {
		count = c.b.Apply(ir.Mod, c.b.Apply(ir.Mul, count, c.b.Ints(step)), steps)
	}
	return value{node: c.b.Apply(ir.Div, c.b.Apply(ir.Cast, count), c.b.Apply(ir.Cast, steps))}
}
