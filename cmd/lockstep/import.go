package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) importCommand() *cobra.Command {
	var out string
	var options importer.Options
	command := &cobra.Command{
		Use:     "import FILE -o OUT",
		Short:   "Write a contract from another project's config, or a robot from its URDF or MJCF",
		Example: "  lockstep import deploy.yaml --robot g1.urdf -o walk.cue",
		Args:    argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			options.Name = strings.TrimSuffix(filepath.Base(out), filepath.Ext(out))
			result, err := importer.Import(args[0], options)
			if err != nil {
				return err
			}
			if !strings.EqualFold(filepath.Ext(out), ".cue") {
				return fmt.Errorf("cannot write %s: the output is a .cue file", out)
			}
			file := output.Of(output.Unedited("import"), out, result.Text)
			if err := a.writer(nil, result.Inputs...).Write(file); err != nil {
				return err
			}
			findings, err := result.Check(out)
			if err != nil {
				return err
			}
			a.sayImported(out, result)
			return findings.Err()
		},
	}
	a.requiredOutputFlag(command, &out, "the CUE `file` to write")
	importFlags(command, &options)
	return command
}

// importFlags adds those that complete another project's config.
func importFlags(command *cobra.Command, options *importer.Options) {
	flags := command.Flags()
	flags.StringVar(
		&options.Robot,
		"robot",
		"",
		"the robot's URDF or MJCF `file`, for a config's joints, limits and bodies",
	)
	flags.StringSliceVar(&options.Joints, "joints", nil,
		"for Unitree, LeRobot and LEAPP: the joints' `names` in the order that the source numbers them, "+
			"or \"file\" for the order of --robot")
	flags.StringSliceVar(&options.Units, "units", nil,
		"for LeRobot: the dataset's `units`, radians, degrees, -100..100 or 0..100, as in degrees,gripper=0..100")
}

func (a *app) sayImported(out string, result *importer.Result) {
	a.result = struct {
		File   string       `json:"file"`
		Format string       `json:"format"`
		Holes  finding.List `json:"holes"`
		Notes  []string     `json:"notes"`
	}{out, result.Format, append(finding.List{}, result.Holes...), append([]string{}, result.Notes...)}
	if result.Holes == nil {
		a.say("wrote %s from %s, with no holes", out, result.Format)
	} else {
		a.say("wrote %s from %s, with %s to fill:\n%v",
			out, result.Format, counted(len(result.Holes), "hole"), result.Holes)
	}
	for _, note := range result.Notes {
		a.say("note: %s", note)
	}
}
