package bake_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
)

// runsLikeItsParts bakes each network for the robot, without guards and with them, and compares it with the network between NumPy's steps.
func runsLikeItsParts(t *testing.T, loaded *load.Loaded, networks ...string) {
	t.Helper()
	args := []string{"testdata/same_commands.py"}
	for _, path := range networks {
		network, err := onnxfile.Read(path)
		testkit.Must(t, err)
		args = append(args, path)
		for _, guarded := range []bool{false, true} {
			caller := lower.Hardware(loaded.Contract)
			caller.Guarded = guarded
			data, err := bake.Model(loaded.Controller, network, caller, stamp.Options{})
			testkit.Must(t, err)
			baked := testkit.WriteFile(t, "baked.onnx", string(data.Bytes()))
			if !proto.Equal(testkit.Load(t, baked).Contract, loaded.Contract) {
				t.Error("the baked model does not carry its contract")
			}
			args = append(args, baked)
		}
	}
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	if output := testkit.Output(t, testkit.PythonCommand(t, packages, args...)); output != "agree\n" {
		t.Error(output)
	}
}

func TestRealNetworks(t *testing.T) {
	testkit.Python(t)
	testkit.Shared(t, "peers")
	for _, name := range testkit.Recorded {
		t.Run(name, func(t *testing.T) { runsLikeItsParts(t, testkit.Ready(t, name), testkit.RealModel(t, name)) })
	}
}

func TestNetworksOfEveryOpsetWithClashingNames(t *testing.T) {
	dir := t.TempDir()
	paths := strings.Fields(testkit.Output(t, testkit.PythonCommand(t, "", "testdata/awkward_networks.py", dir)))
	const stop = `deployment: {stop: {mode: {left_hip: "hold", left_knee: "grip", otherwise: "damp"}, kd: 3}, sign: right_knee: -1}`
	runsLikeItsParts(t, testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", stop)), paths...)
}

func TestPicturesAndChunks(t *testing.T) {
	loaded := testkit.Arms(t, testkit.Queue)
	runsLikeItsParts(t, loaded, testkit.WriteFile(t, "act.onnx", string(testkit.Model(t, testkit.Perceptron(loaded, "Tanh", 4), nil))))
}

func TestCommandsBetweenTicks(t *testing.T) {
	const publishing = `
		action: command: torque: left_knee: "5 * (target - fresh.joint_pos)"
		deployment: {stop: {mode: "hold", kd: 3}, publish_hz: 500, publish_ema: 0.2}`
	loaded := testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", publishing))
	network := testkit.Model(t, testkit.Perceptron(loaded, "Tanh", 4), nil)
	runsLikeItsParts(t, loaded, testkit.WriteFile(t, "walk.onnx", string(network)))
}

func TestGuardsNeedAStop(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	network, err := onnxfile.Parse(testkit.Model(t, testkit.Perceptron(loaded, "Tanh", 4), nil))
	testkit.Must(t, err)
	caller := lower.Hardware(loaded.Contract)
	caller.Guarded = true
	_, err = bake.Model(loaded.Controller, network, caller, stamp.Options{})
	testkit.WantError(t, err, "deployment.stop: not stated")
}
