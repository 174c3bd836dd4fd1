package generate

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/cpp"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/golang"
	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/output"
)

// code is the kind of a generated package's files.
var code = output.Starting("code that lockstep generated", func(start []byte) bool {
	text, _ := io.ReadAll(textfile.NewReader(bytes.NewReader(start))) // bytes in memory can always be read
	return bytes.HasPrefix(bytes.TrimLeft(text, "/# "), []byte(emit.Marker))
})

// Write stores the files, and removes those that an earlier contract left in their packages. It returns those.
func Write(writer output.Writer, dir string, files []emit.File) (removed []string, err error) {
	if err := checkGoPackage(dir, files); err != nil {
		return nil, err
	}
	outputs := lists.Map(files, func(file emit.File) output.File {
		return output.Of(code, filepath.Join(dir, file.Path), file.Data)
	})
	if err := writer.Write(outputs...); err != nil {
		return nil, err
	}
	removed = leftOver(dir, files)
	for _, stale := range removed {
		err = errors.Join(err, os.Remove(stale))
	}
	return removed, err
}

// Check lists the files that Write would change or remove. Line endings do not count, as git may convert them.
func Check(dir string, files []emit.File) (finding.List, error) {
	var findings finding.List
	for _, file := range files {
		at := finding.Position{File: filepath.Join(dir, file.Path)}
		data, err := os.ReadFile(at.File)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			findings.Add(finding.Stale, "", "is missing").At(at)
		case err != nil:
			return nil, err
		case !bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), file.Data):
			findings.Add(finding.Stale, "", "is not what the contract generates").At(at)
		}
	}
	for _, stale := range leftOver(dir, files) {
		at := finding.Position{File: stale}
		findings.Add(finding.Stale, "", "is left over: the contract no longer generates it").At(at)
	}
	return findings, nil
}

// leftOver lists the generated files that a package had for an earlier contract. It goes by
// their names too, as a file of another name is the user's even if it started as a copy of generated code.
func leftOver(dir string, files []emit.File) []string {
	optional := map[string][]string{"model.go": golang.OptionalFiles, "model.py": python.OptionalFiles}
	var found []string
	for _, file := range files {
		if name, isTarget := strings.CutSuffix(file.Path, ".cmake"); isTarget {
			found = append(found, filepath.Join(dir, name+cpp.RecorderSuffix))
		}
		for _, name := range optional[path.Base(file.Path)] {
			found = append(found, filepath.Join(dir, path.Dir(file.Path), name))
		}
	}
	return slices.DeleteFunc(found, func(stale string) bool {
		return isAmong(stale, dir, files) || !code.Matches(stale)
	})
}

// OtherLanguages lists the languages, besides those given, in which a folder has the package with another
// fingerprint. Another call may keep those up to date, so Write leaves them alone.
func OtherLanguages(dir, name, fingerprint string, given []string) finding.List {
	samples := map[string]string{"go": "model.go", "python": name + "/model.py", "cpp": name + ".hpp"}
	var findings finding.List
	for _, language := range Languages() {
		sample := filepath.Join(dir, samples[language])
		if slices.Contains(given, language) || !code.Matches(sample) {
			continue
		}
		if language == "go" && goPackage(sample, nil) != name {
			continue
		}
		text, err := os.ReadFile(sample)
		if err == nil && !bytes.Contains(text, []byte(fingerprint)) {
			const message = "is of another contract: generate it anew with --lang %s, or delete it"
			findings.Add(finding.Stale, "", message, language).At(finding.Position{File: sample})
		}
	}
	return findings
}

// withExtension lists the plain files of a folder, which need not exist.
func withExtension(dir, extension string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == extension {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func isAmong(path, dir string, files []emit.File) bool {
	return slices.ContainsFunc(files, func(file emit.File) bool { return filepath.Join(dir, file.Path) == path })
}

// checkGoPackage keeps generated Go out of the folder of another package, which would stop building.
func checkGoPackage(dir string, files []emit.File) error {
	at := slices.IndexFunc(files, func(file emit.File) bool { return path.Ext(file.Path) == ".go" })
	if at < 0 {
		return nil
	}
	ours := goPackage(files[at].Path, files[at].Data)
	for _, other := range withExtension(dir, ".go") {
		if isAmong(other, dir, files) || code.Matches(other) {
			continue
		}
		if theirs := goPackage(other, nil); theirs != "" && theirs != ours {
			return fmt.Errorf("%s holds the Go package %s: give the generated one a folder of its own", dir, theirs)
		}
	}
	return nil
}

// goPackage reads the file at a path if source is nil. It gives "" for what is not Go.
func goPackage(path string, source any) string {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.PackageClauseOnly)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(file.Name.Name, "_test")
}
