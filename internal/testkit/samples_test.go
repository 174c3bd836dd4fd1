package testkit_test

import (
	"errors"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func TestTheLampsModelHasTheExamplesContract(t *testing.T) {
	stored, current := testkit.Load(t, testkit.LampModel()).Contract, testkit.Lamp(t).Contract
	if contract.Fingerprint(stored) != contract.Fingerprint(current) {
		t.Error("the lamp's contract has changed: run testdata/make.py lamp")
	}
}

func TestStampRefusesTheLampsModelForAnotherRateOrRobot(t *testing.T) {
	model, err := onnxfile.Read(testkit.LampModel())
	testkit.Must(t, err)
	_, err = stamp.Apply(testkit.Lamp(t).Controller, model, stamp.Options{TrainedHz: big.NewRat(100, 1)})
	testkit.WantError(t, err, "100 Hz")
	_, err = stamp.Apply(testkit.Walker(t).Controller, model, stamp.Options{TrainedHz: big.NewRat(50, 1)})
	testkit.WantError(t, err, "obs")
}

// The generated Python stamped the stored model, and Go stamps the copy.
func TestTheRuntimeGivesTheTrainersTargets(t *testing.T) {
	restamped := testkit.Stamp(t, testkit.Lamp(t), []byte(testkit.ReadFile(t, testkit.LampModel())))
	for _, model := range []string{testkit.LampModel(), restamped} {
		if gap, ticks := gapToTheTrainer(t, model); !(gap <= 1e-4) || ticks != 80 {
			t.Errorf("%s: over %d ticks, the targets differ by up to %g", model, ticks, gap)
		}
	}
}

// gapToTheTrainer gives the runtime the trainer's states, and leaves it its own reference, network and past targets.
func gapToTheTrainer(t *testing.T, model string) (gap float64, ticks int) {
	reader, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.LampTrace())), "lamp.jsonl")
	testkit.Must(t, err)
	signals := []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel"}
	controller, err := policy.Open(model, policy.Setup{
		Joints:        reader.Header.Joints,
		Quaternion:    policy.WXYZ,
		Signals:       signals,
		Clip:          testkit.LampClip(),
		WithoutGuards: true,
	})
	testkit.Must(t, err)
	for ; ; ticks++ {
		tick, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return gap, ticks
		}
		testkit.Must(t, err)
		for _, name := range signals {
			values, err := tick.Numbers(name)
			testkit.Must(t, err)
			vm.Buffer{Floats: controller.State().Signal(name)}.Set(values)
		}
		command, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
		targets, err := tick.Numbers("target")
		testkit.Must(t, err)
		for joint, target := range command.Position {
			gap = max(gap, math.Abs(float64(target)-targets[joint]))
		}
	}
}
