// Package gen generates controllers from a contract, as the command "lockstep gen" does.
// It is for a program that go generate runs, so that a project needs no installed command.
//
// A CUE file is evaluated in a child process, which has limits on time and memory. That process is the calling
// program, started again. It ends before main runs, but the init functions of some other packages may run in it.
package gen

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

// Options says what to generate, and where. Contract and Dir are required.
type Options struct {
	// Contract is the path of a CUE file or a stamped model.
	Contract string
	// Deployment is the path of a CUE file with one robot's deployment.
	Deployment string
	// Dir is the folder of the package.
	Dir string
	// Package names the package. Unless given, it is the contract's name.
	Package string
	// Languages has any of "go", "python" and "cpp". If it is nil, the language is Go.
	Languages []string
	// Check writes nothing, and returns an error that lists the files which are out of date.
	Check bool
	// Force allows files that lockstep did not write to be replaced.
	Force bool
}

// Result describes a generated package.
type Result struct {
	// Package is the package's name.
	Package string `json:"-"`
	// Fingerprint is the contract's: a hash of the conventions that the weights depend on.
	Fingerprint string `json:"fingerprint"`
	// Files has the path of each file of the package.
	Files []string `json:"files"`
	// Removed has the paths of older generated files, which the package no longer has.
	Removed []string `json:"removed"`
	// Notes are warnings for the user: that the package has no guards, or that the folder also holds it in
	// another language, generated from another contract.
	Notes []string `json:"notes"`
}

// Generate writes a controller package. If the contract has mistakes, its error lists them, and nothing is written.
func Generate(options Options) (*Result, error) {
	if options.Contract == "" || options.Dir == "" {
		return nil, errors.New("gen: the options need a Contract and a Dir")
	}
	if options.Languages == nil {
		options.Languages = []string{"go"}
	}
	loaded, err := load.Contract(options.Contract, options.Deployment)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Package:     cmp.Or(options.Package, loaded.Contract.Name),
		Fingerprint: contract.Fingerprint(loaded.Contract),
		Removed:     []string{},
		Notes:       []string{},
	}
	files, err := generate.Files(loaded.Contract, result.Package, options.Languages)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		result.Files = append(result.Files, filepath.Join(options.Dir, file.Path))
	}
	others := generate.OtherLanguages(options.Dir, result.Package, result.Fingerprint, options.Languages)
	if options.Check {
		stale, err := generate.Check(options.Dir, files)
		if err := cmp.Or(err, append(stale, others...).Err()); err != nil {
			return nil, err
		}
		return result, nil
	}
	removed, err := generate.Write(output.Writer{Force: options.Force, Inputs: loaded.AllFiles()}, options.Dir, files)
	if err != nil {
		return nil, err
	}
	result.Removed = append(result.Removed, removed...)
	deployment := loaded.Contract.Deployment
	if len(deployment.Motors) > 0 && deployment.Guards == nil {
		result.Notes = append(result.Notes,
			"the package has no guards: to get a guarded controller for the robot, state deployment.stop")
	}
	for _, other := range others {
		result.Notes = append(result.Notes, other.File+" "+other.Message)
	}
	return result, nil
}
