// Package scaffold starts a project.
package scaffold

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	"github.com/lockstep/lockstep/internal/output"
	"github.com/lockstep/lockstep/templates"
)

// Starter names the template for a robot of one's own, and Pup the one with a trained policy and its scene.
const (
	Starter = "starter"
	Pup     = "pup"
)

// ContractFile is the file that Write makes for the user to edit.
const ContractFile = "contract.cue"

// Templates lists those two and the ready contracts.
func Templates() []string {
	var names []string
	for file := range cuetree.Library() {
		if name, ok := strings.CutPrefix(file, cuetree.ContractPrefix); ok {
			names = append(names, strings.TrimSuffix(name, ".cue"))
		}
	}
	slices.Sort(names)
	return append([]string{Starter, Pup}, names...)
}

// Write puts a contract into a folder, and a copy of the library for editors and the cue command.
func Write(writer output.Writer, dir, template string) error {
	text := cuetree.Library()[cuetree.ContractPrefix+template+".cue"]
	if template == Starter || template == Pup {
		text, _ = templates.Files.ReadFile(template + "/" + ContractFile) // embedded, so it cannot fail
	}
	if text == nil {
		return fmt.Errorf("there is no template %q: %s", template, finding.Suggest(template, Templates()))
	}
	// A contract bears no mark, and one that is there has been adopted.
	noContract := output.Kind{Name: "empty", Matches: func(string) bool { return false }}
	contract := output.Of(noContract, filepath.Join(dir, ContractFile), text)
	library, err := libraryFiles(dir)
	if err != nil {
		return err
	}
	files := append([]output.File{contract}, library...)
	for _, name := range FurtherFiles(template) {
		data, _ := templates.Files.ReadFile(template + "/" + name)
		files = append(files, output.Unmarked(filepath.Join(dir, name), data))
	}
	return writer.Write(files...)
}

// FurtherFiles names those that a template has beside its contract.
func FurtherFiles(template string) []string {
	if template == Pup {
		return []string{"policy.onnx", "scene.xml", "train.py"}
	}
	return nil
}

// WriteLibrary is Write without the contract, for a folder that has its own.
func WriteLibrary(writer output.Writer, dir string) error {
	library, err := libraryFiles(dir)
	if err != nil {
		return err
	}
	return writer.Write(library...)
}

// libraryFiles lists what goes under cue.mod. A module that the folder has already is kept.
func libraryFiles(dir string) (files []output.File, err error) {
	module := filepath.Join(dir, "cue.mod", "module.cue")
	if _, err := os.Lstat(module); err != nil {
		text, _ := templates.Files.ReadFile("starter/module.cue")
		files = append(files, output.Unmarked(module, text))
	}
	library := maps.Clone(cuetree.Library())
	library[spec.VariantFile], err = spec.VariantSchema()
	for _, name := range slices.Sorted(maps.Keys(library)) {
		if !strings.HasPrefix(name, cuetree.ContractPrefix) {
			files = append(files, output.Unmarked(filepath.Join(dir, "cue.mod", "pkg", name), library[name]))
		}
	}
	return files, err
}
