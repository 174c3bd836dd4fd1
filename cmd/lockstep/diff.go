package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/adopt/anyfile"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/cmd/internal/verify/impact"
	"github.com/lockstep/lockstep/internal/base/finding"
)

// diffJob is one use of the command.
type diffJob struct {
	*app
	command                 *cobra.Command
	failOn, newDeployment   string
	revisions, trace, model string
	markdown, forGit        bool
	imports                 importer.Options
	copies                  copies
}

// diffResult is what diff prints as JSON.
type diffResult struct {
	*diff.Report
	Trace *impact.Result `json:"trace,omitempty"`
}

func (a *app) diffCommand() *cobra.Command {
	job := &diffJob{app: a, copies: copies{}}
	job.command = &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what changed between two contracts, models, configs or deployment files, and what that does",
		Example: "  lockstep diff released.onnx walk.cue --fail-on callers\n" +
			"  lockstep diff run1.onnx run2.onnx --trace run.jsonl\n" +
			"  lockstep diff --rev main walk.cue",
		RunE: job.run,
	}
	flags := job.command.Flags()
	flags.StringVar(&job.failOn, "fail-on", diff.Training,
		"exit 1 only for this `class` or a more serious one: "+strings.Join(diff.Classes, ", ")+" or none. "+
			"callers covers all that changes what a robot does")
	flags.BoolVar(&job.markdown, "markdown", false, "print Markdown, for a pull request")
	flags.StringVar(
		&job.revisions,
		"rev",
		"",
		"compare one file with this git `revision` of it, or between two as in v1..v2",
	)
	flags.BoolVar(&job.forGit, "git", false, "take the arguments that git gives a diff driver")
	flags.StringVar(&job.newDeployment, "new-deployment", "", "a deployment `file` for NEW alone")
	flags.StringVar(
		&job.trace,
		"trace",
		"",
		"run both on the states in this `file`, and measure how far their commands differ",
	)
	flags.StringVar(&job.model, "model", "", "with --trace, the ONNX `file` to run for a side that is no model")
	importFlags(job.command, &job.imports)
	a.deploymentFlag(job.command)
	a.logFlags(job.command)
	job.command.MarkFlagsMutuallyExclusive("rev", "git")
	return job.command
}

func (job *diffJob) run(command *cobra.Command, args []string) (err error) {
	defer func() { err = job.copies.finish(err) }()
	if job.forGit {
		return job.gitDriver(args)
	}
	if choices := append(slices.Clone(diff.Classes), "none"); !slices.Contains(choices, job.failOn) {
		return fmt.Errorf("there is no class %q: %s", job.failOn, finding.Suggest(job.failOn, choices))
	}
	if job.model != "" && job.trace == "" {
		return errors.New("--model is the network to run on a --trace, and has no use without one")
	}
	older, newer, err := job.sides(command, args)
	if err != nil {
		return err
	}
	result, err := job.compare(older, newer)
	if err != nil {
		return err
	}
	job.result = result
	job.reported = result.Findings
	job.fails = result.Fails(job.failOn)
	job.text = job.render(result)
	return nil
}

func (job *diffJob) sides(command *cobra.Command, args []string) (older, newer anyfile.Side, err error) {
	if command.Flags().Changed("rev") {
		return job.sidesInGit(args)
	}
	if err := argumentCount(2, 2)(command, args); err != nil {
		return older, newer, fmt.Errorf("%w, or lockstep diff --rev REV FILE", err)
	}
	older, newer = job.sidesOf(args[0], args[1])
	return older, newer, nil
}

func (job *diffJob) sidesOf(oldPath, newPath string) (older, newer anyfile.Side) {
	older = anyfile.Side{Path: oldPath, Deployment: job.deployment, Import: job.imports}
	newer = anyfile.Side{Path: newPath, Deployment: cmp.Or(job.newDeployment, job.deployment), Import: job.imports}
	return older, newer
}

func (job *diffJob) compare(oldSide, newSide anyfile.Side) (result diffResult, err error) {
	older, newer, err := anyfile.Pair(oldSide, newSide)
	if err != nil {
		return result, err
	}
	hasImportFlags := job.imports.Robot != "" || len(job.imports.Joints)+len(job.imports.Units) > 0
	if hasImportFlags && !older.IsConfig && !newer.IsConfig && !job.forGit {
		return result, errors.New("--robot, --joints and --units complete another project's config, and neither side is one")
	}
	if result.Report, err = diff.NewReport(older, newer); err != nil {
		return result, err
	}
	job.copies.rename(result.Findings)
	if job.trace != "" {
		err = job.measure(older, newer, &result)
	}
	return result, err
}

func (job *diffJob) render(result diffResult) string {
	if job.markdown {
		return result.Markdown()
	}
	return result.Text()
}
