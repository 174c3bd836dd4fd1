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

// ErrOnlyARobot is the error of a file that holds a robot which fits the schema, and no contract.
var ErrOnlyARobot = errors.New("it holds only a robot: import its package in a contract")

// readContract evaluates a file, lays it over those it extends, and checks it against the schema.
func (l *Loaded) readContract(path string) (*cuetree.Node, error) {
	root, err := l.readLayers(path)
	if err != nil {
		return nil, err
	}
	findings := spec.Definition("#Contract").Check(root)
	takesOthers := len(root.Get("networks").Items())+len(root.Get("images").Items()) > 0
	if findings == nil && root.Get("inputs") == nil && !takesOthers {
		findings.Add(finding.TermSet, "inputs", "not stated: what does the network take?").At(root.Position).
			WithHint(`write inputs: TENSOR: terms: [...] or, for several networks, networks: NAME: inputs: ...`)
	}
	return root, findings.Err()
}

func (l *Loaded) readLayers(path string) (*cuetree.Node, error) {
	file, err := l.section(path, "contract", "#Contract")
	if err != nil {
		return nil, err
	}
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
	base, err := l.readLayers(basePath)
	if errors.Is(err, fs.ErrNotExist) {
		f := extends.Finding(finding.UnknownName, "there is no file %s", basePath)
		return nil, finding.List{f.WithHint("a path is relative to this file")}
	} else if err != nil {
		return nil, err
	}
	merged := spec.Definition("#Contract").Overlay(base, file.Get("contract"))
	merged.Base = base
	return merged, nil
}

// section evaluates a file that must have a top-level field of a name. Helpers may stand beside it, but
// not a field that has slipped out of it and would be ignored.
func (l *Loaded) section(path, name, definition string) (file *cuetree.Node, err error) {
	l.Files = append(l.Files, path)
	if file, err = l.evaluate(path); err != nil {
		return nil, err
	}
	if file.Get(name) == nil {
		hint := "write " + name + ": schema." + definition + " & {...}"
		if file.Get("extends") != nil {
			hint = "put what the variant changes under " + name + ": {...}"
		} else if file.Get("deployment") != nil {
			hint = "it holds a deployment: pass it as --deployment, beside a contract"
		} else if near := finding.Nearest(name, cuetree.Each(file, key)); near != "" {
			hint = fmt.Sprintf("is %q misspelt?", near)
		}
		if robot := file.Get(cuetree.RobotDefinition); robot != nil {
			if findings := spec.Definition(cuetree.RobotDefinition).Check(robot); findings != nil {
				return nil, findings
			}
			return nil, fmt.Errorf("%s: %w", path, ErrOnlyARobot)
		}
		return nil, file.Finding(finding.Invalid, "the file has no top-level field %q", name).WithHint(hint).Err()
	}
	return file, strayFields(file, name, spec.Definition(definition)).Err()
}

func (l *Loaded) evaluate(path string) (*cuetree.Node, error) {
	if l.unsaved != nil && len(l.Files) == 1 {
		return cuetree.EvaluateText(path, l.unsaved)
	}
	return cuetree.Evaluate(path)
}

func key(field *cuetree.Node) string { return field.Key }

func (l *Loaded) readDeployment(path string) (*cuetree.Node, error) {
	file, err := l.section(path, "deployment", "#Deployment")
	if err != nil {
		return nil, err
	}
	if extends := file.Get("extends"); extends != nil {
		f := extends.Finding(finding.Invalid, "a deployment stands alone, and extends no other file")
		return nil, finding.List{f}
	}
	return file.Get("deployment"), nil
}
