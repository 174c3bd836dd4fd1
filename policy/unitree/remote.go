package unitree

import (
	"encoding/binary"
	"math"
)

// Buttons is a set of the remote's buttons.
type Buttons uint16

// The buttons, in the order of their bits.
const (
	R1 Buttons = 1 << iota
	L1
	Start
	Select
	R2
	L2
	F1
	F2
	A
	B
	X
	Y
	Up
	Right
	Down
	Left
)

// Remote is the state of the hand-held remote. Each axis of a stick is from -1 to 1, and grows to the right or upwards.
type Remote struct {
	Held                         Buttons
	LeftX, LeftY, RightX, RightY float32
}

func decodeRemote(raw *remoteBytes) Remote {
	axis := func(offset int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(raw[offset:])) }
	held := Buttons(binary.LittleEndian.Uint16(raw[2:]))
	return Remote{Held: held, LeftX: axis(4), RightX: axis(8), RightY: axis(12), LeftY: axis(20)}
}

// Velocity gives the forward speed, the sideways speed and the rate of turning that the sticks ask for, each from
// -1 to 1. A stick near its centre gives 0.
func (r Remote) Velocity() (velocity [3]float32) {
	const deadBand = 0.05
	for i, axis := range [...]float32{r.LeftY, -r.LeftX, -r.RightX} {
		if !(-deadBand < axis && axis < deadBand) {
			velocity[i] = max(-1, min(1, axis))
		}
	}
	return velocity
}
