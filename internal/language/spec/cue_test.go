package spec

import (
	"fmt"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// samples has values on each side of each bound of the schema, alone and in lists and maps, and of each other kind.
func samples() []string {
	all := []string{"true", "null", `"x"`, `"none"`, `"unknown"`, `"limits"`, "[]", "{}", `["x"]`, `{x: "x"}`, "[[0, 1]]"}
	for _, n := range []string{"-1", "-0.5", "0", "0.5", "1", "2", "179.5", "180", "200"} {
		for _, form := range []string{"N", "[N]", "[1, N]", "[1, 1, N]", "[1, 1, 1, N]", "{x: N}"} {
			all = append(all, strings.Replace(form, "N", n, 1))
		}
	}
	return all
}

func schemaInCUE(t *testing.T) cue.Value {
	var source strings.Builder
	for name, text := range cuetree.Library() {
		if strings.HasPrefix(name, cuetree.LibraryPrefix+"schema/") {
			source.Write(text)
		}
	}
	schema := cuecontext.New().CompileString(strings.ReplaceAll(source.String(), "package schema\n", ""))
	if schema.Err() != nil {
		t.Fatal(schema.Err())
	}
	return schema
}

func TestEachFieldAdmitsWhatCUEAdmits(t *testing.T) {
	texts := samples()
	nodes, err := cuetree.EvaluateText("samples.cue", []byte("samples: ["+strings.Join(texts, ", ")+"]"))
	if err != nil {
		t.Fatal(err)
	}
	schema := schemaInCUE(t)
	var values []cue.Value
	for _, text := range texts {
		values = append(values, cuecontext.New().CompileString(text))
	}
	for name, field := range schemaFields() {
		definition, _, _ := strings.Cut(name, ".")
		constraint := schema.LookupPath(cue.MakePath(cue.Def(definition), cue.Str(field.Name).Optional()))
		if !constraint.Exists() {
			t.Fatalf("CUE does not find %s", name)
		}
		for i, node := range nodes.Get("samples").Items() {
			sample := *node // Check adds defaults.
			ours := field.Options.Check(&sample).Err()
			theirs := constraint.Unify(values[i]).Validate(cue.Concrete(true))
			if (ours == nil) != (theirs == nil) {
				t.Errorf("%s: %s: Check says %v, and CUE says %v", name, texts[i], ours, theirs)
			}
		}
	}
}

// This is where Check is more lenient than CUE on purpose. CUE takes 1e3 and 200 / 50 for floats, and so for no int.
func TestAWholeNumberMayBeWrittenAsAFloat(t *testing.T) {
	for _, text := range []string{"4.0", "1e3", "200 / 50"} {
		file, err := cuetree.EvaluateText("a.cue", fmt.Appendf(nil, "a: {physics_hz: 200, decimation: %s}", text))
		if err == nil {
			err = Definition("#Simulator").Check(file.Get("a")).Err()
		}
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
