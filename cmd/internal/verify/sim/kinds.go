package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// Kind is one way in which real hardware differs from a simulator.
type Kind struct {
	// ID names it in flags and in JSON.
	ID   string
	Unit string
	// Levels are the sizes that a search for the margin tries, the mildest first.
	Levels []float64
	// needs is nil if it applies to every world.
	needs func(*World) bool
}

// levels goes from a first size to a last, in equal steps.
func levels(first, last, step float64) (sizes []float64) {
	for i := range int(math.Round((last-first)/step)) + 1 {
		sizes = append(sizes, math.Round((first+float64(i)*step)*1e6)/1e6)
	}
	return sizes
}

func isFloating(w *World) bool { return w.scene.Base != nil }

func reads(signals ...string) func(*World) bool {
	return func(w *World) bool {
		return slices.ContainsFunc(signals, func(name string) bool { return w.signal(name) != nil })
	}
}

func limitsTorque(w *World) bool {
	return slices.ContainsFunc(w.motors, func(m motor) bool { return !math.IsInf(m.effort, 0) })
}

// The kinds. The manual says what each does.
var (
	SensorDelay  = &Kind{"sensor-delay", "ms", levels(4, 252, 4), nil}
	CommandDelay = &Kind{"command-delay", "ms", levels(4, 252, 4), nil}
	TargetFilter = &Kind{"target-filter", "Hz", []float64{50, 30, 20, 15, 12, 10, 8, 6, 5, 4, 3, 2.5, 2, 1.5, 1}, nil}
	HighGains    = &Kind{"high-gains", "%", slices.Concat(levels(110, 300, 10), levels(325, 500, 25)), nil}
	LowGains     = &Kind{"low-gains", "%", levels(95, 5, -5), nil}
	WeakMotors   = &Kind{"weak-motors", "%", levels(95, 5, -3), limitsTorque}
	Payload      = &Kind{
		"payload",
		"kg",
		slices.Concat(levels(0.1, 1, 0.1), levels(1.5, 5, 0.5), levels(6, 50, 1)),
		isFloating,
	}
	Friction   = &Kind{"friction", "", slices.Concat(levels(0.8, 0.2, -0.05), levels(0.18, 0.02, -0.02)), isFloating}
	ZeroOffset = &Kind{"zero-offset", "rad", levels(0.01, 0.31, 0.01), nil}
	IMUTilt    = &Kind{"imu-tilt", "deg", levels(1, 31, 1), reads(contract.RootQuat, contract.RootAngVel)}
	Push       = &Kind{"push", "m/s", levels(0.1, 3.1, 0.1), isFloating}

	PositionNoise = &Kind{"position-noise", "rad", levels(0.01, 0.31, 0.01), reads(contract.JointPos)}
	VelocityNoise = &Kind{"velocity-noise", "rad/s", levels(0.5, 15.5, 0.5), reads(contract.JointVel)}
	GyroNoise     = &Kind{"gyro-noise", "rad/s", levels(0.2, 6.2, 0.2), reads(contract.RootAngVel)}
)

// Kinds lists them in the order of the table.
var Kinds = []*Kind{
	SensorDelay, CommandDelay, TargetFilter, HighGains, LowGains, WeakMotors, Payload, Friction, ZeroOffset, IMUTilt,
	PositionNoise, VelocityNoise, GyroNoise, Push,
}

// FindKind gives the kind with an ID.
func FindKind(id string) (*Kind, error) {
	ids := lists.Map(Kinds, func(kind *Kind) string { return kind.ID })
	if at := slices.Index(ids, id); at >= 0 {
		return Kinds[at], nil
	}
	return nil, fmt.Errorf("there is no error %q. These are: %s", id, strings.Join(ids, ", "))
}

// Text words a size.
func (k *Kind) Text(size float64) string {
	if k.Unit == "%" {
		return fmt.Sprintf("%g%%", size)
	}
	return strings.TrimSpace(fmt.Sprintf("%g %s", size, k.Unit))
}

// Check refuses a size that makes no sense, or that is far beyond any that the search tries.
func (k *Kind) Check(size float64) error {
	if most := 100 * slices.Max(k.Levels); !(size > 0 && size <= most) {
		return fmt.Errorf("%s must be above 0, and at most %s", k.ID, k.Text(most))
	}
	return nil
}

func (k *Kind) appliesTo(w *World) bool { return k.needs == nil || k.needs(w) }

// CheckEffect refuses a world that this kind cannot change.
func (k *Kind) CheckEffect(w *World) error {
	if !k.appliesTo(w) {
		return fmt.Errorf("%s has no effect on this robot and policy", k.ID)
	}
	return nil
}

// Errors gives a size to some kinds.
type Errors map[*Kind]float64

// share gives a percentage as a factor, which is 1 if the kind is absent.
func (e Errors) share(kind *Kind) float64 { return cmp.Or(e[kind], 100) / 100 }
