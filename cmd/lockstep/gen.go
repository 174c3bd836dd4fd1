package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/generate"
	"github.com/lockstep/lockstep/internal/load"
)

func (a *app) genCommand() *cobra.Command {
	var dir, packageName string
	var languages []string
	var check bool
	command := a.contractCommand("gen CONTRACT -o DIR", "Generate a controller package", 1, func(loaded *load.Loaded, _ []string) error {
		name := cmp.Or(packageName, loaded.Contract.Name)
		files, err := generate.Files(loaded.Contract, name, languages)
		if err != nil {
			return err
		}
		outcome := "wrote %d files of package %s in %s"
		if check {
			outcome = "%d files of package %s are up to date in %s"
			err = generate.Check(dir, files)
		} else {
			err = generate.Write(a.writer(loaded), dir, files)
		}
		if err != nil {
			return err
		}
		var paths []string
		for _, file := range files {
			paths = append(paths, filepath.Join(dir, file.Path))
		}
		a.result = map[string]any{"files": paths, "fingerprint": contract.Fingerprint(loaded.Contract)}
		a.say(outcome, len(files), name, dir)
		return nil
	})
	a.requiredOutputFlag(command, &dir, "the `folder` of the package")
	command.Flags().StringSliceVar(&languages, "lang", []string{"go"}, "any of "+strings.Join(generate.Languages(), ", "))
	command.Flags().StringVar(&packageName, "package", "", "the package's `name`, if not the contract's")
	command.Flags().BoolVar(&check, "check", false, "write nothing, and exit 1 if the folder is stale")
	return command
}
