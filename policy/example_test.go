package policy_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/lockstep/lockstep/policy"
)

// A trained model of a desk lamp with four joints, and the motion that it tracks.
const (
	lampModel = "../internal/testkit/testdata/lamp.onnx"
	lampClip  = "../internal/testkit/testdata/lamp_clip.csv"
)

// lampSetup says what the program knows of its robot.
func lampSetup() policy.Setup {
	return policy.Setup{
		Joints:     []string{"swivel", "shoulder", "elbow", "nod"},
		Quaternion: policy.WXYZ,
		Signals:    []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel"},
		Clip:       lampClip,
	}
}

// idealLamp stands in for the hardware. Its joints are at once where they were told to be.
type idealLamp struct {
	position []float32
}

func (l *idealLamp) Read(state *policy.State) (age time.Duration, err error) {
	copy(state.JointPos, l.position)
	clear(state.JointVel)
	copy(state.RootQuat, []float32{1, 0, 0, 0})
	clear(state.RootAngVel)
	return 0, nil
}

func (l *idealLamp) Write(command *policy.Command) error {
	copy(l.position, command.Position)
	return nil
}

// A Loop keeps the time and calls the robot. It runs until its context ends, and then sends the stop.
func Example() {
	controller, err := policy.Open(lampModel, lampSetup())
	if err != nil {
		log.Fatal(err)
	}
	defer controller.Close()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	clock := &policy.SimulatedClock{} // Leave this out on a robot.
	options := policy.LoopOptions{
		Clock: clock,
		OnTick: func(policy.Stamps) {
			if clock.Now() >= time.Second {
				cancel()
			}
		},
	}
	robot := &idealLamp{position: controller.DefaultPose()}
	loop, err := policy.NewLoop(controller, robot, options)
	if err != nil {
		log.Fatal(err)
	}
	reason := loop.Run(ctx)
	fmt.Println("stopped at", clock.Now(), "because:", reason)
	// Output:
	// stopped at 1s because: context canceled
}

// Open refuses a model that does not fit the robot.
func ExampleOpen() {
	setup := lampSetup()
	setup.ControlHz = 100
	_, err := policy.Open(lampModel, setup)

	var refusal *policy.Refusal
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Kind)
	}
	// Output:
	// rate
}

// A program that keeps its own time calls Tick once in each period.
func ExampleController_Tick() {
	controller, err := policy.Open(lampModel, lampSetup())
	if err != nil {
		log.Fatal(err)
	}
	defer controller.Close()

	state := controller.State()
	upright, onItsSide := []float32{1, 0, 0, 0}, []float32{0.7071, 0.7071, 0, 0}
	for _, orientation := range [][]float32{upright, onItsSide, upright} {
		copy(state.JointPos, controller.DefaultPose())
		clear(state.JointVel)
		copy(state.RootQuat, orientation)
		clear(state.RootAngVel)

		command, err := controller.Tick(policy.Timing{})
		if err != nil {
			continue // There is no safe command yet, so send nothing.
		}
		// Send the command here, whether it is the policy's or the stop's.
		fmt.Println("stopped:", command.Stopped)
	}
	fmt.Println("tilted:", errors.Is(controller.Stopped(), policy.ErrTilted))
	// Output:
	// stopped: false
	// stopped: true
	// stopped: true
	// tilted: true
}
