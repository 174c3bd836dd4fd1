package cuetree

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/textfile"
)

// MaxFileSize limits one CUE file.
const MaxFileSize = 4 << 20

// read gives the text of a file in the library or on the disk.
func read(name string) ([]byte, error) {
	if source, embedded := Library()[name]; embedded {
		return source, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := textfile.NewReader(io.LimitReader(file, MaxFileSize+1))
	source, err := io.ReadAll(text)
	if err != nil {
		return nil, err
	}
	if len(source) > MaxFileSize {
		return nil, finding.New(finding.TooLarge, "", "a CUE file may have at most %d MiB", MaxFileSize>>20).
			At(finding.Position{File: name}).Err()
	}
	return source, nil
}

func parse(name string, source []byte) (*ast.File, error) {
	file, err := parser.ParseFile(name, source, parser.ParseComments)
	isOther := func(e errors.Error) bool { return !strings.HasPrefix(message(e), "cannot have both alias and field") }
	if err != nil && !slices.ContainsFunc(errors.Errors(err), isOther) {
		err = separateLets(file)
	}
	if err != nil {
		return nil, syntaxFinding(err, name, source)
	}
	return file, nil
}

func parseFile(name string) (*ast.File, error) {
	source, err := read(name)
	if err != nil {
		return nil, err
	}
	return parse(name, source)
}

// importer gathers a file's packages, from the library and from the user's own module. It never uses the network.
type importer struct {
	cue      *cue.Context
	build    *build.Context
	dir      string
	packages map[string]*build.Instance
	pending  []string
}

func (im *importer) instance(importPath string, files []*ast.File) (*build.Instance, error) {
	instance := im.build.NewInstance("", nil)
	instance.ImportPath = importPath
	for _, file := range files {
		// An import that names no package is a mistake, even if it is not used.
		for spec := range file.ImportSpecs() {
			imported, err := im.load(spec)
			if err != nil {
				return nil, err
			}
			if imported != nil && !slices.Contains(instance.Imports, imported) {
				instance.Imports = append(instance.Imports, imported)
			}
		}
		dropUnused(file)
		if err := instance.AddSyntax(file); err != nil {
			return nil, syntaxFinding(err, file.Filename, nil)
		}
	}
	return instance, nil
}

// load returns nil for a package of CUE's own, such as "list".
func (im *importer) load(spec *ast.ImportSpec) (*build.Instance, error) {
	importPath := strings.Trim(spec.Path.Value, `"`)
	if first, _, _ := strings.Cut(importPath, "/"); !strings.Contains(first, ".") {
		return nil, nil
	}
	if known := im.packages[importPath]; known != nil {
		return known, nil
	}
	refuse := func(format string, args ...any) *finding.Finding {
		return finding.New(finding.UnknownName, "", format, args...).At(position(spec.Pos()))
	}
	if slices.Contains(im.pending, importPath) {
		return nil, finding.List{refuse("package %q imports itself", importPath)}
	}
	names := libraryPackages()[importPath]
	if names == nil {
		names = im.moduleFiles(importPath)
	}
	if names == nil {
		hint := "a package of your own is the module's name from cue.mod/module.cue, then its folder beside cue.mod"
		if strings.HasPrefix(importPath, "lockstep") {
			hint = finding.Suggest(importPath, ImportPaths())
		}
		return nil, refuse("there is no package %q", importPath).WithHint(hint).Err()
	}
	var files []*ast.File
	for _, name := range slices.Sorted(slices.Values(names)) {
		file, err := parseFile(name)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, LibraryPrefix) {
			loosen(file)
		}
		if file.PackageName() == ast.ParseImportPath(importPath).Qualifier {
			files = append(files, file)
		}
	}
	if files == nil {
		name := ast.ParseImportPath(importPath).Qualifier
		return nil, finding.List{refuse(`no file of %q starts with "package %s"`, importPath, name)}
	}
	im.pending = append(im.pending, importPath)
	instance, err := im.instance(importPath, files)
	im.pending = im.pending[:len(im.pending)-1]
	im.packages[importPath] = instance
	return instance, err
}

// moduleFiles lists a package of the CUE module that the contract is in.
func (im *importer) moduleFiles(importPath string) []string {
	for dir := im.dir; ; dir = filepath.Join(dir, "..") {
		if file, err := parseFile(filepath.Join(dir, "cue.mod", "module.cue")); err == nil {
			module, _ := im.cue.BuildFile(file).LookupPath(cue.ParsePath("module")).String()
			imported, root := ast.ParseImportPath(importPath).Path, ast.ParseImportPath(module).Path
			inside, ok := strings.CutPrefix(imported+"/", root+"/")
			if !ok {
				return nil
			}
			var names []string
			entries, _ := os.ReadDir(filepath.Join(dir, inside))
			for _, entry := range entries {
				if filepath.Ext(entry.Name()) == ".cue" {
					names = append(names, filepath.Join(dir, inside, entry.Name()))
				}
			}
			return names
		}
		if absolute, err := filepath.Abs(dir); err != nil || absolute == filepath.Dir(absolute) {
			return nil
		}
	}
}

// loosen makes a library file accept any field. CUE then only merges data, and package spec
// checks the result against the schema, which gives one plain message for one mistake.
func loosen(file *ast.File) {
	if file.PackageName() == "schema" {
		for _, decl := range file.Decls {
			if field, ok := decl.(*ast.Field); ok {
				field.Value = ast.NewStruct()
			}
		}
	}
	ast.Walk(file, nil, func(node ast.Node) {
		if literal, ok := node.(*ast.StructLit); ok {
			literal.Elts = append(literal.Elts, &ast.Ellipsis{})
		}
	})
}

// definitions lists what the imported packages offer, for hints.
func (im *importer) definitions() []string {
	var names []string
	for _, instance := range im.packages {
		for _, file := range instance.Files {
			for _, decl := range file.Decls {
				if field, ok := decl.(*ast.Field); ok {
					names = append(names, fmt.Sprint(field.Label))
				}
			}
		}
	}
	slices.Sort(names)
	return names
}
