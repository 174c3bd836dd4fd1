package health

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A floating base is down if it is tilted by more than FallenTilt, in radians, or is below FallenShare of its usual
// height. A usual height under LeastHeight, in metres, tells nothing. The simulator judges by the same figures.
const (
	FallenTilt  = math.Pi / 3
	FallenShare = 0.5
	LeastHeight = 0.02
)

// A robot has its balance within these.
const steadyTilt, steadyShare = math.Pi / 6, 0.7

// Posture is how a floating base stands on one tick. What is not known is NaN.
type Posture struct {
	// Tilt is in radians, from upright or else from the reference's.
	Tilt float64
	// Height is the root's, in metres. In a log without its position, it is that above the robot's lowest body.
	Height float64
	// isStature tells that the height is of the second sort, which also shrinks when the feet leave the ground.
	isStature bool

	// usual is the height that it should have, and down the direction of gravity in its frame.
	usual float64
	down  spatial.Vector
}

// share is NaN if the height is not judged.
func (p Posture) share() float64 {
	if !(p.usual > LeastHeight) {
		return math.NaN()
	}
	return p.Height / p.usual
}

// balance watches for falls.
type balance struct {
	robot *pb.Robot
	body  *trackedBody
	// isTracker tells that tilt means nothing without the reference, and mayCrouch that the starting height does not.
	isTracker, mayCrouch bool
	// mustStand tells that the policy is not one that gets up, as it has a guard on its tilt.
	mustStand bool
	mostTilt  float64
	// These tell what any tick has had.
	sawPosition, sawOrientation, sawTilt, sawStature, sawShare, sawItStand bool
	episode
}

// episode is what lasts until a reset.
type episode struct {
	// first, before and last are among the ticks that have a tilt.
	first, before, last *stance
	// isUp tells that the robot stands, so that it can fall. hasStood stays true.
	isUp, hasStood bool
	// steadySince is nil unless it has its balance, and lastSteady is when it last did.
	steadySince, lastSteady *stance
	standingHeight          float64
	// tallest is the greatest stature that it has had while it was up.
	tallest float64
	// hasOtherGround tells that it started far too low, so its heights are not from the ground.
	hasOtherGround bool
	reference      *state.Frame
	// sunk is where it went low while upright, until it is clear whether it fell or went downhill.
	sunk *stance
}

// stance is a tick with its posture.
type stance struct {
	moment
	Posture
	place []float64
}

func newBalance(c *pb.Contract) *balance {
	guarded := c.Deployment.GetGuards().GetTiltDegrees() * math.Pi / 180
	b := &balance{
		robot:     c.Robot,
		body:      &trackedBody{contract: c},
		mustStand: guarded > 0,
		mostTilt:  max(FallenTilt, guarded),
	}
	isHeight := func(name string) bool { return strings.Contains(strings.ToLower(name), "height") }
	for _, signal := range c.Signals {
		isCommand := strings.Contains(signal.Name, contract.Command)
		setsHeight := isCommand && (isHeight(signal.Name) || slices.ContainsFunc(signal.Names, isHeight))
		b.isTracker = b.isTracker || signal.Name == contract.RefAnchorQuat
		b.mayCrouch = b.mayCrouch || setsHeight || strings.HasPrefix(signal.Name, contract.RefPrefix)
	}
	return b
}

func (b *balance) measure(s *state.State) Posture {
	p := Posture{Tilt: math.NaN(), Height: math.NaN()}
	if b.robot.FixedBase {
		return p
	}
	if s.RootPos != nil {
		p.Height = s.RootPos[2]
		b.sawPosition = true
	}
	if s.RootQuat == nil {
		return p
	}
	b.sawOrientation = true
	root := spatial.Quaternion(s.RootQuat)
	p.down = state.Down(root)
	if !b.sawPosition {
		p.Height = b.body.statureOf(s)
		p.isStature = !math.IsNaN(p.Height)
		b.sawStature = b.sawStature || p.isStature
	}
	// A stopped tracker has no new frame, and is held to its last.
	if s.Wanted != nil && (s.Stop == "" || b.reference == nil) {
		b.reference = s.Wanted
	}
	if b.reference != nil {
		p = b.body.compare(s, b.reference, p)
		if b.hasOtherGround {
			p.usual = 0
		}
		return p
	}
	if !b.isTracker {
		p.Tilt = state.Tilt(root, spatial.Identity())
	}
	if !b.mayCrouch {
		p.usual = b.usualHeight(p)
	}
	return p
}

// usualHeight is 0 for a stature until the robot has stood tall, as one that gets up may first sit or kneel upright.
func (b *balance) usualHeight(p Posture) float64 {
	switch {
	case !p.isStature:
		return b.standingHeight
	case b.tallest < steadyShare*b.body.defaultStature:
		return 0
	}
	// A robot that starts on a gantry has its legs stretched.
	return min(b.tallest, b.body.defaultStature)
}

// isSteady is true of a robot whose balance is not known, too.
func (b *balance) isSteady() bool { return b.last == nil || b.isUp && b.steadySince != nil }

// take gives the tick's posture, and a fall once it is certain.
func (b *balance) take(s *state.State) (Posture, *Symptom) {
	now := &stance{momentOf(s), b.measure(s), s.RootPos}
	if math.IsNaN(now.Tilt) {
		return now.Posture, nil
	}
	b.sawTilt = true
	b.before, b.last = b.last, now
	if b.first == nil {
		b.first = now
	}
	if now == b.first && now.share() < steadyShare {
		b.hasOtherGround = true
		now.usual = 0
	}
	if now.Tilt > steadyTilt || now.share() < steadyShare {
		b.steadySince = nil
	} else if b.steadySince == nil {
		b.steadySince = now
	}
	if !b.isUp {
		b.watchRise(now)
	}
	if !b.isUp {
		return now.Posture, nil
	}
	if b.steadySince != nil {
		b.lastSteady = now
	}
	if now.isStature {
		b.tallest = max(b.tallest, now.Height)
	}
	b.sawShare = b.sawShare || !math.IsNaN(now.share())
	return now.Posture, b.watchFall(now, s.Stop != "")
}

// watchRise lets a robot that starts on the ground lurch as it gets up.
func (b *balance) watchRise(now *stance) {
	const settlingSeconds = 1
	startsUp := now == b.first && (now.Tilt <= steadyTilt || b.mustStand && now.Tilt <= b.mostTilt)
	hasSettled := b.steadySince != nil && now.seconds-b.steadySince.seconds >= settlingSeconds
	if startsUp || hasSettled {
		b.isUp, b.hasStood = true, true
		b.sawItStand = true
		b.standingHeight, b.tallest = 0, 0
		if !now.isStature {
			b.standingHeight = now.Height
		}
	}
}
