package golang

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const (
	stringsPerLine  = 3
	floatsPerLine   = 8
	integersPerLine = 16
)

func (g *generator) constants(file *jen.File) {
	for _, constant := range g.Constants {
		name := words.Camel(constant.Name)
		declaration := jen.Var()
		switch constant.Value.(type) {
		case string, bool, int64, float64:
			declaration = jen.Const()
		}
		file.Add(commentLines(name + " " + constant.Doc))
		file.Add(declaration.Id(name).Op("=").Add(constantValue(constant.Value))).Line()
	}
}

func constantValue(value any) *jen.Statement {
	switch value := value.(type) {
	case int64:
		return jen.Op(strconv.FormatInt(value, 10))
	case float32:
		return literal(ir.Float32, float64(value))
	case []string:
		return jen.Index(jen.Lit(len(value))).String().Add(items(value, stringsPerLine, constantValue))
	case []int64:
		return jen.Index(jen.Lit(len(value))).Int().Add(items(value, integersPerLine, constantValue))
	case []float32:
		return jen.Index(jen.Lit(len(value))).Float32().Add(items(value, floatsPerLine, constantValue))
	case emit.Table:
		return table(value)
	default:
		return jen.Lit(value)
	}
}

func table(rows emit.Table) *jen.Statement {
	element := jen.Int()
	entries := jen.Dict{}
	for _, row := range rows {
		value := constantValue(row.Value)
		switch row := row.Value.(type) {
		case float64:
			element = jen.Float64()
		case []int64:
			element = jen.Index().Int64()
			value = items(row, integersPerLine, constantValue)
		}
		entries[jen.Lit(row.Key)] = value
	}
	return jen.Map(jen.String()).Add(element).Values(entries)
}

// items spells a list in braces, over several lines if it is long.
func items[T any](values []T, perLine int, spell func(any) *jen.Statement) *jen.Statement {
	var lines []jen.Code
	for chunk := range slices.Chunk(values, perLine) {
		var line []jen.Code
		for _, value := range chunk {
			line = append(line, spell(value))
		}
		lines = append(lines, jen.List(line...))
	}
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: len(lines) > 1}, lines...)
}

func (g *generator) metadata(file *jen.File) {
	entries := jen.Dict{}
	for _, entry := range g.Metadata {
		value := jen.Lit(entry.Value)
		// JSON reads better without escapes.
		if strconv.CanBackquote(entry.Value) && strconv.Quote(entry.Value) != `"`+entry.Value+`"` {
			value = jen.Op("`" + entry.Value + "`")
		}
		entries[jen.Lit(entry.Key)] = value
	}
	file.Var().Id("metadata").Op("=").Map(jen.String()).String().Values(entries)
}
