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
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/language/load"
)

func (a *app) captureCommand() *cobra.Command {
	var task capture.Task
	var out, check, recording, model string
	command := &cobra.Command{Use: "capture --mjlab TASK -o DIR", Short: "Take a contract and a trace from a live training environment, or check a contract against one", Args: argumentCount(0, 0)}
	command.RunE = func(*cobra.Command, []string) (err error) {
		var stated *load.Loaded
		switch {
		case (task.Name == "") == (recording == "") || (out == "") == (check == ""):
			return errors.New("give --mjlab TASK, and either -o DIR or --check CONTRACT")
		case check != "":
			stated, err = load.Contract(check, "")
		default:
			err = capture.CheckReplaceable(a.writer(nil), out)
		}
		if err != nil {
			return err
		}
		if recording == "" {
			if recording, err = scratch.Dir(); err != nil {
				return err
			}
			defer func() { _ = scratch.Remove(recording) }()
			if err := recordTask(command, task, recording); err != nil {
				return err
			}
		}
		recorded, err := capture.Open(recording)
		if err != nil {
			return err
		}
		var proof *capture.Proof
		if stated != nil {
			proof, err = recorded.Check(stated, model)
		} else {
			proof, err = recorded.Write(a.writer(nil), out)
		}
		a.sayProof(proof, check, err == nil)
		return err
	}
	flags := command.Flags()
	flags.StringVar(&task.Name, "mjlab", "", "the `task`, as mjlab's registry names it")
	a.outputFlag(command, &out, "the `folder` for contract.cue and trace.jsonl")
	flags.StringVar(&check, "check", "", "write nothing, and fail unless the environment follows this `contract`")
	flags.StringVar(&task.Motion, "motion", "", "a tracking task's clip, as an .npz `file`")
	flags.StringArrayVar(&task.Imports, "import", nil, "a Python `module` that registers the task")
	flags.IntVar(&task.Steps, "steps", 64, "how often the environment is stepped")
	flags.Uint32Var(&task.Seed, "seed", 0, "the seed of the environment and of its actions")
	// These two are for the wheel's Python package, which has made the recording itself.
	flags.StringVar(&recording, "recording", "", "")
	flags.StringVar(&model, "model", "", "")
	flags.Lookup("recording").Hidden, flags.Lookup("model").Hidden = true, true
	return command
}

// recordTask shows the simulator's own output only if it fails for a cause of its own.
func recordTask(command *cobra.Command, task capture.Task, dir string) error {
	command.PrintErrf("recording %s on the CPU; the first time, compiling the simulator takes a minute or two\n", words.OneLine(task.Name))
	var log bytes.Buffer
	err := task.Record(dir, &log)
	if err != nil && strings.Contains(log.String(), "Traceback") {
		command.PrintErr(log.String())
	}
	return err
}

func (a *app) sayProof(proof *capture.Proof, checked string, agrees bool) {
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
	a.sayAgreement(map[bool]string{true: "the trace and the contract", false: "the environment and " + checked}[checked == ""], &proof.Report, replay.Defaults())
	if checked == "" {
		a.say("the robot must supply:")
		a.table(lists.Map(slices.Sorted(maps.Keys(proof.Signals)), func(name string) string { return fmt.Sprintf("  %s\t%s", name, words.OneLine(proof.Signals[name])) })...)
	}
	for _, note := range proof.Notes {
		a.say("note: %s", words.OneLine(note))
	}
	a.result = struct {
		*capture.Proof
		Text string `json:"text"`
	}{proof, strings.TrimSpace(a.text)}
}
