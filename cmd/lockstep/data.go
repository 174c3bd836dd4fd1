package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/demos"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// scan is one use of either command.
type scan struct {
	*app
	contract, split, kind, out string
	seed                       uint64
	validation, floor          float64

	dataset *demos.Dataset
	loaded  *load.Loaded
}

func (a *app) dataCommand() *cobra.Command {
	s := &scan{app: a}
	group := &cobra.Command{
		Use:   "data",
		Short: "Measure demonstrations: ALOHA episodes or a LeRobot dataset",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("usage: lockstep data stats|align DIR --contract CONTRACT")
		},
	}
	stats := s.command("stats DIR", "Compute each joint's statistics in the training episodes", s.stats)
	flags := stats.Flags()
	flags.StringVar(&s.split, "split", "", "the JSON `file` of the split: read if it is there, and else written")
	flags.Uint64Var(&s.seed, "seed", 0, "chooses a new split's validation episodes")
	flags.Float64Var(&s.validation, "validation", 0.2, "the `share` of the episodes that a new split keeps out")
	flags.StringVar(&s.kind, "kind", demos.MeanStd, "the `kind` of statistics: "+strings.Join(demos.Kinds, ", "))
	flags.Float64Var(&s.floor, "floor", 0.01, "the least `deviation`, or width of a range")
	a.outputFlag(stats, &s.out, "a CUE `file` to write, which extends the contract with the statistics")
	align := s.command("align DIR", "Find how many frames the state lags the action", s.align)
	group.AddCommand(stats, align)
	return group
}

// command returns one that opens the dataset before it acts.
func (s *scan) command(use, short string, action func(*cobra.Command) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: argumentCount(1, 1)}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := s.open(command, args[0]); err != nil {
			return err
		}
		err := action(command)
		s.sayNotes(s.dataset.Notes)
		return err
	}
	command.Flags().StringVar(&s.contract, "contract", "",
		"the `contract` that names the columns, the joints and the grippers")
	return command
}

func (s *scan) open(command *cobra.Command, dir string) (err error) {
	var c *pb.Contract
	if s.contract != "" {
		if s.loaded, err = load.BeforeStatistics(s.contract); err != nil {
			return err
		}
		c = s.loaded.Contract
	}
	if s.dataset, err = demos.Open(dir, c); err != nil {
		return err
	}
	show := progress(command)
	s.dataset.Progress = func(done, all int) { show("read %d of %d episodes", done, all) }
	return nil
}

func (s *scan) stats(command *cobra.Command) error {
	if !(s.validation >= 0 && s.validation < 1 && s.floor >= 0 && s.floor < 1e9) {
		return errors.New("--validation is a share from 0 to under 1, and --floor a number that is not negative")
	}
	if !slices.Contains(demos.Kinds, s.kind) {
		return errors.New("--kind is one of " + strings.Join(demos.Kinds, ", "))
	}
	if s.out != "" && (!load.IsCUE(s.contract) || !load.IsCUE(s.out) || s.loaded.Contract.Normalization == nil) {
		return errors.New("-o writes a .cue file that extends --contract, " +
			"which must be a .cue file that states normalization.applied_by")
	}
	writer, overlayKind := s.writer(s.loaded), output.Unedited("data stats")
	if err := writer.Check(overlayKind, s.out); err != nil {
		return err
	}
	split, files, err := s.chooseSplit(command.Flags().Changed("seed") || command.Flags().Changed("validation"))
	if err != nil {
		return err
	}
	n, err := s.dataset.Normalize(split, s.kind, s.floor)
	if err != nil {
		return err
	}
	if s.out != "" {
		overlay, err := s.overlay(n)
		if err != nil {
			return err
		}
		files = append(files, output.Of(overlayKind, s.out, overlay))
	}
	if err := writer.Write(files...); err != nil {
		return err
	}
	s.result = n
	s.sayStatistics(n)
	for _, file := range files {
		s.say("wrote %s", file.Path)
	}
	return nil
}

// chooseSplit also gives the file to save a new split in.
func (s *scan) chooseSplit(asksForNew bool) (demos.Split, []output.File, error) {
	split := s.dataset.NewSplit(s.seed, s.validation)
	if s.split == "" {
		return split, nil, nil
	} else if _, err := os.Stat(s.split); err != nil {
		text, err := json.MarshalIndent(split, "", "  ")
		return split, []output.File{output.Unmarked(s.split, append(text, '\n'))}, err
	}
	saved, err := s.dataset.ReadSplit(s.split)
	if err == nil && asksForNew && fmt.Sprintf("%q", saved) != fmt.Sprintf("%q", split) {
		err = fmt.Errorf("%s holds another split than --seed and --validation give: "+
			"leave those out, or name a new file", s.split)
	}
	return saved, nil, err
}

func (s *scan) overlay(n *demos.Normalization) ([]byte, error) {
	base, err := pathFrom(s.out, s.contract)
	if err != nil {
		return nil, err
	}
	return n.Overlay(base, s.loaded.Contract.Normalization.Epsilon, s.loaded.Sources)
}

func (s *scan) sayStatistics(n *demos.Normalization) {
	episodes := counted(len(n.Split.Training), "training episode")
	keptOut := words.OneLine(cmp.Or(strings.Join(n.Split.Validation, ", "), "none"))
	s.say("%s: %d frames of %s. Kept out: %s", s.dataset.Format, n.State.Count, episodes, keptOut)
	s.sayMoments("state", n.State, n.Kind)
	s.sayMoments("action", n.Action, n.Kind)
}

func (s *scan) sayMoments(title string, statistics demos.Statistics, kind string) {
	all := statistics.Messages(kind)
	firstKey, secondKey := contract.StatisticsKeys(all[0])
	rows := []string{title + "\t" + firstKey + "\t" + secondKey}
	for at, of := range all {
		first, second := contract.StatisticsValues(of)
		name := fmt.Sprint(at)
		if statistics.Joints != nil {
			name = words.OneLine(statistics.Joints[at])
		}
		rows = append(rows, fmt.Sprintf("  %s\t%.6g\t%.6g", name, first, second))
	}
	for _, at := range statistics.Raised {
		rows[at+1] += " (raised: it hardly moves)"
	}
	s.table(rows...)
}

func (s *scan) align(*cobra.Command) error {
	found, err := s.dataset.Align()
	if err != nil {
		return err
	}
	s.result = found
	episodes := counted(len(s.dataset.IDs), "episode")
	s.say("%s, %s: for which d is action[t + d] the state at t?", s.dataset.Format, episodes)
	rows := []string{"  d\tmean distance\tgripper edges"}
	for i, distance := range found.Distance.ByOffset {
		rows = append(rows, fmt.Sprintf("  %+d\t%.5g\t%.0f", i-demos.MaxOffset, distance, found.Grippers.ByOffset[i]))
	}
	s.table(rows...)
	s.sayEvidence("distance", found.Distance)
	s.sayEvidence("gripper edges", found.Grippers)
	if found.Timed {
		s.say("the timestamps show %s, and nothing was compared across one", counted(found.UnevenSteps, "uneven step"))
	} else {
		s.say("there are no timestamps, so the frames are taken to be evenly spaced")
	}
	if found.Findings != nil {
		s.say("no offset is recommended, because of what is wrong with the recording")
		return found.Findings
	}
	if found.RecommendedOffset == nil {
		s.say("no offset is recommended: that takes both kinds of evidence, in agreement. " +
			"A slow or blocked gripper lags more than the arms, so record some free and quick moves of both")
		return nil
	}
	milliseconds := *found.LagSeconds * 1000
	s.say("recommended offset: %d, a lag of %.3g ms. A robot that reached each target within a frame would give -1",
		*found.RecommendedOffset, milliseconds)
	s.say("training.data.label_offset: %d starts each label with the action that the next frame's state shows",
		*found.LabelOffset)
	if data := s.loaded.Contract.Training.Data; data != nil {
		s.say("the contract states %d", data.GetLabelOffset())
	}
	return nil
}

func (s *scan) sayEvidence(method string, evidence demos.Evidence) {
	if evidence.Offset == nil {
		s.say("by %s: unknown, as %s", method, evidence.Why)
	} else {
		s.say("by %s: %d", method, *evidence.Offset)
	}
}
