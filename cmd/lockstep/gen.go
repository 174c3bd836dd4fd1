package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/internal/backend/generate"
)

func (a *app) genCommand() *cobra.Command {
	var options gen.Options
	command := &cobra.Command{
		Use:     "gen CONTRACT -o DIR",
		Short:   "Generate the code around the network, in Go, Python or C++",
		Example: "  lockstep gen walk.cue --lang python,cpp -o controller",
		Args:    argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			options.Contract, options.Deployment, options.Force = args[0], a.deployment, a.force
			return a.generate(options)
		},
	}
	a.deploymentFlag(command)
	a.requiredOutputFlag(command, &options.Dir, "the `folder` of the package")
	flags := command.Flags()
	flags.StringSliceVar(&options.Languages, "lang", []string{"go"}, "any of "+strings.Join(generate.Languages(), ", "))
	flags.StringVar(&options.Package, "package", "", "the package's `name`, if not the contract's")
	flags.BoolVar(&options.Check, "check", false, "write nothing, and exit 1 if the folder is stale")
	return command
}

func (a *app) generate(options gen.Options) error {
	result, err := gen.Generate(options)
	if err != nil {
		return err
	}
	a.result = result
	if options.Check {
		a.say("%d files of package %s are up to date in %s", len(result.Files), result.Package, options.Dir)
		return nil
	}
	a.say("wrote %d files of package %s in %s", len(result.Files), result.Package, options.Dir)
	for _, path := range result.Removed {
		a.say("removed %s, which the contract no longer generates", path)
	}
	for _, note := range result.Notes {
		a.say("note: %s", note)
	}
	return nil
}
