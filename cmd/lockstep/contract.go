package main

import (
	"errors"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/scaffold"
	"github.com/lockstep/lockstep/internal/show"
)

func (a *app) initCommand() *cobra.Command {
	var template string
	command := &cobra.Command{
		Use: "init DIR", Short: "Start a contract from a template", Args: argumentCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := scaffold.Init(args[0], template); err != nil {
				return err
			}
			path := filepath.Join(args[0], scaffold.ContractFile)
			a.result = map[string]string{"contract": path}
			a.say("wrote %s\nedit it, then run: lockstep check %[1]s", path)
			return nil
		},
	}
	command.Flags().StringVar(&template, "template", scaffold.Starter, "one of "+strings.Join(scaffold.Templates(), ", "))
	return command
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "check CONTRACT...", Short: "Validate contracts", Args: argumentCount(1, math.MaxInt),
		RunE: func(_ *cobra.Command, paths []string) error {
			var all finding.List
			fingerprints, deployments := map[string]string{}, map[string]string{}
			a.result = map[string]any{"fingerprints": fingerprints, "deployment_fingerprints": deployments}
			for _, path := range paths {
				loaded, err := load.Contract(path, a.deployment)
				if findings, ok := errors.AsType[finding.List](err); ok {
					all = append(all, findings...)
					continue
				} else if errors.Is(err, load.ErrOnlyARobot) {
					a.say("%s: ok, a robot that fits the schema. Its joints and bodies are checked with a contract that imports it", path)
					continue
				} else if err != nil {
					return err
				}
				fingerprints[path], deployments[path] = contract.Fingerprint(loaded.Contract), contract.DeploymentFingerprint(loaded.Contract)
				a.say("%s: ok, fingerprint %s, deployment %s", path, fingerprints[path], deployments[path])
			}
			return all.Err()
		},
	}
	a.deploymentFlag(command)
	return command
}

func (a *app) showCommand() *cobra.Command {
	var everyIndex bool
	command := a.contractCommand("show CONTRACT", "Print the resolved contract: joints, timing, derived values and the inputs' layout", 1,
		func(loaded *load.Loaded, _ []string) (err error) {
			if a.json {
				a.result, err = show.JSON(loaded.Controller)
			} else {
				a.text = show.Text(loaded.Controller, loaded.Trainer, everyIndex)
			}
			return err
		})
	command.Flags().BoolVar(&everyIndex, "indices", false, "list every element of every input")
	return command
}
