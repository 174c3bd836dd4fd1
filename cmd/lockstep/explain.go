package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// explainJob is one use of the command.
type explainJob struct {
	*app
	options   explain.Options
	tolerance toleranceFlag
	out, clip string

	// readLog gives the log to a function, from its start.
	readLog func(use func(*trace.Reader) error) error
}

func (a *app) explainCommand() *cobra.Command {
	job := &explainJob{app: a, options: explain.Defaults()}
	command := &cobra.Command{
		Use:     "explain CONTRACT TRACE",
		Short:   "Name the bugs that make a log differ from the contract",
		Example: "  lockstep explain walk.cue run.jsonl",
		Args:    argumentCount(2, 2),
	}
	a.onContract(command, job.run)
	a.logFlags(command)
	command.Flags().Var(&job.tolerance, "tolerance",
		"the largest error allowed besides that of rounding, in place of those of replay")
	command.Flags().StringVar(&job.clip, "clip", "",
		"check that the log's reference is this CSV `file`, from its first frame")
	a.outputFlag(command, &job.out, "write the contract that the log follows to this CUE `file`")
	return command
}

func (job *explainJob) run(command *cobra.Command, loaded *load.Loaded, args []string) error {
	path := args[0]
	if job.out != "" && (!load.IsCUE(job.out) || !load.IsCUE(loaded.Files[0])) {
		return errors.New("-o writes a .cue file that extends the contract, which must be a .cue file too")
	}
	writer := job.writer(loaded, path)
	if err := writer.Check(output.Unedited("explain"), job.out); err != nil {
		return err
	}
	job.tolerance.replace(&job.options.InputTolerance, &job.options.OutputTolerance, &job.options.CommandTolerance)
	job.options.OwnNetwork = ownNetwork(loaded)
	if job.clip != "" {
		clip, err := clipToExplain(job.clip, loaded.Contract)
		if err != nil {
			return err
		}
		job.options.Clip = clip
	}
	job.readLog = func(use func(*trace.Reader) error) error { return job.readTrace(command, loaded.Contract, path, use) }
	answer, err := job.explain(loaded)
	if err != nil {
		return err
	}
	job.result = answer
	job.sayAnswer(path, answer)
	if answer.Findings == nil && answer.CutShort {
		return fmt.Errorf("%s: the last line is cut short: remove it to have the rest pass", path)
	}
	if job.out == "" || answer.Findings == nil || answer.MidEpisode {
		return nil
	}
	if err := job.writeFollowed(writer, loaded, answer); err != nil {
		note := job.out + " was not written: " + words.OneLine(err.Error())
		answer.Notes = append(answer.Notes, note)
		job.say("%s", note)
		return nil
	}
	job.say("wrote %s, the contract that the log follows", job.out)
	return nil
}

// clipToExplain reads a clip's joints at the control rate.
func clipToExplain(path string, c *pb.Contract) (*explain.Clip, error) {
	if !slices.ContainsFunc(c.Signals, func(signal *pb.Signal) bool { return signal.Name == contract.RefJointPos }) {
		return nil, errors.New("--clip is for a contract that reads ref.joint_pos, and this one does not")
	}
	clip, err := motion.ReadAtControlRate(path, c, c.PolicyJoints)
	if err != nil {
		return nil, err
	}
	joints := map[string][]float64{}
	for _, name := range c.PolicyJoints {
		joints[name] = clip.Column(name)
	}
	return &explain.Clip{Path: path, Joints: joints, Frames: clip.Frames}, nil
}

func (job *explainJob) explain(loaded *load.Loaded) (answer *explain.Answer, err error) {
	err = job.readLog(func(ticks *trace.Reader) error {
		answer, err = explain.Trace(loaded.Controller, ticks, job.options)
		if err == nil {
			answer.Omissions = job.withDeployment(answer.Omissions, ticks.Header.MotorSpace)
		}
		return err
	})
	return answer, err
}

func (a *app) sayAnswer(path string, answer *explain.Answer) {
	ticks := "its " + counted(answer.Total, "tick")
	if answer.Explained && answer.Ticks < answer.Total {
		ticks = fmt.Sprintf("%d of %s", answer.Ticks, ticks)
	}
	verdict := "the contract reproduces " + ticks
	switch {
	case !answer.Explained:
		verdict = fmt.Sprintf("no set of up to %d known faults reproduces %s", explain.MaxCauses, ticks)
	case answer.MidEpisode:
		verdict = "only if it starts in mid-episode does the contract reproduce " + ticks
	case len(answer.Findings) == 1:
		verdict = "with this fault, " + verdict
	case len(answer.Findings) > 1:
		verdict = "with these faults, " + verdict
	}
	if answer.Rounding != "" {
		verdict += ", within the log's rounding to " + answer.Rounding
	}
	if answer.ReadingError > 0 {
		verdict += fmt.Sprintf(", but only to within %.2g, as the log lacks readings that the loop used", answer.ReadingError)
	}
	a.say("%s: %s%s", path, verdict, notCompared(answer.Omissions))
	a.sayFindings(answer.Findings)
	a.saySymptoms(answer)
	if answer.TooStill {
		a.say("  the log is too still to tell much: record one in which the robot moves, turns and resets")
	}
	if len(answer.Unseen) > 0 {
		a.say("  faults that this log would not show: %s", strings.Join(answer.Unseen, ", "))
	}
	for _, note := range answer.Notes {
		a.say("  %s", note)
	}
}

// saySymptoms points to the robot where the controller is not to blame. Beside a fault they would be its consequences.
func (a *app) saySymptoms(answer *explain.Answer) {
	if len(answer.Symptoms) == 0 || answer.Findings != nil && !answer.MidEpisode {
		return
	}
	a.say("  the controller does what the contract says, so look at the robot or at its model:")
	for _, symptom := range answer.Symptoms {
		a.say("    %s (%s)", words.OneLine(symptom.Message), symptom.Kind)
		if symptom.Advice != "" {
			a.say("      %s", symptom.Advice)
		}
	}
}

// writeFollowed writes nothing unless the log is clean under what it would write.
func (job *explainJob) writeFollowed(writer output.Writer, loaded *load.Loaded, answer *explain.Answer) error {
	if answer.Followed == nil {
		return errors.New("the log is not explained in full, or no contract can state its faults")
	}
	base, err := pathFrom(job.out, loaded.Files[0])
	if err != nil {
		return err
	}
	text, err := explain.Overlay(base, loaded, answer.Followed)
	if err != nil {
		return err
	}
	written, err := load.As(job.out, text)
	if err != nil {
		return err
	}
	again, err := job.explain(written)
	if err != nil || again.Findings != nil && !again.MidEpisode {
		return errors.Join(err, errors.New("the log does not follow it in full"))
	}
	return writer.Write(output.Of(output.Unedited("explain"), job.out, text))
}
