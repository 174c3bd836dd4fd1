package main

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
)

// checkJob is one use of the command. Its exported fields are what it prints as JSON, and each map is by path.
type checkJob struct {
	Fingerprints map[string]string `json:"fingerprints"`
	// DeploymentFingerprints is empty if there are several robots.
	DeploymentFingerprints map[string]string   `json:"deployment_fingerprints"`
	Pairs                  []checkedPair       `json:"pairs,omitempty"`
	NotMoved               map[string][]string `json:"not_moved"`
	Notes                  map[string][]string `json:"notes,omitempty"`

	app      *app
	findings finding.List
	robots   []*load.File
}

// checkedPair is one contract on one robot.
type checkedPair struct {
	Contract              string `json:"contract"`
	Deployment            string `json:"deployment"`
	OK                    bool   `json:"ok"`
	DeploymentFingerprint string `json:"deployment_fingerprint,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	var deployments []string
	command := &cobra.Command{
		Use:     "check CONTRACT...",
		Short:   "Find the mistakes in contracts, and print their fingerprints",
		Example: "  lockstep check walk.cue\n  lockstep check runs/*.cue models/*.onnx --deployment robots/*.cue",
		Args:    cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, paths []string) error {
			if err := argumentCount(1, math.MaxInt)(command, slices.Concat(paths, deployments)); err != nil {
				return err
			}
			job := &checkJob{
				Fingerprints:           map[string]string{},
				DeploymentFingerprints: map[string]string{},
				NotMoved:               map[string][]string{},
				Notes:                  map[string][]string{},
				app:                    a,
			}
			a.result = job
			return job.run(paths, deployments)
		},
	}
	command.Flags().StringArrayVar(&deployments, "deployment", nil,
		"a CUE `file` with one robot's deployment. Give several, and each contract is checked on each robot")
	return command
}

// keep holds on to findings, so that the other files are checked too. It returns any other error.
func (job *checkJob) keep(err error) error {
	if findings, ok := errors.AsType[finding.List](err); ok {
		job.findings = append(job.findings, findings...)
		return nil
	}
	return err
}

// checkedFile is a file that has been read. A model's bytes are not kept.
type checkedFile struct {
	path       string
	deployment *load.File
	contract   *load.Loaded
	err        error
}

// readAll reads some files, as many at once as there are processors.
func readAll(paths, deployments []string) []checkedFile {
	files := lists.Map(slices.Concat(deployments, paths), func(path string) checkedFile { return checkedFile{path: path} })
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	var reading sync.WaitGroup
	for i := range files {
		turns <- struct{}{}
		reading.Go(func() {
			files[i].read(i < len(deployments))
			<-turns
		})
	}
	reading.Wait()
	return files
}

// read takes a file that holds a deployment for one even without the flag, as a shell's * gives that to one file only.
func (c *checkedFile) read(isDeployment bool) {
	read := load.Read
	if isDeployment {
		read = load.ReadCUE
	}
	file, err := read(c.path)
	switch {
	case err != nil:
		c.err = err
	case isDeployment || file.IsDeployment():
		c.deployment = file
	case file.IsRobot():
		c.err = file.CheckRobot()
	default:
		c.contract, c.err = file.Contract()
	}
}

func (job *checkJob) run(paths, deployments []string) error {
	files := readAll(paths, deployments)
	lostRobots := false
	for i, file := range files {
		if err := job.keep(file.err); err != nil {
			return err
		}
		lostRobots = lostRobots || file.err != nil && i < len(deployments)
		if file.deployment != nil {
			job.robots = append(job.robots, file.deployment)
		}
	}
	hasContracts := slices.ContainsFunc(files, func(file checkedFile) bool { return file.contract != nil })
	for _, file := range files {
		var err error
		switch {
		case file.contract != nil && (job.robots != nil || !lostRobots):
			err = job.contract(file.path, file.contract)
		case file.deployment != nil && !hasContracts:
			err = job.deploymentAlone(file.deployment)
		case file.contract == nil && file.deployment == nil && file.err == nil:
			job.app.say("%s: ok, a robot that fits the schema. "+
				"Its joints and bodies are checked with a contract that imports it", file.path)
		}
		if err := job.keep(err); err != nil {
			return err
		}
	}
	// A mistake in one file shows with each that it is paired with.
	seen := map[string]bool{}
	return slices.DeleteFunc(job.findings, func(f *finding.Finding) bool {
		isRepeat := seen[f.String()]
		seen[f.String()] = true
		return isRepeat
	}).Err()
}

func (job *checkJob) deploymentAlone(file *load.File) error {
	if err := file.CheckDeployment(); err != nil {
		return err
	}
	job.app.say("%s: ok, a deployment that fits the schema. The rest is checked with a contract", file.Path)
	return nil
}

// contract checks one on each robot, or with its own deployment if there are none.
func (job *checkJob) contract(path string, loaded *load.Loaded) error {
	robots := job.robots
	if robots == nil {
		robots = []*load.File{nil}
	}
	isValid := false
	for _, robot := range robots {
		fingerprint, err := job.onRobot(path, loaded, robot)
		if robot != nil {
			job.Pairs = append(job.Pairs, checkedPair{path, robot.Path, err == nil, fingerprint})
		}
		isValid = isValid || err == nil
		if err := job.keep(err); err != nil {
			return err
		}
	}
	if isValid {
		job.remarks(path, loaded)
	}
	return nil
}

// onRobot checks one pair, and gives its deployment's fingerprint if it has one.
func (job *checkJob) onRobot(path string, loaded *load.Loaded, robot *load.File) (fingerprint string, err error) {
	deployed, err := loaded.On(robot)
	if err == nil {
		fingerprint = contract.DeploymentFingerprint(deployed.Contract)
		job.Fingerprints[path] = contract.Fingerprint(deployed.Contract)
		// A stamped model opens in spite of these.
		err = deployed.Senseless().Err()
	}
	subject := path
	if len(job.robots) > 1 {
		subject += " on " + robot.Path
	} else if fingerprint != "" {
		job.DeploymentFingerprints[path] = fingerprint
	}
	if err == nil {
		job.app.say("%s: ok, fingerprint %s, deployment %s", subject, job.Fingerprints[path], fingerprint)
	} else if robot != nil {
		job.app.say("%s on %s: refused", path, robot.Path)
	}
	return fingerprint, err
}

// remarks says what a valid contract may not mean as its author thinks.
func (job *checkJob) remarks(path string, loaded *load.Loaded) {
	if notes := loaded.Notes(); notes != nil {
		job.Notes[path] = notes
		job.app.sayNotes(notes)
	}
	if c := loaded.Contract; !proto.Equal(c.ControlHz, c.Training.TunedHz) {
		job.NotMoved[path] = retime.WithoutRule(loaded.Controller)
		job.app.say("  it was tuned at another rate. Not converted: %s.", strings.Join(job.NotMoved[path], "; "))
	}
}
