package cpp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

func (g *generator) constants() {
	for _, constant := range g.Constants {
		name := "k" + words.Camel(constant.Name)
		kind, value := spell(constant.Value)
		g.text.Line("%s", comment(name+" "+constant.Doc))
		g.text.Line("inline constexpr %s %s = %s;\n", kind, name, value)
	}
}

// spell gives the type and the text of a constant's value.
func spell(value any) (kind, text string) {
	switch value := value.(type) {
	case string:
		return "std::string_view", stringView(value)
	case bool:
		return "bool", strconv.FormatBool(value)
	case float64:
		return "double", emit.Float(value, 64)
	case []string:
		return arrayOf("std::string_view", len(value)), braces(lists.Map(value, stringView))
	case []int64:
		return arrayOf("std::int64_t", len(value)), braces(emit.Integers(value))
	case []float32:
		items := lists.Map(value, func(item float32) string { return literal(ir.Float32, float64(item)) })
		return arrayOf("float", len(value)), braces(items)
	case emit.Table:
		return table(value)
	}
	return "std::size_t", fmt.Sprint(value)
}

func table(rows emit.Table) (kind, text string) {
	var element string
	var entries []string
	for _, row := range rows {
		var value string
		if extents, isShape := row.Value.([]int64); isShape {
			element, value = "Shape", shape(extents)
		} else {
			element, value = spell(row.Value)
		}
		entries = append(entries, "{"+stringView(row.Key)+", "+value+"}")
	}
	return arrayOf("Named<"+element+">", len(rows)), "{" + braces(entries) + "}"
}

// shape spells a value of the structure Shape.
func shape(extents []int64) string {
	return fmt.Sprintf("{%s, %d}", braces(emit.Integers(extents)), len(extents))
}

// stringView states the length of text that a zero byte would otherwise end.
func stringView(text string) string {
	if strings.Contains(text, "\x00") {
		return fmt.Sprintf("std::string_view(%s, %d)", quote(text), len(text))
	}
	return quote(text)
}
