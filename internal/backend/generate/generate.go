// Package generate keeps a folder of generated code up to date.
package generate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/cpp"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/golang"
	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var backEnds = map[string]emit.BackEnd{"go": golang.Generate, "python": python.Generate, "cpp": cpp.Generate}

// Languages lists what can be generated.
func Languages() []string { return slices.Sorted(maps.Keys(backEnds)) }

// Files generates a package in each language.
func Files(c *pb.Contract, packageName string, languages []string) ([]emit.File, error) {
	var all []emit.File
	if len(languages) == 0 {
		languages = []string{""} // so that the error below lists the languages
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
