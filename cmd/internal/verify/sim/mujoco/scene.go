// Package mujoco steps and draws a scene with the MuJoCo of the user's Python.
//
// Python compiles the scene, and draws it. The steps run in this process, in the library that Python's package holds,
// so a step costs no message. MuJoCo's structures change between versions, so Python also says where each array is.
package mujoco

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/tool"
)

//go:embed *.py
var scripts embed.FS

// Request says which robot a scene is to hold, and how it starts.
type Request struct {
	Scene      string        `json:"scene"`
	IsFloating bool          `json:"is_floating"`
	Joints     []WantedJoint `json:"joints"`
	// Armature, unless it is nil, replaces that of each of the joints.
	Armature *float64 `json:"armature"`
	// The step is shortened until it divides Period, and is no longer than LongestStep.
	Period      float64 `json:"period"`
	LongestStep float64 `json:"longest_step"`

	// Keyframe, unless it is empty, is the whole start. Otherwise the robot is turned so that its Anchor has
	// AnchorQuat, if that is given, moved sideways by Shift, and put on the ground.
	Keyframe   string     `json:"keyframe"`
	Anchor     string     `json:"anchor"`
	AnchorQuat []float64  `json:"anchor_quat"`
	Shift      [2]float64 `json:"shift"`

	// Sensors has the signals to look for, each with the names of its elements if it has any.
	Sensors   map[string][]string `json:"sensors"`
	Cameras   []string            `json:"cameras"`
	IsWatched bool                `json:"is_watched"`
}

// WantedJoint is one of the contract's. What is nil is left to the scene.
type WantedJoint struct {
	Name   string      `json:"name"`
	Limits *[2]float64 `json:"limits"`
	Start  *float64    `json:"start"`
}

// Place is where a joint's position and velocity start in their arrays.
type Place struct {
	Qpos int `json:"qpos"`
	Dof  int `json:"dof"`
}

// Joint has what the file itself says of a joint, or nil.
type Joint struct {
	Place
	Kp     *float64    `json:"kp"`
	Kd     *float64    `json:"kd"`
	Effort *float64    `json:"effort"`
	Limits *[2]float64 `json:"limits"`
	// IsDampedByJoint tells that Kd was the joint's own damping, which is now 0.
	IsDampedByJoint bool `json:"is_damped_by_joint"`
}

// Scene is one that has been compiled. Its actuators are turned off.
type Scene struct {
	Version    string  `json:"version"`
	Timestep   float64 `json:"timestep"`
	IsImplicit bool    `json:"is_implicit"`
	// Joints follows the request's. Base is the robot's free joint, or nil.
	Joints []Joint `json:"joints"`
	Base   *Place  `json:"base"`
	// Top is the robot's first body. Bodies and SolidGeoms are the robot's too.
	Top        int            `json:"top"`
	Bodies     map[string]int `json:"bodies"`
	SolidGeoms []int          `json:"solid_geoms"`
	// Sensors gives, for each signal, the places of its elements in the sensors' data.
	Sensors     map[string][]int `json:"sensors"`
	Cameras     []string         `json:"cameras"`
	Start       []float64        `json:"start"`
	StartSpeeds []float64        `json:"start_speeds"`
	Notes       []string         `json:"notes"`

	layout
	python, dir string
	library     *library
	model       unsafe.Pointer
}

// layout is the part of Python's answer that only this package reads.
type layout struct {
	Misfit    string `json:"misfit"`
	Library   string `json:"library"`
	BodyFrame int32  `json:"body_frame"`
	Arrays    map[string]struct {
		Offset uintptr `json:"offset"`
		Size   int     `json:"size"`
	} `json:"arrays"`
}

// Prepare compiles a scene. One that cannot hold the robot gives a finding.List. The caller must Close the result.
func Prepare(request Request) (_ *Scene, err error) {
	if _, err := os.Stat(request.Scene); err != nil {
		return nil, err
	}
	s := &Scene{}
	if s.python, err = tool.Python("mujoco"); err != nil {
		return nil, err
	}
	if s.dir, err = scratch.Dir(); err != nil {
		return nil, err
	}
	if err := s.compile(request); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Scene) compile(request Request) (err error) {
	path := request.Scene
	if request.Scene, err = filepath.Abs(path); err != nil {
		return err
	}
	if err := os.CopyFS(s.dir, scripts); err != nil {
		return err
	}
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	command, complaints := s.script(s.python, "prepare.py", "disable")
	command.Stdin = bytes.NewReader(text)
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s cannot prepare %s: %s", s.python, path, lastLine(complaints, err))
	}
	if text, err = os.ReadFile(filepath.Join(s.dir, "answer.json")); err != nil {
		return err
	}
	if err := json.Unmarshal(text, s); err != nil {
		return err
	}
	if s.Misfit != "" {
		return finding.New(finding.Invalid, "", "%s", s.Misfit).At(finding.Position{File: path}).Err()
	}
	return s.load()
}

// script runs in the temporary folder, which also takes the log that MuJoCo may write.
func (s *Scene) script(interpreter, name, graphics string) (_ *exec.Cmd, complaints *bytes.Buffer) {
	interpreter, _ = filepath.Abs(interpreter) // it was found, so there is a working folder
	complaints = &bytes.Buffer{}
	command := exec.Command(interpreter, name)
	command.Dir, command.Stderr = s.dir, complaints
	command.Env = append(os.Environ(), "MUJOCO_GL="+graphics, "OPENBLAS_NUM_THREADS=1", "PYTHONUTF8=1")
	return command, complaints
}

func lastLine(complaints *bytes.Buffer, exit error) string {
	text := strings.TrimSpace(complaints.String())
	return cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], fmt.Sprint(exit))
}

// Close frees the scene, once its Physics and its Displays are closed.
func (s *Scene) Close() {
	if s.model != nil {
		s.library.deleteModel(s.model)
	}
	_ = scratch.Remove(s.dir) // a temporary folder that stays is no reason to fail
}
