// Package generate keeps a folder of generated code up to date.
package generate

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/cpp"
	"github.com/lockstep/lockstep/gen/golang"
	"github.com/lockstep/lockstep/gen/python"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/output"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var backEnds = map[string]gen.BackEnd{"go": golang.Generate, "python": python.Generate, "cpp": cpp.Generate}

// Languages lists what can be generated.
func Languages() []string { return slices.Sorted(maps.Keys(backEnds)) }

// Files generates a package in each language.
func Files(c *pb.Contract, packageName string, languages []string) ([]gen.File, error) {
	var all []gen.File
	if len(languages) == 0 {
		languages = []string{""}
	}
	for _, language := range slices.Compact(slices.Sorted(slices.Values(languages))) {
		if backEnds[language] == nil {
			return nil, fmt.Errorf("there is no language %q: %s", language, finding.Suggest("", Languages()))
		}
		files, err := backEnds[language](c, packageName)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// existing returns what a folder holds in a file's place, or nil.
func existing(dir string, file gen.File) (path string, data []byte, err error) {
	path = filepath.Join(dir, file.Path)
	if data, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil, nil
	}
	return path, data, err
}

// Write stores the files.
func Write(writer output.Writer, dir string, files []gen.File) error {
	if err := checkGoPackage(dir, files); err != nil {
		return err
	}
	return writer.Write(gen.Each(files, func(file gen.File) output.File {
		return output.Of(output.Code, filepath.Join(dir, file.Path), file.Data)
	})...)
}

// checkGoPackage keeps generated Go out of the folder of another package, which would stop building.
func checkGoPackage(dir string, files []gen.File) error {
	packageOf := func(path string, source any) string {
		if file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.PackageClauseOnly); err == nil {
			return strings.TrimSuffix(file.Name.Name, "_test")
		}
		return ""
	}
	ours := slices.IndexFunc(files, func(file gen.File) bool { return filepath.Ext(file.Path) == ".go" })
	entries, _ := os.ReadDir(dir) // it need not exist yet
	for _, entry := range entries {
		if ours < 0 || filepath.Ext(entry.Name()) != ".go" || slices.ContainsFunc(files, func(file gen.File) bool { return file.Path == entry.Name() }) {
			continue
		}
		if theirs := packageOf(filepath.Join(dir, entry.Name()), nil); theirs != "" && theirs != packageOf(files[ours].Path, files[ours].Data) {
			return fmt.Errorf("%s holds the Go package %s: give the generated one a folder of its own", dir, theirs)
		}
	}
	return nil
}

// Check returns a finding.List of the files that Write would change. Line endings do not count, as git may convert them.
func Check(dir string, files []gen.File) error {
	var findings finding.List
	for _, file := range files {
		path, data, err := existing(dir, file)
		switch at := (finding.Position{File: path}); {
		case err != nil:
			return err
		case data == nil:
			findings.Add("stale", "", "is missing").At(at)
		case !bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), file.Data):
			findings.Add("stale", "", "is not what the contract generates").At(at)
		}
	}
	return findings.Err()
}
