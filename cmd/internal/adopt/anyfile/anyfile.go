// Package anyfile opens whatever a user has of a policy, as far as that goes, for it to be compared.
package anyfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Side is one of two files, with what the user adds to it.
type Side struct {
	Path string
	// Deployment is the path of a deployment file for its contract, or empty.
	Deployment string
	Import     importer.Options
}

// opened is a side before any deployment file is applied.
type opened struct {
	*diff.Source
	file *load.File
}

// Pair opens two sides. A deployment file that stands against a contract is taken as that contract on its robot.
// What is wrong with a file comes back as a finding.List.
func Pair(older, newer Side) (_, _ *diff.Source, _ error) {
	// Each side waits for a child process or for the disk, so the two are opened at once.
	var a opened
	var oldErr error
	var opening sync.WaitGroup
	opening.Go(func() { a, oldErr = older.open() })
	b, newErr := newer.open()
	opening.Wait()
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, nil, err
	}
	oldSource, oldErr := a.deployed(older.Deployment, b)
	newSource, newErr := b.deployed(newer.Deployment, a)
	return oldSource, newSource, cmp.Or(oldErr, newErr)
}

func (o opened) isDeployment() bool { return o.file != nil && o.file.IsDeployment() }

// takesDeployment reports whether the side has a policy, whole or in part.
func (o opened) takesDeployment() bool {
	return o.Contract != nil && (o.Contract.Fragment == nil || o.Contract.Fragment.Section == "")
}

// deployed applies the deployment file at a path, which may be empty.
func (o opened) deployed(path string, other opened) (_ *diff.Source, err error) {
	var robot *load.File
	switch {
	case path != "" && !o.takesDeployment():
		return nil, fmt.Errorf("%s holds no policy, so a deployment file has no use", o.Path)
	case path != "":
		if robot, err = load.ReadCUE(path); err != nil {
			return nil, err
		}
	case o.isDeployment() && other.takesDeployment():
		o, robot = other, o.file
	case o.isDeployment() && !other.isDeployment():
		return nil, fmt.Errorf("%s is a deployment file, and %s holds no policy that it could apply to", o.Path, other.Path)
	}
	source := *o.Source
	if source.Contract != nil {
		source.Contract, err = source.Contract.On(robot)
	}
	return &source, err
}

func (s Side) open() (opened, error) {
	if !load.IsCUE(s.Path) && !load.IsONNX(s.Path) && !weights.Matches(s.Path) {
		source := &diff.Source{Path: s.Path}
		return opened{Source: source}, s.importInto(source)
	}
	file, err := load.Read(s.Path)
	if err != nil {
		return opened{}, err
	}
	source := &diff.Source{Path: s.Path, Model: file.Model, Weights: file.Weights}
	source.Contract, err = file.AsFarAsKnown()
	if refusal, isRefused := errors.AsType[finding.List](err); isRefused && !load.IsCUE(s.Path) {
		err = s.withoutStamp(source, refusal[0])
	} else if err == nil {
		source.Notes = source.Contract.Provenance
	}
	return opened{source, file}, err
}

// runKeys are those under which exporters say where the weights came from.
var runKeys = []string{"run_path", "wandb_run_path", "iteration"}

// withoutStamp completes a model that has no stamp to be trusted, from its exporter's metadata if it can.
func (s Side) withoutStamp(source *diff.Source, refusal *finding.Finding) error {
	source.WhyNoContract = strings.TrimSuffix(refusal.Message, ", so it holds no contract")
	if source.Model == nil {
		return nil
	}
	source.Notes = stamp.Entries(source.Model)
	maps.DeleteFunc(source.Notes, func(key, _ string) bool { return !slices.Contains(runKeys, key) })
	if !importer.ReadsMetadata(source.Model) {
		return nil
	}
	err := s.importInto(source)
	// The network can be compared even so.
	if findings, isInvalid := errors.AsType[finding.List](err); isInvalid {
		source.WhyNoContract = fmt.Sprintf("its metadata cannot be read: %s: %s", findings[0].Field, findings[0].Message)
		return nil
	}
	return err
}

// importInto gives a source the contract, or the robot, that import would write.
func (s Side) importInto(source *diff.Source) error {
	options := s.Import
	options.Name = "imported"
	options.WhereTheyApply = true
	result, err := importer.Import(s.Path, options)
	if err != nil {
		return err
	}
	file, err := load.ReadText(s.Path, result.Text)
	if err != nil {
		return err
	}
	source.Contract, err = file.AsFarAsKnown()
	asksForOrder := slices.ContainsFunc(
		result.Holes,
		func(hole *finding.Finding) bool { return hole.Field == "motor_order" },
	)
	// Joints that are only numbered are not those of the robot.
	if err != nil && asksForOrder && options.Robot != "" {
		s.Import.Robot = ""
		return s.importInto(source)
	}
	// The lines would be those of a text that the user has never seen.
	inConfig := finding.Position{File: s.Path}
	if findings, isInvalid := errors.AsType[finding.List](err); isInvalid {
		for _, f := range findings {
			f.Position = inConfig
		}
	}
	if err != nil {
		return err
	}
	for field, origin := range source.Contract.Sources {
		source.Contract.Sources[field] = finding.Source{Position: inConfig, Field: origin.Field}
	}
	source.IsConfig = true
	if result.UnnamedTensors {
		source.Holes.Add(finding.Hole, diff.UnnamedTensors, "the source does not name them")
	}
	return nil
}
