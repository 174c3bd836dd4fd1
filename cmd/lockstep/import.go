package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/importer"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) importCommand() *cobra.Command {
	var out, robot string
	command := &cobra.Command{
		Use:   "import FILE -o OUT",
		Short: "Write a contract from another project's config, or a robot from its URDF or MJCF",
		Args:  argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			result, err := importer.Import(args[0], robot, strings.TrimSuffix(filepath.Base(out), filepath.Ext(out)))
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
			findings, err := result.Write(out)
			if err != nil {
				return err
			}
			a.sayImported(out, result)
			return findings.Err()
		},
	}
	a.requiredOutputFlag(command, &out, "the CUE `file` to write")
	command.Flags().StringVar(&robot, "robot", "", "the robot's URDF or MJCF `file`, for its joints, limits and bodies")
	return command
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
		a.say("wrote %s from %s, with %s to fill:\n%v", out, result.Format, counted(len(result.Holes), "hole"), result.Holes)
	}
	for _, note := range result.Notes {
		a.say("note: %s", note)
	}
}
