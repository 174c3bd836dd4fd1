package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/atomicfile"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/output"
)

// modelJob is a contract and a model, of which a command makes a new model.
type modelJob struct {
	*load.Loaded
	// model is empty if each network has its own file. files then gives those, by the networks' names.
	model, out        string
	files             map[string]string
	options           stamp.Options
	writer            output.Writer
	hasDeploymentFile bool
	// written, remark and notes are for the user.
	written, remark string
	notes           []string
}

// writeONNX writes the model that a function makes.
func (job *modelJob) writeONNX(build func() (io.Reader, error)) error {
	job.written = job.out
	if job.out == "" {
		return errors.New("-o is required: it names the new model")
	}
	if weights.Matches(job.out) {
		return fmt.Errorf("%s would be an ONNX model, and is named as another format", job.out)
	}
	return job.writer.Make(output.Model, job.out, build)
}

// stampBeside copies the weights only if they are to have another name.
func (job *modelJob) stampBeside() error {
	job.out = cmp.Or(job.out, job.model)
	if extension := filepath.Ext(job.model); !strings.EqualFold(filepath.Ext(job.out), extension) {
		return fmt.Errorf("-o names a copy of the weights, so it must end in %s. "+
			"Without -o, the stamp is written beside %s", extension, job.model)
	}
	file, err := weights.Read(job.model)
	if err != nil {
		return err
	}
	copied := filepath.Clean(job.out) != filepath.Clean(job.model)
	if err := job.succeed(&load.File{Path: job.model, Weights: file}); err != nil {
		return err
	}
	text, err := stamp.Beside(job.Controller, file, job.options, copied)
	if err != nil {
		return err
	}
	files := []output.File{output.Of(output.Stamp, job.out+stamp.BesideSuffix, text)}
	job.written = files[0].Path
	job.remark += "\nthe shapes of the network's tensors were not checked: only ONNX states them"
	if copied {
		original, err := os.Open(job.model)
		if err != nil {
			return err
		}
		defer original.Close()
		weightsCopy := output.File{File: atomicfile.File{Path: job.out, More: original}, Kind: output.WeightsCopy}
		files = append([]output.File{weightsCopy}, files...)
		job.written = job.out + " and " + job.written
	}
	// Weights that are their own contract get their stamp anew.
	job.writer.Inputs = slices.DeleteFunc(job.writer.Inputs, func(input string) bool {
		return input == job.model+stamp.BesideSuffix
	})
	return job.writer.Write(files...)
}

// onModel has a command take a contract and a model, and say what it wrote.
func (a *app) onModel(command *cobra.Command, action func(*modelJob) error) {
	var out string
	var trained rateFlag
	notes := notesFlag{}
	a.onContract(command, func(_ *cobra.Command, loaded *load.Loaded, args []string) error {
		files, err := bindFiles(args, contract.Names(loaded.Contract.Networks))
		if err != nil {
			return err
		}
		job := &modelJob{Loaded: loaded, files: files, out: out, hasDeploymentFile: a.deployment != ""}
		job.options = stamp.Options{TrainedHz: trained.hz, Notes: notes}
		job.writer = a.writer(loaded, slices.Collect(maps.Values(files))...)
		if files == nil {
			job.model = args[0]
			job.writer = a.writer(loaded, job.model)
		}
		err = action(job)
		if findings, ok := errors.AsType[finding.List](err); ok {
			return loaded.Sources.Locate(findings)
		}
		if err != nil {
			return err
		}
		a.sayWritten(job)
		return nil
	})
	a.outputFlag(command, &out, "the new model's `file`")
	command.Flags().Var(&trained, "trained-hz",
		"the control rate that the weights were trained at, needed if control_hz is not tuned_hz")
	command.Flags().Var(notes, "note", "record where the weights came from, as in run=2041. It may be repeated")
}

func (a *app) sayWritten(job *modelJob) {
	fingerprint := contract.Fingerprint(job.Contract)
	deployment := contract.DeploymentFingerprint(job.Contract)
	result := map[string]any{
		"model":                  job.out,
		"fingerprint":            fingerprint,
		"deployment_fingerprint": deployment,
		"remark":                 strings.TrimSpace(job.remark),
	}
	a.result = result
	a.say("wrote %s, fingerprint %s, deployment %s%s", job.written, fingerprint, deployment, job.remark)
	if job.files == nil {
		return
	}
	result["networks"], result["notes"] = job.files, append([]string{}, job.notes...)
	for _, network := range job.Contract.Networks {
		a.say("the network %s is %s", network.Name, job.files[network.Name])
	}
	a.sayNotes(job.notes)
}

func (a *app) stampCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "stamp CONTRACT MODEL... -o OUT",
		Short: "Check a model against a contract, and write the contract into its metadata or beside it",
		Example: "  lockstep stamp walk.cue policy.onnx -o walk.onnx\n" +
			"  lockstep stamp climb.cue encoder=enc.onnx policy=pol.onnx -o climb.onnx",
		Args: argumentCount(2, 1+contract.MaxNetworks),
	}
	a.onModel(command, (*modelJob).stamp)
	return command
}

func (job *modelJob) stamp() error {
	if weights.Matches(job.model) {
		return job.stampBeside()
	}
	return job.writeONNX(func() (io.Reader, error) {
		stamped, err := job.stampONNX()
		if stamped.Untested != nil {
			job.remark += "\nit has no test vectors, so Go's package policy will refuse it: " + stamped.Untested.Error()
		} else if stamped.NeedsLibrary {
			job.remark += "\nthe built-in executor cannot run it, so the robot needs ONNX Runtime's library"
		}
		return stamped.File.Reader(), err
	})
}

func (job *modelJob) stampONNX() (stamp.Stamped, error) {
	if job.files != nil {
		return job.join()
	}
	model, err := job.wholeModel()
	if err != nil {
		return stamp.Stamped{}, err
	}
	return stamp.Apply(job.Controller, model, job.options)
}

// wholeModel reads the one file, or joins those of the networks.
func (job *modelJob) wholeModel() (*onnxfile.Model, error) {
	if job.files == nil {
		model, err := onnxfile.Read(job.model)
		if err != nil {
			return nil, err
		}
		return model, job.succeed(&load.File{Path: job.model, Model: model})
	}
	joined, err := job.join()
	if err != nil {
		return nil, err
	}
	return onnxfile.Parse(joined.File.Bytes())
}
