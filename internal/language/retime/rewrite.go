package retime

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"github.com/lockstep/lockstep/internal/contract"
)

// Rewrite returns a CUE file with another control rate, and every other byte as it was. line is where the file
// states the rate, or 0 if it takes it from a file that it extends.
func Rewrite(name string, source []byte, line int, hz *big.Rat, round bool) ([]byte, error) {
	file, err := parser.ParseFile(name, source)
	if err != nil {
		return nil, err
	}
	var value ast.Expr
	ast.Walk(file, nil, func(node ast.Node) {
		if field, ok := node.(*ast.Field); ok && field.Pos().Line() == line {
			if label, _, _ := ast.LabelName(field.Label); label == "control_hz" {
				value = field.Value
			}
		}
	})
	ending := "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		ending = "\r\n"
	}
	set := func(field string) {
		if !bytes.HasSuffix(source, []byte("\n")) {
			source = append(source, ending...)
		}
		source = fmt.Appendf(source, "contract: time: %s%s", field, ending)
	}
	source = bytes.Clone(source)
	if value != nil {
		source = slices.Replace(source, value.Pos().Offset(), value.End().Offset(), []byte(contract.RatText(hz))...)
	} else {
		set("control_hz: " + contract.RatText(hz))
	}
	if round {
		set("round: true")
	}
	return source, nil
}
