// Package fromlog recovers a contract from the log of a controller. Package origin finds what each column is, and this
// package finds the structure around that: histories, terms, clocks and the action.
//
// A column is one value of a network's input over the ticks. A block is a stretch of columns that holds the same frame
// at one or more ages, and only its newest frame is searched. A term is a run of a frame's columns with one formula.
// A column is quiet if it moves too little to be searched, so that only its neighbours can tell what it is.
//
// What the log does not show becomes a hole. To check the rest, the contract is also written with a stand-in for each
// hole, and the log is replayed against that. A column counts as identified only if that replay gives its values.
package fromlog

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Result says what a log showed.
type Result struct {
	// Columns counts those of all inputs, and Identified those that the contract accounts for.
	Columns    int   `json:"columns"`
	Identified int   `json:"identified"`
	Runs       []Run `json:"runs"`
	// Ticks and Episodes count what was searched and replayed.
	Ticks    int `json:"ticks"`
	Episodes int `json:"episodes"`
	// Targets counts the joints whose targets the replay gave.
	Targets int `json:"targets"`
	// Tolerance is what a replay of the log must allow for its rounding, or 0 if the usual one will do.
	Tolerance float64 `json:"tolerance,omitempty"`
	// StartsMidway tells that the first ticks follow from earlier ones that the log lacks.
	StartsMidway bool `json:"starts_midway,omitempty"`
	// MissedReadings counts the ticks whose sensors were not compared, as the loop used another reading.
	MissedReadings int `json:"missed_readings,omitempty"`
}

// recovery is all that has been found in a log.
type recovery struct {
	*log
	robot  draft.Robot
	env    Environment
	inputs []*tensor
	// outputs has the names of the network's outputs, and their columns.
	outputs []*output
	// action is nil if the targets could not be explained, and whyNoAction then says why.
	action      *action
	whyNoAction string
	// borrowed names the fed-back action that stands in for outputs which the log lacks.
	borrowed string

	sources []*origin.Source
	roles   map[*origin.Quantity]role
	// elements has the first so many sources by their places.
	elements  map[elementKey]*origin.Source
	indexed   int
	signals   []*pb.Signal
	rampRates []float64
	clocks    []*clock
	q0        map[string]float64
}

// Recover reads a log, and gives its contract. The robot has no joints unless the user gave one.
func Recover(ticks *trace.Reader, robot draft.Robot) (*draft.Contract, *Result, error) {
	r, err := search(ticks, robot, Environment{})
	if err != nil {
		return nil, nil, err
	}
	return r.write(false), r.result(), nil
}

func search(ticks *trace.Reader, robot draft.Robot, env Environment) (*recovery, error) {
	l, err := read(ticks)
	if err != nil {
		return nil, err
	}
	robot, err = l.completed(robot)
	if err != nil {
		return nil, err
	}
	r := &recovery{log: l, robot: robot, env: env}
	if err := r.find(); err != nil {
		return nil, err
	}
	if len(r.outputs) > 0 {
		return r, r.confirm()
	}
	if lent := r.withBorrowedOutputs(); lent != nil {
		if err := lent.find(); err != nil {
			return nil, err
		}
		if lent.action != nil {
			r = lent
		}
	}
	return r, r.confirm()
}

// find searches a second time if the first search shows that the log has missed some readings.
func (r *recovery) find() error {
	blank := *r
	if err := r.findOnce(); err != nil {
		return err
	}
	if len(r.missed) > 0 {
		return nil
	}
	r.missed = r.findMissedTicks()
	if len(r.missed) == 0 {
		return nil
	}
	*r = blank
	return r.findOnce()
}

func (r *recovery) findOnce() error {
	r.readTensors()
	if err := r.addSignals(); err != nil {
		return err
	}
	r.forgetMissedReadings()
	r.doubtFirstReset()
	r.addTime()
	r.findAction()
	r.addOutputs()
	r.identify()
	r.findDefaultPose()
	return nil
}

// unnamedRoot is the root body of a robot that is known only by its joints.
const unnamedRoot = "base"

// completed gives the user's robot, which must have the log's joints, or else one of just those.
func (l *log) completed(robot draft.Robot) (draft.Robot, error) {
	if len(robot.Joints) == 0 {
		robot.Root = unnamedRoot
		robot.Joints = lists.Map(l.header.Joints, func(name string) draft.Joint { return draft.Joint{Name: name} })
	}
	known := robot.JointNames()
	for _, name := range l.header.Joints {
		if !slices.Contains(known, name) {
			f := finding.New(finding.UnknownName, "", "the log has the joint %q, and the robot does not", name)
			return robot, finding.List{f.WithHint(finding.Suggest(name, known)).At(l.header.Position)}
		}
	}
	if robot.Base == "" && (l.has(contract.RootQuat) || l.has(contract.RootAngVel)) {
		robot.Base = "floating"
	}
	robot.Quaternion = cmp.Or(robot.Quaternion, "unknown")
	if l.isRaw {
		// The log's values are taken as they are, so a mount would turn them a second time.
		robot.IMU = nil
		robot.Quaternion = cmp.Or(l.header.Quat, robot.Quaternion)
	}
	return robot, nil
}
