// Command library runs a stamped model of the pup with the Go runtime, in a control loop of its own.
//
//	lockstep init pup --template pup && lockstep stamp pup/contract.cue pup/policy.onnx -o pup.onnx
//	go run ./examples/library pup.onnx
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/lockstep/lockstep/policy"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: library MODEL")
	}
	// Open refuses a model that does not fit this description of the robot.
	setup := policy.Setup{
		Quaternion: policy.WXYZ,
		Signals:    []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel", "command"},
	}
	for _, leg := range []string{"front_left", "front_right", "rear_left", "rear_right"} {
		setup.Joints = append(setup.Joints, leg+"_roll", leg+"_pitch", leg+"_knee")
	}
	controller, err := policy.Open(os.Args[1], setup)
	if err != nil {
		log.Fatal(err)
	}
	defer controller.Close()

	// These readings stand in for a robot that is upright, and then on its back.
	upright, overturned := []float32{1, 0, 0, 0}, []float32{0, 1, 0, 0}
	for _, orientation := range [][]float32{upright, upright, overturned} {
		state := controller.State()
		copy(state.JointPos, controller.DefaultPose())
		copy(state.RootQuat, orientation)
		copy(state.Command, []float32{0.5, 0, 0})
		clear(state.JointVel)
		clear(state.RootAngVel)
		command, err := controller.Tick(policy.Timing{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("first knee: target %.2f, Kp %g; stopped: %v\n", command.Position[2], command.Kp[2], controller.Stopped())
	}
}
