package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// Table has a column for each run or category, after one of labels.
type Table struct {
	Title string
	Names []string
	Rows  [][]string
}

func number(value float64) string {
	if math.Abs(value) >= 1000 && math.Abs(value) < 1e9 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

const absent = "–"

func newTable(title string, columns []*Column) Table {
	t := Table{Title: title, Names: lists.Map(columns, func(c *Column) string { return c.Name })}
	row := func(label string, cell func(*Column) string) {
		cells := lists.Map(columns, cell)
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != absent }) {
			t.Rows = append(t.Rows, append([]string{label}, cells...))
		}
	}
	row("ticks", func(c *Column) string { return fmt.Sprint(c.Ticks) })
	row("episodes", func(c *Column) string { return fmt.Sprint(c.Episodes) })
	for _, figure := range Figures {
		row(figure.Label, func(c *Column) string {
			if value, known := c.Figures[figure.ID]; known {
				return strings.TrimSpace(number(value) + " " + figure.Unit)
			}
			return absent
		})
	}
	worst := func(counts []Count, of int) string {
		if len(counts) == 0 {
			return absent
		}
		return fmt.Sprintf("%s, %.3g%%", counts[0].Name, percent*float64(counts[0].Count)/float64(of))
	}
	row("most often past its limits", func(c *Column) string { return worst(c.PastLimits, c.Ticks) })
	row("most often saturated", func(c *Column) string { return worst(c.Saturated, c.Ticks) })
	stages := map[string]int{}
	for _, column := range columns {
		for stage, count := range column.stages {
			stages[stage] += count
		}
	}
	for _, stage := range mostFirst(stages) {
		row("failed at: "+stage.Name, func(c *Column) string {
			return fmt.Sprintf("%d of %d", c.stages[stage.Name], int(c.tallies[succeeded].count))
		})
	}
	return t
}

// Tables gives that of the runs, and that of the categories if there are any.
func (r *Report) Tables() []Table {
	tables := []Table{newTable("Runs", r.Runs)}
	if len(r.Categories) > 0 {
		tables = append(tables, newTable("Categories, worst first", r.Categories))
	}
	return tables
}

// Remarks gives the runs' notes, and says which figures are missing and why.
func (r *Report) Remarks() (remarks []string) {
	for _, run := range r.Runs {
		for _, note := range run.Notes {
			remarks = append(remarks, run.Name+": "+note)
		}
	}
	for of := range quantities {
		figure := Figures[slices.IndexFunc(Figures, func(f Figure) bool { return f.of == of })]
		var lacking []string
		for _, run := range r.Runs {
			if run.Missing[figure.ID] != "" {
				lacking = append(lacking, run.Name)
			}
		}
		if lacking == nil {
			continue
		}
		name, _, _ := strings.Cut(figure.Label, ",")
		if len(lacking) < len(r.Runs) {
			name += ", in " + strings.Join(lacking, " and ") + ","
		}
		remarks = append(remarks, "not computed: "+name+" needs "+needs[of])
	}
	return remarks
}
