package health

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/base/spatial"
)

const fallAdvice = "if the controller has no fault, look for a push, a slip, a heavy load or a command " +
	"beyond those of training, and check the IMU's mount and the joints' zeros"

func (b *balance) watchFall(now *stance, isStopped bool) *Symptom {
	const settlingSeconds, leastWalk = 2, 1.5
	if b.sunk == nil && now.share() < FallenShare {
		b.sunk = now
	}
	switch {
	case b.sunk == nil && now.Tilt > b.mostTilt:
		brief := fmt.Sprintf("fell %s at %.2f s", now.direction(), now.seconds)
		return b.fall(now, brief, fmt.Sprintf("its tilt passed %.0f°", spatial.Degrees(b.mostTilt)))
	case b.sunk == nil:
		return nil
	case now.Tilt > b.mostTilt || isStopped:
		return b.collapse()
	case now.place != nil && spatial.Distance(now.place[:2], b.sunk.place[:2]) > leastWalk*b.sunk.usual:
		// It walks on, so it is the ground that went down.
		b.sunk, b.standingHeight = nil, 0
	case now.isStature && now.share() >= steadyShare:
		// It stands tall again, so it may only have drawn up its legs in a jump.
		b.sunk = nil
	case now.seconds-b.sunk.seconds >= settlingSeconds:
		return b.collapse()
	}
	return nil
}

func (b *balance) collapse() *Symptom {
	sunk := b.sunk
	detail := fmt.Sprintf("it sank from %.2f m to %.2f m%s, with a tilt of %.0f°",
		sunk.usual, sunk.Height, sunk.datum(), spatial.Degrees(sunk.Tilt))
	return b.fall(sunk, fmt.Sprintf("fell %s at %.2f s", sunk.direction(), sunk.seconds), detail)
}

func (b *balance) fall(at *stance, brief, detail string) *Symptom {
	b.isUp, b.sunk = false, nil
	if b.lastSteady != nil && b.lastSteady.tick < at.tick {
		detail += fmt.Sprintf("; it lost its balance at %.2f s", b.lastSteady.seconds)
	}
	return &Symptom{
		Kind:    Fall,
		Joints:  []string{},
		Tick:    at.tick,
		Seconds: at.seconds,
		Message: "the robot " + brief + ": " + detail,
		Advice:  fallAdvice,
		Brief:   brief,
	}
}

// datum words what a height is measured from, unless that is the ground.
func (p Posture) datum() string {
	if p.isStature {
		return " above its lowest body"
	}
	return ""
}

// direction takes the root's x axis to point forward, and its y axis to the left.
func (p Posture) direction() string {
	forward, left := p.down[0], p.down[1]
	switch {
	case p.Tilt <= steadyTilt:
		return "straight down"
	case forward >= math.Abs(left):
		return "forward"
	case -forward >= math.Abs(left):
		return "backward"
	case left > 0:
		return "to its left"
	}
	return "to its right"
}

// end gives the fall that an episode ends in, if that has not been given.
func (b *balance) end() *Symptom {
	switch {
	case b.sunk != nil:
		return b.collapse()
	case b.isUp && b.isFalling():
		brief := fmt.Sprintf("was falling %s when its episode ended at %.2f s", b.last.direction(), b.last.seconds)
		detail := fmt.Sprintf("it had a tilt of %.0f°", spatial.Degrees(b.last.Tilt))
		if !math.IsNaN(b.last.share()) {
			detail += fmt.Sprintf(", and %.2f m of its %.2f m of height%s", b.last.Height, b.last.usual, b.last.datum())
		}
		return b.fall(b.last, brief, detail)
	case b.first != nil && !b.hasStood && b.mustStand && b.first.Tilt > b.mostTilt && b.last.Tilt > b.mostTilt:
		detail := fmt.Sprintf("it was tilted by %.0f° at %.2f s already", spatial.Degrees(b.first.Tilt), b.first.seconds)
		fall := b.fall(b.first, "never stood", detail)
		fall.Advice = "if it did stand, check the order of the quaternion and the IMU's mount"
		return fall
	}
	return nil
}

// isFalling is for a loop that ends its log at a limit of its own, just before the robot is down.
func (b *balance) isFalling() bool {
	const aheadSeconds, leastTilt, mostShare = 0.2, 40 * math.Pi / 180, 0.6
	if b.before == nil {
		return false
	}
	ahead := aheadSeconds / (b.last.seconds - b.before.seconds)
	tilt, share := b.last.Tilt, b.last.share()
	topples := tilt > leastTilt && tilt+ahead*(tilt-b.before.Tilt) > b.mostTilt
	sinks := share < mostShare && share+ahead*(share-b.before.share()) < FallenShare
	return topples || sinks
}
