//go:build linux

package operate_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
)

// wiring is how a robot really is: it changes the readings of right hardware.
type wiring struct {
	joints    func(readings []float64)
	imu       spatial.Quaternion
	gyroScale float64
	// hidden is the number of joints, at the end, that the operator cannot reach.
	hidden int
}

// bringUp plays an operator who does as asked.
func bringUp(t *testing.T, model string, truth wiring) outcome {
	joints := testkit.Pup(t).Contract.Robot.Joints
	robot := newStandIn(t, "unitree_robot.py", model, settings{"quat": truth.imu, "gyro_scale": truth.gyroScale})
	s := run(t, robot, model, "--check")
	answer := func(question string, changes settings) {
		s.says(question)
		robot.set(changes)
		robot.await("in place", func(r robotState) bool { return r.IsThere })
		for range 10 {
			robot.set(nil)
		}
		s.types("\r")
	}
	placed := func(place int, position float64) settings {
		readings := make([]float64, len(joints))
		readings[place] = position
		// A limp neighbour swings along.
		readings[(place+1)%len(joints)] = position / 4
		truth.joints(readings)
		return settings{"placed": readings}
	}
	for place, joint := range joints[:len(joints)-truth.hidden] {
		low, high := contract.Bounds(joint.Limits)
		answer(fmt.Sprintf("%s (%d of 12)", joint.Name, place+1), placed(place, high+0.05))
		answer("the other way", placed(place, low))
	}
	for range truth.hidden {
		s.says(" of 12)")
		s.types("n")
	}
	tilted := func(roll, pitch float64) settings {
		return settings{"quat": spatial.FromRollPitchYaw(roll, pitch, 0).Mul(truth.imu)}
	}
	answer("upright", tilted(0.02, 0))
	answer("forwards", tilted(0.05, 0.5))
	answer("left side", tilted(-0.6, 0))
	result := s.ends()
	if state := robot.set(nil); state.Commands+state.Rejected > 0 {
		t.Errorf("%+v", state)
	}
	return result
}

func TestTheCheckNamesWhatWasPlanted(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	onItsSide := spatial.FromRollPitchYaw(math.Pi, 0, math.Pi/2)
	result := bringUp(t, pup(t, onHG), wiring{hidden: 1, imu: onItsSide, gyroScale: -1, joints: func(readings []float64) {
		readings[0], readings[6] = readings[6], readings[0]
		readings[2] *= -1
		readings[4] += 0.4
		readings[9] *= 180 / math.Pi
	}})
	for _, want := range []string{
		`"front_left_roll" moves slot 6, where the deployment has "rear_left_roll"`,
		`"rear_left_roll" moves slot 0`,
		`"front_left_knee" reads less where it should read more`,
		`"front_right_pitch" goes from`, "its zero is off by +0.4",
		"its scale is wrong",
		"its mount is near rpy: [3.14, -0.02, 1.63]",
		"the gyro adds up",
	} {
		if !strings.Contains(result.Findings.Error(), want) {
			t.Errorf("want %s", want)
		}
	}
	if result.exit != 1 || len(result.Findings) != 7 {
		t.Errorf("%+v", result)
	}

	// The same hardware passes with a deployment that describes it.
	described := onHG + `deployment: {sign: front_left_knee: -1, zero: front_right_pitch: 0.4, mounts: imu: {body: "trunk", rpy: [3.14, 0, 1.57]}}`
	result = bringUp(t, pup(t, described), wiring{imu: onItsSide, gyroScale: 1, joints: func(readings []float64) {
		readings[2] *= -1
		readings[4] += 0.4
	}})
	if result.exit != 0 || len(result.Agree) != 14 || len(result.Unchecked) != 0 {
		t.Errorf("%+v", result)
	}
}

func TestACheckThatIsEndedEarlyDoesNotPass(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG)
	s := run(t, newStandIn(t, "unitree_robot.py", model, nil), model, "--check")
	s.says("(1 of 12)")
	if result := s.quits(); result.exit != 1 || len(result.Unchecked) != 13 {
		t.Errorf("%+v", result)
	}
}
