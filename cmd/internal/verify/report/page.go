package report

import (
	"bytes"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/templates"
)

// The size of a plot's drawing area, and how many colours the page has for runs.
const plotWidth, plotHeight, colours = 300, 110, 6

type plot struct {
	Figure
	Top, Seconds string
	// Paths has one for each run.
	Paths []string
}

// roundUp gives 1, 2 or 5 times a power of ten.
func roundUp(value float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(max(value, 1e-9))))
	steps := []float64{1, 2, 5, 10}
	return unit * steps[max(0, slices.IndexFunc(steps, func(step float64) bool { return step*unit >= value }))]
}

func (r *Report) plots() (plots []plot) {
	seconds := 0.0
	for _, run := range r.Runs {
		seconds = max(seconds, float64(run.Ticks)*run.dt)
	}
	for _, figure := range plotted {
		if !slices.ContainsFunc(r.Runs, func(run *Column) bool { return run.tallies[figure.of].count > 0 }) {
			continue
		}
		top := 0.0
		for _, run := range r.Runs {
			top = max(top, roundUp(figure.factor*run.tallies[figure.of].peak()))
		}
		p := plot{Figure: figure, Top: number(top), Seconds: number(seconds)}
		for _, run := range r.Runs {
			var path strings.Builder
			curve, pen := run.curves[figure.of], "M"
			for i, peak := range curve.peaks {
				if math.IsInf(peak, 0) {
					pen = "M"
					continue
				}
				// The step of no length makes a dot of a point that stands alone.
				x := plotWidth * float64(i<<curve.doublings) * run.dt / seconds
				y := plotHeight * (1 - figure.factor*peak/top)
				fmt.Fprintf(&path, "%s%.1f %.1fh0", pen, x, y)
				pen = "L"
			}
			p.Paths = append(p.Paths, path.String())
		}
		plots = append(plots, p)
	}
	return plots
}

// Page gives one HTML file that needs no other, and has no script.
func (r *Report) Page() ([]byte, error) {
	functions := template.FuncMap{"colour": func(run int) int { return run % colours }}
	page, err := template.New("page.html.tmpl").Funcs(functions).ParseFS(templates.Files, "report/page.html.tmpl")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, map[string]any{"Report": r, "Plots": r.plots(), "Width": plotWidth, "Height": plotHeight})
	return text.Bytes(), err
}

// IsPage reports whether a file is one that Page gave.
func IsPage(text []byte) bool {
	return bytes.Contains(text, []byte(`<meta name="generator" content="lockstep report">`))
}
