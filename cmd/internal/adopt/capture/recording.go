// Package capture makes a contract and a trace of a live training environment, and checks a contract against one.
// The wheel's Python package reads the environment. All that is known of contracts is here.
package capture

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Recording is what python/lockstep/recording.py wrote in a folder. The two are always of one release.
type Recording struct {
	dir string

	Trainer, Task string
	PhysicsDt     float64 `json:"physics_dt"`
	Decimation    int
	Root          string
	Floating      bool
	// Model is a URDF or MJCF with the robot's bodies, or empty.
	Model      string
	Joints     []joint
	Inputs     []input
	Actions    []action
	ActionClip float64 `json:"action_clip"`
	Motion     *struct {
		Anchor string
		Bodies []string
	}
	Assumptions, Notes []string
	Recurrence         recurrence
	// Quaternion is the order of the trainer's own, unless it is empty. Those of the ticks are wxyz all the same.
	Quaternion string
	// Caveat is a sentence if the trainer is of a release that is not known.
	Caveat string
	unmanaged

	seeded []tick
	// signalNames gives, by a term's key, the signal that stands for it.
	signalNames map[string]string

	// takeImages fills these in. cameraNames goes by a term's key, and lenses words each simulated camera.
	images      []*pb.Image
	cameras     []*pb.Camera
	cameraNames map[string]string
	lenses      []string
}

type joint struct {
	Name, Mode     string
	Q0             float64
	Limits         [2]float64
	Kp, Kd, Effort *float64
	// ControlRange limits the target, in an environment without managers.
	ControlRange [2]float64 `json:"control_range"`
}

type input struct {
	Name, Layout string
	Shape        []int
	Terms        []term
}

type term struct {
	Name, Key, Kind string
	// Function words the call that computes it, and Source is a signal's.
	Function, Source string
	Joints           []string
	// Action names the one action term that is fed back, if it is not all of them.
	Action string
	// Lever is where in the root a velocity is measured.
	Lever      [3]float64
	Shape      []int
	Scale      []float64
	Clip       *[2]float64
	Frames     int
	Delay      int
	MostDelay  int `json:"most_delay"`
	Noise      map[string][]float64
	OtherNoise bool `json:"other_noise"`
	// Picture is set for a signal that could be an image.
	Picture *picture
}

// action has no mode and no joints if it is not known.
type action struct {
	Name, Class, Mode string
	Width             int
	Joints            []drivenJoint
}

type drivenJoint struct {
	Name          string
	Scale, Offset float64
	Clip          [2]float64
}

// Open reads a folder.
func Open(dir string) (*Recording, error) {
	r := &Recording{dir: dir}
	facts, err := os.ReadFile(filepath.Join(dir, "facts.json"))
	if err == nil {
		err = json.Unmarshal(facts, r)
	}
	if err == nil {
		r.seeded, err = r.readTicks("seeded.jsonl")
	}
	if err == nil && (r.PhysicsDt <= 0 || r.Decimation < 1 || len(r.Joints) == 0 || len(r.Inputs) == 0) {
		err = errors.New("it lacks its rate, its joints or its inputs")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is no recording of an environment: %w", dir, err)
	}
	if r.Model != "" && !filepath.IsAbs(r.Model) {
		r.Model = filepath.Join(dir, r.Model)
	}
	r.nameSignals()
	return r, nil
}

func (r *Recording) jointNames() []string {
	return lists.Map(r.Joints, func(j joint) string { return j.Name })
}

func (r *Recording) terms() []term {
	return slices.Concat(lists.Map(r.Inputs, func(in input) []term { return in.Terms })...)
}

func (r *Recording) has(kinds ...string) bool {
	return slices.ContainsFunc(r.terms(), func(t term) bool { return slices.Contains(kinds, t.Kind) })
}

func (r *Recording) followsMotion() bool {
	return r.Motion != nil && r.has("motion_command", "anchor_position", "anchor_rotation")
}
