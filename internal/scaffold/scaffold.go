// Package scaffold starts a project.
package scaffold

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/cuetree"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/templates"
)

// Starter names the template for a robot of one's own.
const Starter = "starter"

// ContractFile is the file that Init writes.
const ContractFile = "contract.cue"

// Templates lists the starter and the ready contracts.
func Templates() []string {
	var names []string
	for file := range cuetree.Library() {
		if name, ok := strings.CutPrefix(file, cuetree.ContractPrefix); ok {
			names = append(names, strings.TrimSuffix(name, ".cue"))
		}
	}
	slices.Sort(names)
	return append([]string{Starter}, names...)
}

// Init writes a contract into a folder, and a copy of the library for editors and the cue command.
func Init(dir, template string) error {
	text := cuetree.Library()[cuetree.ContractPrefix+template+".cue"]
	if template == Starter {
		text, _ = templates.Files.ReadFile("starter/contract.cue") // embedded, so it cannot fail
	}
	if text == nil {
		return fmt.Errorf("there is no template %q: %s", template, finding.Suggest(template, Templates()))
	}
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	if exists(ContractFile) {
		return fmt.Errorf("%s exists already, and is left as it is", filepath.Join(dir, ContractFile))
	}
	files := []atomicfile.File{{Path: ContractFile, Data: text}}
	if module := "cue.mod/module.cue"; !exists(module) {
		text, _ := templates.Files.ReadFile("starter/module.cue")
		files = append(files, atomicfile.File{Path: module, Data: text})
	}
	for name, text := range cuetree.Library() {
		if !strings.HasPrefix(name, cuetree.ContractPrefix) {
			files = append(files, atomicfile.File{Path: path.Join("cue.mod/pkg", name), Data: text})
		}
	}
	return atomicfile.Write(dir, files)
}
