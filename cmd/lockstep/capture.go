package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/capture"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/language/load"
)

// captureJob is one use of the command.
type captureJob struct {
	*app
	task       capture.Task
	out, check string
	// recording and model are for the wheel's Python package, which makes the recording itself.
	recording, model string
}

func (a *app) captureCommand() *cobra.Command {
	job := &captureJob{app: a}
	command := &cobra.Command{
		Use:     "capture (--mjlab | --playground) TASK -o DIR",
		Short:   "Write a contract from a live training environment, or check a contract against one",
		Example: "  lockstep capture --mjlab Mjlab-Velocity-Flat-Unitree-G1 -o contract",
		Args:    argumentCount(0, 0),
	}
	command.RunE = job.run
	flags := command.Flags()
	flags.StringVar(&job.task.Name, "mjlab", "", "the `task`, as mjlab's registry names it")
	flags.StringVar(&job.task.Playground, "playground", "", "the `task`, as MuJoCo Playground's registry names it")
	flags.BoolVar(&job.task.NoMeshes, "no-meshes", false, "strip a Playground model's meshes, and download nothing")
	a.outputFlag(command, &job.out, "the `folder` for contract.cue and trace.jsonl")
	flags.StringVar(&job.check, "check", "", "write nothing, and fail unless the environment follows this `contract`")
	flags.StringVar(&job.task.Motion, "motion", "", "a tracking task's clip, as an .npz `file`")
	flags.StringArrayVar(&job.task.Imports, "import", nil, "a Python `module` that registers the task")
	flags.IntVar(&job.task.Steps, "steps", 64, "how many times the environment is stepped")
	flags.Uint32Var(&job.task.Seed, "seed", 0, "the seed of the environment and of its actions")
	flags.StringVar(&job.recording, "recording", "", "")
	flags.StringVar(&job.model, "model", "", "")
	flags.Lookup("recording").Hidden = true
	flags.Lookup("model").Hidden = true
	return command
}

func (job *captureJob) run(command *cobra.Command, _ []string) (err error) {
	var stated *load.Loaded
	switch {
	case job.task.Playground != "" && job.task.Name+job.task.Motion != "":
		return errors.New("--playground goes with neither --mjlab nor --motion")
	case job.task.NoMeshes && job.task.Playground == "":
		return errors.New("--no-meshes is for a task of --playground")
	case (job.task.String() == "") == (job.recording == "") || (job.out == "") == (job.check == ""):
		return errors.New("give --mjlab TASK or --playground TASK, and either -o DIR or --check CONTRACT")
	case job.check != "":
		stated, err = load.Contract(job.check, "")
	default:
		err = capture.CheckReplaceable(job.writer(nil), job.out)
	}
	if err != nil {
		return err
	}
	if job.recording == "" {
		job.recording, err = scratch.Dir()
		if err != nil {
			return err
		}
		defer func() { _ = scratch.Remove(job.recording) }()
		if err := recordTask(command, job.task, job.recording); err != nil {
			return err
		}
	}
	recorded, err := capture.Open(job.recording)
	if err != nil {
		return err
	}
	var proof *capture.Proof
	if stated != nil {
		proof, err = recorded.Check(stated, job.model)
	} else {
		proof, err = recorded.Write(job.writer(nil), job.out)
	}
	job.sayCaptured(proof, job.check, err == nil)
	return err
}

// recordTask shows the simulator's own output only if it fails for a cause of its own.
func recordTask(command *cobra.Command, task capture.Task, dir string) error {
	command.PrintErrf("recording %s on the CPU; the first time, compiling the simulator takes a minute or two\n",
		words.OneLine(task.String()))
	var log bytes.Buffer
	err := task.Record(dir, &log)
	if err != nil && strings.Contains(log.String(), "Traceback") {
		command.PrintErr(log.String())
	}
	return err
}

func (a *app) sayCaptured(proof *capture.Proof, checked string, agrees bool) {
	if proof == nil {
		return
	}
	if proof.Files != nil {
		a.say("wrote %s", strings.Join(proof.Files, ", "))
	}
	if !agrees && proof.Files != nil {
		a.say("the contract does not reproduce the environment yet: edit it until lockstep replay passes")
	}
	if !agrees {
		return
	}
	if checked != "" {
		a.sayAgreement("the environment and "+checked, &proof.Report, replay.Defaults())
	} else {
		a.sayAgreement("the trace and the contract", &proof.Report, replay.Defaults())
		a.say("the robot must supply:")
		var rows []string
		for _, name := range slices.Sorted(maps.Keys(proof.Signals)) {
			rows = append(rows, fmt.Sprintf("  %s\t%s", name, words.OneLine(proof.Signals[name])))
		}
		a.table(rows...)
	}
	a.sayNotes(proof.Notes)
	a.result = struct {
		*capture.Proof
		Text string `json:"text"`
	}{proof, strings.TrimSpace(a.text)}
}
