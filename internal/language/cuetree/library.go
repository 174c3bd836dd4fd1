package cuetree

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"

	"github.com/lockstep/lockstep/contracts"
	"github.com/lockstep/lockstep/schema"
)

// LibraryPrefix starts the path of everything that is served from the binary.
const LibraryPrefix = "lockstep.cue/"

// ContractPrefix starts the path of a ready contract. Those are files to extend, not packages to import.
const ContractPrefix = LibraryPrefix + "contract/"

// Library returns the embedded CUE files by path, such as lockstep.cue/term/term.cue.
var Library = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	add := func(embedded fs.FS, pattern string, rename func(string) string) {
		// Neither call can fail on an embedded file system and a fixed pattern.
		names, _ := fs.Glob(embedded, pattern)
		for _, name := range names {
			files[rename(name)], _ = fs.ReadFile(embedded, name)
		}
	}
	add(schema.Files, "cue/*/*.cue", func(name string) string {
		return LibraryPrefix + strings.TrimPrefix(name, "cue/")
	})
	add(contracts.Files, "robot/*/*.cue", func(name string) string { return LibraryPrefix + name })
	add(contracts.Files, "*.cue", func(name string) string { return ContractPrefix + name })
	return files
})

// libraryPackages maps each import path to its files.
func libraryPackages() map[string][]string {
	packages := map[string][]string{}
	for name := range Library() {
		if !strings.HasPrefix(name, ContractPrefix) {
			packages[path.Dir(name)] = append(packages[path.Dir(name)], name)
		}
	}
	return packages
}

// RobotPrefix starts the import path of each ready robot.
const RobotPrefix = LibraryPrefix + "robot/"

// ImportPaths lists the library's packages.
func ImportPaths() []string { return slices.Sorted(maps.Keys(libraryPackages())) }

// Definitions evaluates a package of the library. The result has a field for each definition, under its name.
// What a definition leaves to be stated, such as a term's parameter, is null.
func Definitions(importPath string) (*Node, error) {
	name := LibraryPrefix + "definitions.cue"
	source := fmt.Sprintf("import library %q\ndefinitions: library", importPath)
	e, value, err := newEvaluator(name, []byte(source))
	if err != nil {
		return nil, err
	}
	fields, err := value.LookupPath(cue.ParsePath("definitions")).Fields(cue.Definitions(true))
	if err != nil {
		return nil, err
	}
	e.allowsUnstated = true
	root := &Node{Kind: Struct}
	for fields.Next() {
		key := fields.Selector().String()
		e.child(root, key, key, fields.Value(), 0)
	}
	return root, nil
}
