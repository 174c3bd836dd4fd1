package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/templates"
)

// page is what the template draws.
type page struct {
	*Report
	Balance, Others []*plot
	Joints          []*jointPlots
	// Thinned says of each long run where the plots have every tick.
	Thinned []string

	// The script is the same on every page, and so holds no users' text. Only a script with its hash may run.
	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

func (r *Report) balancePlots() []*plot {
	fallen := []float64{spatial.Degrees(health.FallenTilt)}
	title := "Tilt"
	if orientationError.appliesTo(r.contract) {
		title = "Tilt from the reference"
	}
	return slices.Concat(
		r.newPlot(title, "°", fallen, source{measuredStyle, tiltCurve, 1}),
		r.newPlot("Height", "m", nil, source{measuredStyle, heightCurve, 1}),
	)
}

func (r *Report) otherPlots() (plots []*plot) {
	for _, figure := range plotted {
		curve := source{measuredStyle, int(figure.of), figure.factor}
		plots = append(plots, r.newPlot(figure.Label, figure.Unit, nil, curve)...)
	}
	return plots
}

func (r *Report) thinned() (notes []string) {
	const lossless = 2
	for _, run := range r.Runs {
		if run.course.thinning() <= lossless {
			continue
		}
		var spans []string
		for _, span := range run.course.closeUpSpans() {
			spans = append(spans, fmt.Sprintf("from %.1f s to %.1f s", span.Low, span.High))
		}
		const format = "%s has every tick %s. Elsewhere, a curve joins the lowest and the highest value of each %d ticks."
		where := strings.Join(spans, " and ")
		notes = append(notes, fmt.Sprintf(format, run.Name, where, run.course.thinning()))
	}
	return notes
}

func tickLabel(value float64) string {
	if value == 0 {
		return "0" // and never -0
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Page gives one HTML file that needs no other. It has a script to zoom with, and can be read without it.
func (r *Report) Page() ([]byte, error) {
	style, styleErr := templates.Files.ReadFile("report/page.css")
	script, scriptErr := templates.Files.ReadFile("report/page.js")
	functions := template.FuncMap{
		"capital": capital,
		"label":   tickLabel,
		"negated": func(value float64) float64 { return -value },
	}
	parsed, err := template.New("page.html.tmpl").Funcs(functions).ParseFS(templates.Files, "report/page.html.tmpl")
	if err := errors.Join(styleErr, scriptErr, err); err != nil {
		return nil, err
	}
	// A browser hashes the script with plain line ends, whatever a checkout has.
	script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
	hash := sha256.Sum256(script)
	var text bytes.Buffer
	err = parsed.Execute(&text, page{
		Report:     r,
		Balance:    r.balancePlots(),
		Others:     r.otherPlots(),
		Joints:     r.joints(),
		Thinned:    r.thinned(),
		Style:      template.CSS(style),
		Script:     template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	})
	return text.Bytes(), err
}

// IsPage reports whether a file is one that Page gave.
func IsPage(text []byte) bool {
	return bytes.Contains(text, []byte(`<meta name="generator" content="lockstep report">`))
}
