package cuetree

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/lockstep/lockstep/internal/base/finding"
)

func position(pos token.Pos) finding.Position {
	if !pos.IsValid() {
		return finding.Position{}
	}
	return finding.Position{File: pos.Filename(), Line: pos.Line(), Column: pos.Column()}
}

func message(err errors.Error) string {
	format, args := err.Msg()
	if cause := errors.Unwrap(err); cause != nil {
		return strings.TrimPrefix(fmt.Sprintf(format, args...)+": "+message(errors.Promote(cause, "")), ": ")
	}
	return strings.ReplaceAll(fmt.Sprintf(format, args...), letSuffix, "")
}

var assignment = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=[^=~]`)

// syntaxFinding keeps the parser's first error. The others follow from it.
func syntaxFinding(err error, file string, source []byte) finding.List {
	first := errors.Errors(err)[0]
	at := position(first.Position())
	at.File = file
	// CUE reads "kd = 2" as the start of something else, and complains only further on.
	if match := assignment.FindSubmatchIndex(source); match != nil {
		if line := bytes.Count(source[:match[2]], []byte("\n")) + 1; line == at.Line || line == at.Line-1 {
			f := finding.New(finding.Syntax, "", "a field is written with a colon, not =")
			return finding.List{f.At(finding.Position{File: file, Line: line})}
		}
	}
	f := finding.New(finding.Syntax, "", "%s", message(first)).At(at)
	lines := bytes.Split(source, []byte("\n"))
	if at.Line > 0 && at.Line <= len(lines) {
		f.Hint = syntaxHint(lines[at.Line-1])
	}
	return finding.List{f}
}

// translate rewords CUE's errors. Errors that share a position in the user's file are one mistake.
func (e *evaluator) translate(err error, fallback finding.Position) finding.List {
	var findings finding.List
	seen := map[string]bool{}
	var unequalLists []string
	for _, cueError := range errors.Errors(err) {
		text := message(cueError)
		// Each alternative of a failed disjunction follows as an error of its own. The first of them says enough.
		if strings.Contains(text, "empty disjunction") {
			continue
		}
		f := e.reword(text).At(fallback)
		f.Field = fieldPath(cueError.Path())
		// CUE leaves the indices out of the path of a name that it cannot find.
		if pos := cueError.Position(); strings.HasSuffix(text, " not found") && pos.Filename() == e.file {
			f.Field = pathAt(e.syntax, pos)
		}
		var own []finding.Position
		for _, pos := range errors.Positions(cueError) {
			if at := position(pos); e.usersOwn(at) {
				own = append(own, at)
			}
		}
		if len(own) > 0 {
			f.Position = own[0]
		}
		if len(own) > 1 && strings.HasPrefix(text, "conflicting values") {
			f.Position = own[len(own)-1]
			f.Hint = "the other value is at " + own[0].String()
		}
		// A missing import is one mistake, however often the package is used.
		isRepeat := f.Field != "" && seen[f.Field] || f.Kind == finding.UnknownName && seen[f.Message]
		if !isRepeat {
			findings = append(findings, f)
		}
		seen[f.Field], seen[f.Message] = true, true
		if strings.HasPrefix(text, "incompatible list lengths") {
			unequalLists = append(unequalLists, f.Field)
		}
	}
	findings = slices.DeleteFunc(findings, func(f *finding.Finding) bool { return isInside(f.Field, unequalLists) })
	if findings == nil {
		findings.Add(finding.Invalid, "", "a value matches none of its alternatives").At(fallback)
	}
	return findings.OnePerPlace()
}

func (e *evaluator) reword(text string) *finding.Finding {
	if name, ok := strings.CutPrefix(text, "undefined field: "); ok {
		f := finding.New(finding.UnknownName, "", "%s is not defined", name)
		definitions := e.importer.definitions()
		if strings.HasPrefix(name, "#") || slices.Contains(definitions, "#"+name) {
			f.Hint = finding.Suggest(name, definitions)
		}
		return f
	}
	if name, ok := strings.CutSuffix(strings.TrimPrefix(text, "reference "), " not found"); ok {
		return finding.New(finding.UnknownName, "", "%s is not defined", name).
			WithHint(e.undefinedHint(strings.Trim(name, `"`)))
	}
	for _, known := range rewordings {
		if strings.Contains(text, known.text) {
			return finding.New(finding.Invalid, "", "%s", known.message).WithHint(known.hint)
		}
	}
	if values, ok := strings.CutPrefix(text, "conflicting values "); ok {
		values, _, _ = strings.Cut(values, " (mismatched types")
		return finding.New(finding.Invalid, "", "given two different values: %.200s", values).
			WithHint("CUE never overrides a value")
	}
	if strings.HasPrefix(text, "invalid operands") && strings.Contains(text, "struct") {
		return finding.New(finding.Invalid, "", "arithmetic does not apply to a term or a map").
			WithHint("scale a term with & {scale: 0.05}, or write a formula")
	}
	return finding.New(finding.Invalid, "", "%.300s", text)
}

// isInside reports whether a path is that of an item of some lists, or of a part of one.
func isInside(path string, lists []string) bool {
	return slices.ContainsFunc(lists, func(list string) bool { return strings.HasPrefix(path, list+"[") })
}

func fieldPath(selectors []string) string {
	path := ""
	for i, selector := range selectors {
		if index, err := strconv.Atoi(selector); err == nil {
			path = finding.Item(path, index)
		} else if i > 0 || selector != "contract" {
			path = strings.TrimPrefix(path+"."+selector, ".")
		}
	}
	return path
}

func (e *evaluator) incomplete(node *Node, value cue.Value) {
	if err := value.Err(); err != nil {
		e.findings = append(e.findings, e.translate(err, node.Position)...)
		return
	}
	if value.Kind() == cue.BytesKind {
		e.findings = append(e.findings, node.Finding(finding.Syntax, "text takes double quotes"))
		return
	}
	f := node.Finding(finding.Invalid, "needs one definite value, not %.100s", fmt.Sprint(value))
	e.findings = append(e.findings, f)
}

// unstated reports a required field of a definition, such as a standard term's parameter.
func unstated(path string, at finding.Position, field cue.Value) *finding.Finding {
	f := finding.New(finding.Invalid, path, "not stated").At(at)
	if fault := field.Attribute("fault"); fault.Err() == nil {
		f.Kind = finding.Kind(fault.Contents())
	}
	for _, comment := range field.Doc() {
		f.Hint = strings.TrimSpace(comment.Text())
	}
	return f
}
