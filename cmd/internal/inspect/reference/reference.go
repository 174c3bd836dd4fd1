// Package reference writes the manual's page of every field, term, signal and function, from the schema itself.
package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/spec"
)

type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(&p.Builder, format, args...) }

func (p *page) table(columns ...string) {
	p.printf("\n")
	p.row(columns...)
	p.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.printf("| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	p.printf("|\n")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

const introduction = `This page lists the [fields](#fields) of a contract, the standard [terms](#standard-terms),
[rewards](#standard-rewards) and [signals](#standard-signals), and the [names](#names-in-formulas) and
[functions](#functions) that formulas can use. [Contracts](contracts.md) explains how they fit together.

A *tick* is one run of the control loop. Values that count ticks are written for the *tuned rate*, and lockstep
converts them if the control rate differs. A *signal* is a value that your program passes to the controller on each
tick, such as the joint positions. A *term* is one part of the observation. The *reference* is the motion that a
tracking policy follows, and the *anchor* is the body whose pose is compared with it. A *pattern* is a regular
expression that matches whole joint names.
`

// Markdown returns the page.
func Markdown() string {
	p := &page{}
	p.printf("<!-- Generated from schema/ by: go test ./cmd/internal/inspect/reference -update -->\n\n")
	p.printf("# Reference\n\n")
	p.printf("%s\n## Fields\n", introduction)
	p.fields()
	p.terms()
	p.signals()
	p.builtins("Names in formulas", lower.Names())
	p.builtins("Functions", lower.Functions())
	return p.String()
}

func (p *page) builtins(title string, builtins []lower.Builtin) {
	p.printf("\n## %s\n", title)
	p.table("written", "meaning")
	for _, builtin := range builtins {
		p.row(code(builtin.Usage), builtin.Doc)
	}
}

// fields lists each section once, in the order in which a reader first meets it.
func (p *page) fields() {
	sections := []string{"#Contract"}
	link := func(name string) string {
		if !slices.Contains(sections, name) {
			sections = append(sections, name)
		}
		return fmt.Sprintf("[%s](%s)", name[1:], strings.ToLower(name))
	}
	for i := 0; i < len(sections); i++ {
		section := spec.Definition(sections[i])[0]
		p.printf("\n### %s\n\n%s\n", section.Name[1:], section.Doc)
		p.table("field", "value", "unless stated", "meaning")
		for _, field := range section.Fields {
			absent := ""
			if field.Required {
				absent = "**required**"
			} else if field.Default != nil {
				absent = spec.Show(field.Default)
			}
			p.row(code(field.Name), field.Options.Describe(link), absent, field.Doc)
		}
	}
}

func (p *page) terms() {
	p.printf("\n## Standard terms\n\nFrom `lockstep.cue/term`. ")
	p.printf("Each takes the fields of a [Term](#term), as in `term.#JointVel & {scale: 0.05}`.\n")
	p.table("term", "name", "formula", "meaning")
	p.definitions("term/term.cue", 2)
	p.printf("\n## Standard rewards\n\nFrom `lockstep.cue/reward`. ")
	p.printf("Each takes the fields of a [Reward](#reward) or a [Termination](#termination), ")
	p.printf("as in `reward.#BodyLinVel & {weight: 1, params: sigma: 1}`.\n")
	p.table("reward", "formula", "meaning")
	p.definitions("reward/reward.cue", 1)
}

// definitions gives a row to each in a file of the library, with its first few texts.
func (p *page) definitions(path string, shown int) {
	file := cuetree.LibraryPrefix + path
	definitions := spec.Fields(file, cuetree.Library()[file])
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		var texts []string
		doc := spec.Doc(definitions[name])
		ast.Walk(definitions[name].Value, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BasicLit:
				texts = append(texts, strings.Trim(node.Value, `"`))
			case *ast.Field:
				if about := spec.Doc(node); about != "" {
					doc += fmt.Sprintf("<br>`params.%s`: %s", node.Label, about)
				}
			}
			return true
		}, nil)
		p.row(slices.Concat([]string{code(name)}, lists.Map(texts[:shown], code), []string{doc})...)
	}
}

func (p *page) signals() {
	p.printf("\n## Standard signals\n\nA controller asks only for those that its formulas use. ")
	p.printf("A fixed base has no `root_` signals. Only the [trainer](training.md) may use the per-body signals.\n")
	p.table("signal", "type", "unit", "frame", "source", "meaning")
	standard := resolve.Standard()
	signals := slices.Concat(
		standard.Get("signals").Items(), standard.Get("replaceable").Items(), standard.Get("per_body").Items(),
	)
	for _, signal := range signals {
		kind := signal.Get("type").String()
		if names := signal.Get("names"); names != nil {
			kind += " (" + strings.Join(cuetree.Each(names, (*cuetree.Node).String), ", ") + ")"
		} else if signal.Get("per_step").True() {
			kind += ", per step"
		} else if signal.Get("per_body").True() {
			kind += ", per body"
		}
		text := func(key string) string { return signal.Get(key).String() }
		p.row(code(signal.Key), kind, text("unit"), text("frame"), text("source"), text("description"))
	}
}
