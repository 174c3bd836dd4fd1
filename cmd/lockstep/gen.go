package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
)

// generation is one use of the command.
type generation struct {
	*app
	dir, packageName string
	languages        []string
	check            bool
}

func (a *app) genCommand() *cobra.Command {
	g := &generation{app: a}
	command := a.contractCommand("gen CONTRACT -o DIR", "Generate a controller package", 1, g.run)
	a.requiredOutputFlag(command, &g.dir, "the `folder` of the package")
	flags := command.Flags()
	flags.StringSliceVar(&g.languages, "lang", []string{"go"}, "any of "+strings.Join(generate.Languages(), ", "))
	flags.StringVar(&g.packageName, "package", "", "the package's `name`, if not the contract's")
	flags.BoolVar(&g.check, "check", false, "write nothing, and exit 1 if the folder is stale")
	return command
}

func (g *generation) run(loaded *load.Loaded, _ []string) error {
	name, fingerprint := cmp.Or(g.packageName, loaded.Contract.Name), contract.Fingerprint(loaded.Contract)
	files, err := generate.Files(loaded.Contract, name, g.languages)
	if err != nil {
		return err
	}
	paths := emit.Each(files, func(file emit.File) string { return filepath.Join(g.dir, file.Path) })
	others := generate.OtherLanguages(g.dir, name, fingerprint, g.languages)
	if g.check {
		stale, err := generate.Check(g.dir, files)
		if err := cmp.Or(err, append(stale, others...).Err()); err != nil {
			return err
		}
		g.result = map[string]any{"files": paths, "fingerprint": fingerprint}
		g.say("%d files of package %s are up to date in %s", len(files), name, g.dir)
		return nil
	}
	removed, err := generate.Write(g.writer(loaded), g.dir, files)
	if err != nil {
		return err
	}
	g.say("wrote %d files of package %s in %s", len(files), name, g.dir)
	for _, path := range removed {
		g.say("removed %s, which the contract no longer generates", path)
	}
	notes := []string{}
	for _, other := range others {
		notes = append(notes, other.File+" "+other.Message)
		g.say("note: %s %s", other.File, other.Message)
	}
	g.result = map[string]any{
		"files": paths, "fingerprint": fingerprint, "removed": append([]string{}, removed...), "notes": notes,
	}
	return nil
}
