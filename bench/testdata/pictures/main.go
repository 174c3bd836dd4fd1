// Prints the quickest of many calls of generated Go's Look, its allocations, and the controller's size.
package main

import (
	"fmt"
	"testing"
	"time"
	"unsafe"

	"policy"
)

func main() {
	controller, pictures, images := policy.ForRobotWithoutGuards(), new(policy.Pictures), new(policy.Images)
	for i := range pictures.Top {
		pictures.Top[i] = uint8(i * i)
	}
	quickest := time.Hour
	allocations := testing.AllocsPerRun(100, func() {
		start := time.Now()
		if controller.Look(pictures, images) != nil {
			panic("the picture was refused")
		}
		quickest = min(quickest, time.Since(start))
	})
	fmt.Printf("Go: %.2f ms, %v allocations, %.1f MB\n", 1e3*quickest.Seconds(), allocations,
		float64(unsafe.Sizeof(*controller))/1e6)
}
