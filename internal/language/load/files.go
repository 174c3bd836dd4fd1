package load

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
)

// MaxOverlays limits a chain of files that extend one another.
const MaxOverlays = 16

// checkContract holds a contract, laid over those that it extends, to the schema.
func checkContract(root *cuetree.Node) error {
	findings := spec.Definition("#Contract").Check(root)
	takesOthers := len(root.Get("networks").Items())+len(root.Get("images").Items()) > 0
	if findings == nil && root.Get("inputs") == nil && !takesOthers {
		findings.Add(finding.TermSet, "inputs", "not stated: what does the network take?").At(root.Position).
			WithHint(`write inputs: TENSOR: terms: [...] or, for several networks, networks: NAME: inputs: ...`)
	}
	return findings.Err()
}

// layers gives the contract of an evaluated file, laid over those that it extends.
func (l *Loaded) layers(file *cuetree.Node) (*cuetree.Node, error) {
	if err := checkSection(file, "contract", "#Contract"); err != nil {
		return nil, err
	}
	path := file.Position.File
	l.Files = append(l.Files, path)
	extends := file.Get("extends")
	if extends == nil {
		return file.Get("contract"), nil
	}
	basePath := extends.Text
	if !strings.HasPrefix(basePath, cuetree.LibraryPrefix) && !filepath.IsAbs(basePath) {
		basePath = filepath.Join(filepath.Dir(path), basePath)
	}
	switch {
	case !IsCUE(basePath):
		return nil, finding.List{extends.Finding(finding.Invalid, "must be the path of a .cue file")}
	case slices.Contains(l.Files, basePath) || len(l.Files) > MaxOverlays:
		const loop = "the files extend each other in a loop, or more than %d deep"
		return nil, finding.List{extends.Finding(finding.Invalid, loop, MaxOverlays)}
	}
	baseFile, err := cuetree.Evaluate(basePath)
	if errors.Is(err, fs.ErrNotExist) {
		f := extends.Finding(finding.UnknownName, "there is no file %s", basePath)
		return nil, finding.List{f.WithHint("a path is relative to this file")}
	} else if err != nil {
		return nil, err
	}
	base, err := l.layers(baseFile)
	if err != nil {
		return nil, err
	}
	merged := spec.Definition("#Contract").Overlay(base, file.Get("contract"))
	merged.Base = base
	return merged, nil
}

// checkSection wants a file to have a top-level field of a name. Helpers may stand beside it, but
// not a field that has slipped out of it and would be ignored.
func checkSection(file *cuetree.Node, name, definition string) error {
	if file.Get(name) != nil {
		return strayFields(file, name, spec.Definition(definition)).Err()
	}
	hint := "write " + name + ": schema." + definition + " & {...}"
	if file.Get("extends") != nil {
		hint = "put what the variant changes under " + name + ": {...}"
	} else if file.Get("deployment") != nil {
		hint = "it holds a deployment: pass it as --deployment, beside a contract"
	} else if near := finding.Nearest(name, cuetree.Each(file, key)); near != "" {
		hint = fmt.Sprintf("is %q misspelt?", near)
	}
	if file.Get(cuetree.RobotDefinition) != nil {
		return fmt.Errorf("%s: it holds only a robot: import its package in a contract", file.Position.File)
	}
	return file.Finding(finding.Invalid, "the file has no top-level field %q", name).WithHint(hint).Err()
}

func key(field *cuetree.Node) string { return field.Key }

// deploymentOf gives that section of an evaluated deployment file.
func deploymentOf(file *cuetree.Node) (*cuetree.Node, error) {
	if err := checkSection(file, "deployment", "#Deployment"); err != nil {
		return nil, err
	}
	if extends := file.Get("extends"); extends != nil {
		return nil, extends.Finding(finding.Invalid, "a deployment stands alone, and extends no other file").Err()
	}
	return file.Get("deployment"), nil
}
