// Prints the ticks that need pictures, and the allocations of an episode.
package main

import (
	"fmt"
	"testing"

	"policy"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	controller := policy.ForRobotWithoutGuards()
	state, inputs, outputs, command := new(policy.State), new(policy.Inputs), new(policy.Outputs), new(policy.Command)
	pictures, images := new(policy.Pictures), new(policy.Images)
	var needed []int
	allocations := testing.AllocsPerRun(1, func() {
		controller.Reset()
		needed = needed[:0]
		for tick := range 10 {
			if controller.NeedsPictures() {
				needed = append(needed, tick)
				must(controller.Look(pictures, images))
			}
			must(controller.Observe(state, inputs))
			must(controller.Act(outputs, command))
		}
	})
	fmt.Print(needed, allocations)
}
