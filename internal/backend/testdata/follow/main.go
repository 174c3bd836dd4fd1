// Follows a clip through guards, with the joints reversed and quaternions as xyzw. Each tick comes in as a reset flag and a State, and goes out as a State.
package main

import (
	"encoding/binary"
	"log"
	"os"
	"slices"

	"policy"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	file, err := os.Open(os.Args[1])
	must(err)
	clip, err := policy.ReadClip(file)
	must(err)
	joints := slices.Clone(policy.Joints[:])
	slices.Reverse(joints)
	bare, err := policy.ForSimulator(joints, policy.XYZW)
	must(err)
	controller := bare.WithGuards()
	var tick struct {
		Reset float32
		State policy.State
	}
	for binary.Read(os.Stdin, binary.LittleEndian, &tick) == nil {
		if tick.Reset == 1 {
			controller.Reset()
		}
		controller.Follow(clip, &tick.State)
		controller.Observe(&tick.State, &policy.Timing{}, &policy.Inputs{})
		must(controller.Act(&policy.Outputs{}, &policy.Command{}))
		must(controller.Stopped())
		must(binary.Write(os.Stdout, binary.LittleEndian, &tick.State))
	}
}
