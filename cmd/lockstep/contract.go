package main

import (
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
)

// checked is what check prints as JSON. Each map is by path.
type checked struct {
	Fingerprints           map[string]string   `json:"fingerprints"`
	DeploymentFingerprints map[string]string   `json:"deployment_fingerprints"`
	NotMoved               map[string][]string `json:"not_moved"`
	Notes                  map[string][]string `json:"notes,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "check CONTRACT...",
		Short:   "Find the mistakes in contracts, and print their fingerprints",
		Example: "  lockstep check walk.cue",
		Args:    argumentCount(1, math.MaxInt),
		RunE: func(_ *cobra.Command, paths []string) error {
			var all finding.List
			result := checked{map[string]string{}, map[string]string{}, map[string][]string{}, map[string][]string{}}
			a.result = result
			for _, path := range paths {
				err := a.check(path, result)
				if findings, ok := errors.AsType[finding.List](err); ok {
					all = append(all, findings...)
				} else if err != nil {
					return err
				}
			}
			return all.Err()
		},
	}
	a.deploymentFlag(command)
	return command
}

func (a *app) check(path string, result checked) error {
	loaded, err := load.Contract(path, a.deployment)
	if errors.Is(err, load.ErrOnlyARobot) {
		a.say("%s: ok, a robot that fits the schema. "+
			"Its joints and bodies are checked with a contract that imports it", path)
		return nil
	} else if err != nil {
		return err
	}
	c := loaded.Contract
	result.Fingerprints[path] = contract.Fingerprint(c)
	result.DeploymentFingerprints[path] = contract.DeploymentFingerprint(c)
	// A stamped model opens in spite of these.
	if findings := loaded.Senseless(); findings != nil {
		return findings
	}
	a.say("%s: ok, fingerprint %s, deployment %s", path, result.Fingerprints[path], result.DeploymentFingerprints[path])
	if notes := loaded.Notes(); notes != nil {
		result.Notes[path] = notes
		a.sayNotes(notes)
	}
	if !proto.Equal(c.ControlHz, c.Training.TunedHz) {
		result.NotMoved[path] = retime.WithoutRule(loaded.Controller)
		a.say("  it was tuned at another rate. No formula moves: %s.", strings.Join(result.NotMoved[path], "; "))
	}
	return nil
}
