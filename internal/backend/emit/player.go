package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// PlayerData spells what a template needs to feed the stage Follow, in a language's names of slots and its quotes.
// It is nil without that stage.
func (r *Request) PlayerData(slot func(*ir.Slot) string, quote func(string) string) map[string]any {
	if r.Player == nil {
		return nil
	}
	const columnsPerLine = 4
	var columns []string
	for line := range slices.Chunk(lists.Map(r.Player.Columns, quote), columnsPerLine) {
		columns = append(columns, strings.Join(line, ", ")+",")
	}
	refusal := ""
	if f := r.Player.Refusal; f != nil {
		refusal = quote(fmt.Sprintf("the contract can play no clip: %s: %s (%s)", f.Field, f.Message, f.Hint))
	}
	return map[string]any{
		"Loops":       r.Player.Loops,
		"Travels":     r.Player.Travels,
		"Unaligned":   r.Player.Unaligned,
		"Own":         r.Player.Own != nil,
		"Refusal":     refusal,
		"Rows":        slot(r.Player.Rows),
		"Tick":        slot(r.Player.Tick),
		"Title":       quote(r.ClipTitle),
		"ColumnLines": columns,
		"Width":       len(r.Player.Columns),
		"Steps":       strings.Join(Integers(r.Player.Steps), ", "),
	}
}
