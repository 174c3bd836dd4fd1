package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/fromlog"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/cmd/internal/adopt/logs"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) importCommand() *cobra.Command {
	var out string
	var options importer.Options
	command := &cobra.Command{
		Use:     "import FILE -o OUT",
		Short:   "Write a contract from another project's config or from a log, or a robot from its URDF or MJCF",
		Example: "  lockstep import deploy.yaml --robot g1.urdf -o walk.cue\n  lockstep import run.jsonl -o walk.cue",
		Args:    argumentCount(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Name = strings.TrimSuffix(filepath.Base(out), filepath.Ext(out))
			result, err := a.importFile(command, args[0], options)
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
			if result.Log == nil || findings != nil {
				return findings.Err()
			}
			return a.sayReplayed(command, args[0], out, result)
		},
	}
	a.requiredOutputFlag(command, &out, "the CUE `file` to write")
	importFlags(command, &options)
	a.logFlags(command)
	return command
}

func (a *app) importFile(command *cobra.Command, path string, options importer.Options) (*importer.Result, error) {
	if !logs.IsLog(path) {
		if a.logMap != "" {
			return nil, fmt.Errorf("%s is not a log, so --map has no use", path)
		}
		return importer.Import(path, options)
	}
	var result *importer.Result
	err := a.readTrace(command, nil, path, func(ticks *trace.Reader) (err error) {
		result, err = importer.ImportLog(path, ticks, options)
		return err
	})
	return result, err
}

// sayReplayed says what a replay of a log covered. A contract without holes is replayed as written, on all of it.
func (a *app) sayReplayed(command *cobra.Command, path, out string, result *importer.Result) error {
	log := result.Log
	if result.Holes != nil || log.StartsMidway || log.MissedReadings > 0 {
		covered := counted(log.Identified, "identified column")
		if log.Targets > 0 {
			covered += " and the commands of " + counted(log.Targets, "joint")
		}
		var omissions []string
		if result.Holes != nil || log.StartsMidway {
			omissions = append(omissions, "what depends on a hole or on ticks before the log")
		}
		if log.MissedReadings > 0 {
			omissions = append(omissions, "the readings of "+counted(log.MissedReadings, "tick"))
		}
		a.say("checked by replay: %s agree on %s in %s%s",
			covered, counted(log.Ticks, "tick"), counted(log.Episodes, "episode"), notCompared(omissions))
		return nil
	}
	loaded, err := load.Contract(out, "")
	if err != nil {
		return err
	}
	options := replay.Defaults()
	if log.Tolerance > 0 {
		options.InputTolerance, options.CommandTolerance = log.Tolerance, log.Tolerance
	}
	var report *replay.Report
	err = a.readTrace(command, nil, path, func(ticks *trace.Reader) (err error) {
		report, err = replay.Run(loaded.Controller, ticks.Header, ticks.NextWhole, options)
		return err
	})
	if err != nil {
		return err
	}
	if report.Findings != nil {
		a.say("checked by replay: %s differs from the contract, so do not use that as it is", path)
		a.sayFindings(report.Findings)
		return nil
	}
	a.say("checked by replay: %s in %s agree%s",
		counted(report.Ticks, "tick"), counted(report.Episodes, "episode"), notCompared(report.Omissions))
	return nil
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
		*fromlog.Result
	}{out, result.Format, append(finding.List{}, result.Holes...), append([]string{}, result.Notes...), result.Log}
	if result.Holes == nil {
		a.say("wrote %s from %s, with no holes", out, result.Format)
	} else {
		a.say("wrote %s from %s, with %s to fill:\n%v",
			out, result.Format, counted(len(result.Holes), "hole"), result.Holes)
	}
	if log := result.Log; log != nil {
		a.say("identified %d of %s", log.Identified, counted(log.Columns, "input column"))
	}
	for _, note := range result.Notes {
		a.say("note: %s", note)
	}
}
