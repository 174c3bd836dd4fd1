package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var template string
	var schemaOnly bool
	command := &cobra.Command{
		Use:     "init DIR",
		Short:   "Start a contract from a template",
		Example: "  lockstep init walk --template unitree_lab_g1",
		Args:    argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if schemaOnly {
				return a.writeSchema(args[0])
			}
			if err := scaffold.Write(a.writer(nil), args[0], template); err != nil {
				return err
			}
			path := filepath.Join(args[0], scaffold.ContractFile)
			a.result = map[string]string{"contract": path}
			if further := scaffold.FurtherFiles(template); further != nil {
				a.say("wrote %s, and beside it %s\nto see it walk, run in that folder:", path, strings.Join(further, ", "))
				a.say("  lockstep stamp contract.cue policy.onnx -o pup.onnx")
				a.say("  lockstep sim pup.onnx scene.xml --command 0.5,0,0 --view")
				return nil
			}
			a.say("wrote %s\nedit it, then run: lockstep check %[1]s", path)
			return nil
		},
	}
	choices := strings.Join(scaffold.Templates(), ", ")
	command.Flags().StringVar(&template, "template", scaffold.Starter, "one of "+choices)
	command.Flags().BoolVar(&schemaOnly, "schema-only", false,
		"write no contract, but only the schema under DIR/cue.mod, for editors and cue vet")
	command.MarkFlagsMutuallyExclusive("template", "schema-only")
	a.forceFlag(command)
	return command
}

func (a *app) writeSchema(dir string) error {
	if err := scaffold.WriteLibrary(a.writer(nil), dir); err != nil {
		return err
	}
	path := filepath.Join(dir, "cue.mod")
	a.result = map[string]string{"schema": path}
	a.say("wrote the schema under %s", path)
	return nil
}
