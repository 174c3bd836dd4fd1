package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/motion/npz"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

type clipFormat struct {
	parse  func(data []byte, path string, given motion.Facts) (*motion.Clip, error)
	encode func(*motion.Clip) ([]byte, error)
}

var clipFormats = map[string]clipFormat{
	".csv": {motion.ParseCSV, func(clip *motion.Clip) ([]byte, error) { return clip.CSV(), nil }},
	".npz": {npz.Parse, npz.Encode},
}

func formatOf(path string) (clipFormat, error) {
	format, known := clipFormats[strings.ToLower(filepath.Ext(path))]
	if !known {
		return format, fmt.Errorf("%s: a clip is a .csv or an .npz file", path)
	}
	return format, nil
}

// resampling is one use of the command.
type resampling struct {
	in, out, contract string
	rate, source      rateFlag
	given             motion.Facts
}

func (a *app) motionCommand() *cobra.Command {
	var r resampling
	resample := &cobra.Command{
		Use:     "resample CLIP --hz N -o OUT",
		Short:   "Convert a .csv or .npz clip to another rate, and recompute its velocities",
		Example: "  lockstep motion resample dance.csv --contract tracker.cue -o dance50.csv",
		Args:    argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			r.in, r.given.Hz = args[0], r.source.hz
			return r.run(a)
		},
	}
	a.requiredOutputFlag(resample, &r.out, "the new clip's `file`: .csv, which controllers read, or .npz")
	flags := resample.Flags()
	flags.Var(&r.rate, "hz", "the new rate. With --contract, its control rate unless given")
	flags.StringVar(&r.contract, "contract", "",
		"bind the joints to this `contract`, and add the bodies that it needs")
	flags.Var(&r.source, "source-hz", "the clip's own rate, if it does not record it")
	flags.StringVar(&r.given.Quaternion, "quat", "",
		"the `order` of its quaternions, wxyz or xyzw, if it does not record it")
	flags.StringSliceVar(&r.given.Joints, "joints", nil,
		"the `names` of its joints in its order, if it does not record them")
	flags.StringSliceVar(&r.given.Bodies, "bodies", nil, "the same for the bodies of an .npz")
	flags.StringVar(&r.given.FirstRow, "first-row", "", "`what` a first row such as 0,1,2 is: header or frame")
	flags.BoolVar(&r.given.StartsTilted, "starts-tilted", false,
		"the root is meant to start upside down or on its side")
	group := &cobra.Command{
		Use:   "motion",
		Short: "Work on reference motion clips",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return fmt.Errorf("usage: %s", resample.UseLine()) },
	}
	group.AddCommand(resample)
	return group
}

func (r *resampling) run(a *app) (err error) {
	writer := a.writer(nil, r.in)
	var target *motion.Target
	if r.contract != "" {
		loaded, err := load.Contract(r.contract, "")
		if err != nil {
			return err
		}
		if err := loaded.ClipRefusal(); err != nil {
			return err
		}
		writer = a.writer(loaded, r.in)
		target = motion.NewTarget(loaded.Contract, loaded.ClipColumns())
		if r.rate.hz == nil {
			r.rate.hz = contract.Rat(loaded.Contract.ControlHz)
		}
	} else if r.rate.hz == nil {
		return errors.New("--hz or --contract is required: the new rate, such as 50 or 100/3")
	}
	clip, err := r.read()
	if err != nil {
		return err
	}
	moved, err := clip.Resample(r.rate.hz, target)
	if err != nil {
		return err
	}
	if err := r.write(writer, moved); err != nil {
		return err
	}
	a.sayResampled(r.out, clip, moved)
	return nil
}

func (a *app) sayResampled(path string, original, moved *motion.Clip) {
	joints, bodies := moved.Parts()
	a.result = map[string]any{
		"clip":   path,
		"hz":     contract.Float(moved.Hz),
		"frames": moved.Frames,
		"joints": joints,
		"bodies": bodies,
		"end":    moved.Rules.End,
		"notes":  moved.Notes,
	}
	end := "the last pose holds"
	if moved.Rules.End == contract.EndLoop {
		end = "the last frame starts the next lap"
	}
	a.say("wrote %s: %d frames at %s Hz from %d at %s Hz, with %s and %s; quaternions are wxyz, and %s",
		path, moved.Frames, contract.RatText(moved.Hz), original.Frames, contract.RatText(original.Hz),
		counted(len(joints), "joint"), counted(len(bodies), "body"), end)
	for _, note := range moved.Notes {
		a.say("  %s", note)
	}
}

func (r *resampling) read() (*motion.Clip, error) {
	format, err := formatOf(r.in)
	if err != nil {
		return nil, err
	}
	data, err := motion.ReadFile(r.in)
	if err != nil {
		return nil, err
	}
	return format.parse(data, r.in, r.given)
}

func (r *resampling) write(writer output.Writer, clip *motion.Clip) error {
	format, err := formatOf(r.out)
	if err != nil {
		return err
	}
	data, err := format.encode(clip)
	if err != nil {
		return err
	}
	return writer.Write(output.Of(output.Clip, r.out, data))
}
