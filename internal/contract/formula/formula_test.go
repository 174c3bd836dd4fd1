package formula_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/testkit"
)

var spellings = map[string]string{
	"(a+b)*c":                   "(a + b) * c",
	"((a))+(b*c)":               "a + b * c",
	"a-(b-c)":                   "a - (b - c)",
	"a +\r\n\tb":                "a + b",
	"+1.50e1 - -.5 - (-(-x))":   "15 - -0.5 - -(-x)",
	"010":                       "10",
	`q["knee"] + q["a b"]`:      `q.knee + q["a b"]`,
	"x[:2] * x[1:] * (-x)[0]":   "x[0:2] * x[1:] * (-x)[0]",
	"select(select(a,b,c),d,e)": "select(select(a, b, c), d, e)",
	"!(a<b)||range.type&&c":     "!(a < b) || range.type && c",
}

func TestCanonicalSpelling(t *testing.T) {
	for text, want := range spellings {
		expr, err := formula.Parse(text)
		if err != nil || expr.String() != want {
			t.Errorf("%q gives %v, %v; want %q", text, expr, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "ends too early", "a +": "ends too early", "a // 2": "no comments", "a ^ 2": "pow(a, b)", "[1, 2]": "vec(a, b, c)",
		"a & b": "no operator &", "0x10": "neither a decimal", "'a'": "neither a decimal", "1e999": "neither a decimal",
		"np.sin(x)": "bare name", "a if b else c": `from "if b else c" on`, "x[1:2:3]": "may hold only",
		strings.Repeat("(", 300) + "x" + strings.Repeat(")", 300): "nests more than 200",
		strings.Repeat("x", 20000):                                "the limit is 16384",
	} {
		_, err := formula.Parse(text)
		testkit.WantError(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expr, err := formula.Parse(text)
		if err != nil || len(expr.String()) > formula.MaxDepth {
			return
		}
		again, err := formula.Parse(expr.String())
		if err != nil || again.String() != expr.String() {
			t.Errorf("%q prints as %q, which reads back as %v, %v", text, expr, again, err)
		}
	})
}
