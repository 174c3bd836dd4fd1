package python

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// helpers writes each function of the IR once.
func (c *class) helpers() {
	for _, helper := range c.Program.Funcs {
		c.helper(helper)
		c.text.Line("\n")
	}
}

func (c *class) helper(helper *ir.Func) {
	parameters := lists.Map(helper.Params, func(param ir.Param) string {
		return fmt.Sprintf("%s_parts: Sequence[%s]", param.Name, c.componentType)
	})
	c.text.Line("def _%s(%s) -> tuple[%s, ...]:", helper.Name, commas(parameters), c.componentType)
	c.text.Indented(func() {
		c.text.Line("%s", docstring(emit.Capitalised(helper.Doc)))
		for _, param := range helper.Params {
			c.text.Line("%s = %s_parts", tuple(lists.Map(param.Components, (*ir.Port).GetName)), param.Name)
		}
		if c.pure {
			c.helperBody(helper)
			return
		}
		c.text.Line("try:")
		c.text.Indented(func() { c.helperBody(helper) })
		c.text.Line("except (ArithmeticError, ValueError):  # where an array would hold NaN")
		c.text.Line("%sreturn (math.nan,) * %d", indent, len(helper.Results))
	})
}

func (c *class) helperBody(helper *ir.Func) {
	uses := ir.Uses(helper.Results...)
	products := emit.NewNamer(nil)
	spelt := map[*ir.Node]expr{}
	operand := func(n *ir.Node) expr { return spelt[n] }
	for _, n := range ir.Order(helper.Results...) {
		if n.Op == ir.Input {
			spelt[n] = ident(n.Port.Name)
		} else {
			spelt[n] = c.scalarOperation(n, lists.Map(n.Args, operand))
		}
		name := n.Name
		// Each product of tensors is a kernel of its own, so none is computed twice.
		if name == "" && c.batched && n.Op == ir.Mul && uses[n] > 1 {
			name = products.Take(words.Snake(factorNames(n)))
		}
		if name != "" {
			c.text.Line("%s = %s", name, spelt[n])
			spelt[n] = ident(name)
		}
	}
	c.text.Line("return %s", tupleOf(lists.Map(helper.Results, operand)))
}

// factorNames names a part of a helper after what it is computed from.
func factorNames(n *ir.Node) string {
	switch {
	case n.Name != "":
		return n.Name
	case n.Op == ir.Input:
		return n.Port.Name
	case n.Op == ir.Const:
		return literal(n.DType, n.Data[0])
	}
	return strings.Join(lists.Map(n.Args, factorNames), " ")
}

// scalarOperation spells a constant, or an element-wise primitive on single numbers.
func (l *library) scalarOperation(n *ir.Node, args []expr) expr {
	op, isOperator := operators[n.Op]
	switch {
	case n.Op == ir.Const:
		return number(n.DType, n.Data[0])
	case n.Op == ir.Neg:
		return prefixed("-", args[0])
	case n.Op == ir.Select && !l.pure:
		return choice(args[0], args[1], args[2])
	case isOperator:
		return binary(op, args[0], args[1])
	}
	return call(l.scalarFunction(n.Op), args...)
}
