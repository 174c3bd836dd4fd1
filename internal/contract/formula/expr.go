package formula

import (
	"cmp"
	"go/token"
	"math/big"
	"strconv"
	"strings"
)

var precedence = map[string]int{
	"||": 1, "&&": 2,
	"==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3,
	"+": 4, "-": 4, "*": 5, "/": 5, "%": 5,
}

const unaryPrecedence, postfixPrecedence = 6, 7

// String prints the formula in its one canonical spelling. Fingerprints depend on it.
func (e *Expr) String() string { return e.text(0) }

func (e *Expr) text(surrounding int) string {
	own := postfixPrecedence
	text := ""
	switch e.Kind {
	case Number:
		digits, _ := e.Value.FloatPrec()
		own = unaryPrecedence
		text = e.Value.FloatString(digits)
		if surrounding < postfixPrecedence {
			return text
		}
	case Name:
		text = e.Text
	case String:
		text = strconv.Quote(e.Text)
	case Unary:
		own = unaryPrecedence
		text = e.Text + e.Args[0].text(unaryPrecedence)
		if e.Args[0].Kind == Unary {
			text = e.Text + "(" + e.Args[0].String() + ")"
		}
	case Binary:
		own = precedence[e.Text]
		text = e.Args[0].text(own) + " " + e.Text + " " + e.Args[1].text(own+1)
	case Call:
		args := make([]string, len(e.Args))
		for i, arg := range e.Args {
			args[i] = arg.String()
		}
		text = e.Text + "(" + strings.Join(args, ", ") + ")"
	case Field:
		text = e.Args[0].text(own) + "[" + strconv.Quote(e.Text) + "]"
		if IsName(e.Text) {
			text = e.Args[0].text(own) + "." + e.Text
		}
	case Index:
		text = e.Args[0].text(own) + "[" + e.Args[1].String() + "]"
	case Slice:
		end := ""
		if len(e.Args) == 3 {
			end = e.Args[2].String()
		}
		text = e.Args[0].text(own) + "[" + e.Args[1].String() + ":" + end + "]"
	}
	if own < surrounding {
		return "(" + text + ")"
	}
	return text
}

// IsName reports whether a formula can spell text as a bare name.
func IsName(text string) bool { return token.IsIdentifier(text) || token.IsKeyword(text) }

// Literal returns a formula whose value is exactly the number.
func Literal(value *big.Rat) *Expr {
	if value.Sign() < 0 {
		return &Expr{Kind: Unary, Text: "-", Args: []*Expr{Literal(new(big.Rat).Neg(value))}}
	}
	if _, decimal := value.FloatPrec(); decimal {
		return &Expr{Kind: Number, Value: value}
	}
	numerator := Literal(new(big.Rat).SetInt(value.Num()))
	denominator := Literal(new(big.Rat).SetInt(value.Denom()))
	return &Expr{Kind: Binary, Text: "/", Args: []*Expr{numerator, denominator}}
}

// Substitute returns a copy with each name replaced by what replace gives, unless that is nil.
func (e *Expr) Substitute(replace func(name string) *Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Kind != Name {
			return nil
		}
		return replace(part.Text)
	})
}

// Rewrite returns a copy with each part, innermost first, replaced by what replace gives, unless that is nil.
func (e *Expr) Rewrite(replace func(part *Expr) *Expr) *Expr {
	out := &Expr{Kind: e.Kind, Text: e.Text, Value: e.Value}
	for _, arg := range e.Args {
		out.Args = append(out.Args, arg.Rewrite(replace))
	}
	return cmp.Or(replace(out), out)
}

// Mentions reports whether the formula uses a name.
func (e *Expr) Mentions(name string) bool {
	for _, arg := range e.Args {
		if arg.Mentions(name) {
			return true
		}
	}
	return e.Kind == Name && e.Text == name
}

// Exact returns the value of a formula that is plain arithmetic on numbers, or nil.
func (e *Expr) Exact() *big.Rat {
	switch e.Kind {
	case Number:
		return e.Value
	case Unary:
		if e.Text == "-" {
			return Arithmetic("-", new(big.Rat), e.Args[0].Exact())
		}
	case Binary:
		return Arithmetic(e.Text, e.Args[0].Exact(), e.Args[1].Exact())
	}
	return nil
}

// Arithmetic applies +, -, * or / exactly. It returns nil for any other operator, a nil
// operand, a division by zero, or operands so long that exactness is of no use.
func Arithmetic(operator string, a, b *big.Rat) *big.Rat {
	const longestBits = 2048
	if a == nil || b == nil || a.Num().BitLen()+a.Denom().BitLen()+b.Num().BitLen()+b.Denom().BitLen() > longestBits {
		return nil
	}
	switch {
	case operator == "+":
		return new(big.Rat).Add(a, b)
	case operator == "-":
		return new(big.Rat).Sub(a, b)
	case operator == "*":
		return new(big.Rat).Mul(a, b)
	case operator == "/" && b.Sign() != 0:
		return new(big.Rat).Quo(a, b)
	}
	return nil
}
