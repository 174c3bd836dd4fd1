// Command balance runs a generated controller in a small simulator: once as it should be run,
// and once with the quaternion order mixed up, which keeps every shape valid.
package main

import (
	"fmt"
	"log"
	"math"

	"github.com/lockstep/lockstep/examples/balance/policy"
)

// network stands in for a trained model. On a robot, ONNX Runtime would run here.
func network(in *policy.Inputs, out *policy.Outputs) {
	weights := [8]float32{3, 0, 0, 0, 1.6, 0, 0.35, 0.35}
	var action float32
	for i, weight := range weights {
		action += weight * in.Obs[i]
	}
	out.Actions = [2]float32{action, action}
}

// run balances for five seconds, with a controller that is told the given quaternion order.
func run(order policy.QuaternionOrder) (string, error) {
	controller, err := policy.ForSimulator(simulatorJoints, order)
	if err != nil {
		return "", err
	}
	var (
		inputs  policy.Inputs
		outputs policy.Outputs
		command policy.Command
	)
	robot := simulator{pitch: 0.2}
	for tick := range int(5 * policy.ControlHz) {
		state := robot.sense()
		if err := controller.Observe(&state, &inputs); err != nil {
			return "", err
		}
		network(&inputs, &outputs)
		if err := controller.Act(&outputs, &command); err != nil {
			return "", err
		}
		for range policy.Decimation["toy"] {
			robot.step(command.Torque, 1/policy.PhysicsHz["toy"])
		}
		if math.Abs(robot.pitch) > 1 {
			return fmt.Sprintf("falls after %.1f s", float64(tick)*policy.ControlDt), nil
		}
	}
	return fmt.Sprintf("upright after 5 s, tilted %.3f rad", math.Abs(robot.pitch)), nil
}

func main() {
	for _, trial := range []struct {
		title string
		order policy.QuaternionOrder
	}{{"xyzw, as the simulator gives it", policy.XYZW}, {"read as wxyz by mistake", policy.WXYZ}} {
		outcome, err := run(trial.order)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", trial.title, outcome)
	}
}
