package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/load"
)

func (a *app) diffCommand() *cobra.Command {
	var failOn, newDeployment string
	var markdown, forGit bool
	command := &cobra.Command{Use: "diff OLD NEW", Short: "Say what changed between two contracts or models, and what that does to the robot"}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if forGit {
			return a.gitDiff(args)
		}
		if err := argumentCount(2, 2)(command, args); err != nil {
			return err
		}
		if failOn != "none" && !slices.Contains(diff.Classes, failOn) {
			return fmt.Errorf("there is no class %q: %s", failOn, finding.Suggest(failOn, append(slices.Clone(diff.Classes), "none")))
		}
		report, err := a.compare(args[0], args[1], cmp.Or(newDeployment, a.deployment))
		if err != nil {
			return err
		}
		if a.result, a.worded, a.text = report, report.Findings, report.Text(); markdown {
			a.text = report.Markdown()
		}
		a.fails = report.Fails(failOn)
		return nil
	}
	command.Flags().StringVar(&failOn, "fail-on", diff.Training, "exit 1 only for this `class` or a graver one: "+strings.Join(diff.Classes, ", ")+" or none. callers covers all that changes what a robot does")
	command.Flags().BoolVar(&markdown, "markdown", false, "print Markdown, for a pull request")
	command.Flags().BoolVar(&forGit, "git", false, "take the arguments that git gives a diff driver")
	command.Flags().StringVar(&newDeployment, "new-deployment", "", "a deployment `file` for NEW alone")
	a.deploymentFlag(command)
	return command
}

func (a *app) compare(oldPath, newPath, newDeployment string) (*diff.Report, error) {
	older, err := load.Contract(oldPath, a.deployment)
	if err != nil {
		return nil, err
	}
	newer, err := load.Contract(newPath, newDeployment)
	if err != nil {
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
	switch a.say("lockstep diff %s", args[0]); {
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
