// Prints the allocations of a tick, and the size of the controller.
package main

import (
	"fmt"
	"testing"
	"unsafe"

	"policy"
)

func main() {
	controller := policy.ForRobotWithoutGuards()
	state, inputs, outputs, command := new(policy.State), new(policy.Inputs), new(policy.Outputs), new(policy.Command)
	pictures, images := new(policy.Pictures), new(policy.Images)
	fmt.Print(testing.AllocsPerRun(300, func() {
		if controller.Observe(state, inputs) != nil || controller.Look(pictures, images) != nil || controller.Act(outputs, command) != nil {
			panic("a step failed")
		}
	}), " ", unsafe.Sizeof(*controller))
}
