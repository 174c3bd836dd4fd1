package python

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// constants declares each, with its docstring.
func constants(all []emit.Constant) string {
	declarations := lists.Map(all, func(constant emit.Constant) string {
		name := strings.ToUpper(constant.Name)
		annotation := "Final[" + typeOf(constant.Value) + "]"
		// The type of text is its own value, which a parameter such as a quaternion order needs.
		if _, text := constant.Value.(string); text {
			annotation = "Final"
		}
		return fmt.Sprintf("%s: %s = %s\n%s", name, annotation, spell(constant.Value), docstring(name+" "+constant.Doc))
	})
	return strings.Join(declarations, "\n\n")
}

func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "str"
	case bool:
		return "bool"
	case float64:
		return "float"
	case emit.Table:
		return "dict[str, " + typeOf(value[0].Value) + "]"
	case []string:
		return "tuple[str, ...]"
	case []int64:
		return "tuple[int, ...]"
	case []float32:
		return "tuple[float, ...]"
	}
	return "int"
}

// spell gives the literal of a value that an emit.Constant may have.
func spell(value any) string {
	switch value := value.(type) {
	case string:
		return quote(value)
	case bool:
		return truth(value)
	case float64:
		return emit.Float(value, 64)
	case []string:
		return tuple(lists.Map(value, quote))
	case []int64:
		return tuple(emit.Integers(value))
	case []float32:
		return tuple(lists.Map(value, func(v float32) string { return emit.Float(float64(v), 32) }))
	case emit.Table:
		return dict(lists.Map(value, func(row emit.Row) string { return quote(row.Key) + ": " + spell(row.Value) }))
	}
	return fmt.Sprint(value)
}
