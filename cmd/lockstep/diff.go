package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/load"
)

// diffJob is one use of the command.
type diffJob struct {
	*app
	failOn, newDeployment string
	markdown, forGit      bool
}

func (a *app) diffCommand() *cobra.Command {
	job := &diffJob{app: a}
	command := &cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Say what changed between two contracts or models, and what that does to the robot",
		Example: "  lockstep diff released.onnx walk.cue --fail-on callers",
		RunE:    job.run,
	}
	flags := command.Flags()
	flags.StringVar(&job.failOn, "fail-on", diff.Training,
		"exit 1 only for this `class` or a more serious one: "+strings.Join(diff.Classes, ", ")+" or none. "+
			"callers covers all that changes what a robot does")
	flags.BoolVar(&job.markdown, "markdown", false, "print Markdown, for a pull request")
	flags.BoolVar(&job.forGit, "git", false, "take the arguments that git gives a diff driver")
	flags.StringVar(&job.newDeployment, "new-deployment", "", "a deployment `file` for NEW alone")
	a.deploymentFlag(command)
	return command
}

func (job *diffJob) run(command *cobra.Command, args []string) error {
	if job.forGit {
		return job.gitDiff(args)
	}
	if err := argumentCount(2, 2)(command, args); err != nil {
		return err
	}
	if choices := append(slices.Clone(diff.Classes), "none"); !slices.Contains(choices, job.failOn) {
		return fmt.Errorf("there is no class %q: %s", job.failOn, finding.Suggest(job.failOn, choices))
	}
	report, err := job.compare(args[0], args[1], cmp.Or(job.newDeployment, job.deployment))
	if err != nil {
		return err
	}
	job.result = report
	job.reported = report.Findings
	job.fails = report.Fails(job.failOn)
	job.text = report.Text()
	if job.markdown {
		job.text = report.Markdown()
	}
	return nil
}

func (a *app) compare(oldPath, newPath, newDeployment string) (*diff.Report, error) {
	// Each side waits for a child process, so the two are loaded at once.
	var older *load.Loaded
	var oldErr error
	var loading sync.WaitGroup
	loading.Go(func() { older, oldErr = load.Contract(oldPath, a.deployment) })
	newer, newErr := load.Contract(newPath, newDeployment)
	loading.Wait()
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, err
	}
	return diff.NewReport(older, newer), nil
}

// gitDiff never fails on a file, as git would then show no other.
func (a *app) gitDiff(args []string) error {
	const oldFile, newFile, fewest = 1, 4, 7
	if len(args) == 0 {
		return errors.New("--git takes its arguments from git")
	}
	a.say("lockstep diff %s", args[0])
	switch {
	case len(args) < fewest:
		a.say("It is not merged.")
	case args[oldFile] == os.DevNull || args[newFile] == os.DevNull:
		a.say("It exists on one side only.")
	default:
		text := ""
		if report, err := a.compare(args[oldFile], args[newFile], a.deployment); err != nil {
			text = fmt.Sprintf("It cannot be compared, so use git diff --no-ext-diff:\n%v\n", err)
		} else {
			text = report.Text()
		}
		a.text += strings.NewReplacer(args[oldFile], "a/"+args[0], args[newFile], "b/"+args[0]).Replace(text)
	}
	return nil
}
