package bake_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func baked(t *testing.T, loaded *load.Loaded, path string, caller lower.Caller) string {
	model, err := onnxfile.Read(path)
	testkit.Must(t, err)
	data, err := bake.Model(loaded.Controller, model, caller, stamp.Options{})
	testkit.Must(t, err)
	return testkit.WriteFile(t, "baked.onnx", string(data.Bytes()))
}

func wantSameAsTraces(t *testing.T, pairs ...string) {
	t.Helper()
	args := append([]string{"testdata/same_as_trace.py"}, pairs...)
	if output := testkit.Output(t, testkit.PythonCommand(t, "", args...)); output != "agree\n" {
		t.Error(output)
	}
}

// runtimeTrace has the Go runtime play two episodes of testkit.Several.
func runtimeTrace(t *testing.T, model string, caller lower.Caller) string {
	controller, err := policy.Open(model, policy.Setup{
		Joints:        caller.Joints,
		Quaternion:    policy.WXYZ,
		Signals:       []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel", "command", "scan", "contacts", "tokens"},
		WithoutGuards: !caller.Guarded,
	})
	testkit.Must(t, err)
	var text bytes.Buffer
	recorder, err := controller.Record(&text)
	testkit.Must(t, err)
	for step := range 24 {
		if step == 14 {
			controller.Reset()
		}
		wave := float32(math.Sin(float64(step)))
		state := controller.State()
		copy(state.JointPos, []float32{wave / 10, 0.3, 0, 0.4 - wave/10})
		copy(state.JointVel, []float32{wave, 0, 1, -wave})
		copy(state.RootQuat, []float32{1, wave / 20, 0, 0})
		copy(state.RootAngVel, []float32{wave, 0, 0})
		copy(state.Command, []float32{1 + wave, 0, 0})
		copy(state.Signal("scan"), []float32{wave, 1})
		testkit.Must(t, state.SetBools("contacts", []bool{wave > 0, true}))
		testkit.Must(t, state.SetIntegers("tokens", []int64{2, 0, int64(step)}))
		next := controller.Tick
		if controller.NeedsWarmUp() {
			next = controller.WarmUp
		}
		_, err := next(policy.Timing{})
		testkit.Must(t, errors.Join(err, controller.Stopped()))
	}
	testkit.Must(t, recorder.Close())
	return testkit.WriteFile(t, "run.jsonl", text.String())
}

func TestSeveralNetworksRunAsInTheRuntime(t *testing.T) {
	var pairs []string
	for _, loaded := range []*load.Loaded{testkit.Several(t), testkit.Several(t, testkit.WarmingUp...)} {
		model := testkit.JoinedModel(t, loaded)
		for _, guarded := range []bool{false, true} {
			caller := lower.Hardware(loaded.Contract)
			caller.Guarded = guarded
			pairs = append(pairs, baked(t, loaded, model, caller), runtimeTrace(t, model, caller))
		}
	}
	wantSameAsTraces(t, pairs...)
}

func TestRecordedControllersWithSeveralNetworks(t *testing.T) {
	var pairs []string
	for name, recorded := range testkit.PeersWithNetworks {
		path := testkit.Shared(t, "peers", name, recorded.File)
		text := testkit.ReadFile(t, path)
		if lines := strings.SplitAfter(text, "\n"); len(lines) > recorded.FreeTicks+2 {
			path = testkit.WriteFile(t, "start.jsonl", strings.Join(lines[:1+recorded.FreeTicks], ""))
		}
		reader, err := trace.NewReader(strings.NewReader(text), path)
		testkit.Must(t, err)
		caller := lower.Caller{Joints: reader.Header.Joints, ScalarLast: reader.Header.Quat == "xyzw"}
		loaded := testkit.Ready(t, name)
		pairs = append(pairs, baked(t, loaded, testkit.JoinedPeer(t, loaded, name), caller), path)
	}
	wantSameAsTraces(t, pairs...)
}
