package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Accepts gives the refusal that Switch would, for a controller that is not for the robot of the loop's first one.
func (l *Loop) Accepts(c *Controller) error {
	if c.guards == nil {
		return errors.New("a loop runs only a controller with guards, whose contract states its stop")
	}
	if !sameConventions(c.setup, l.first.setup) {
		return errors.New("the controller was opened for another robot than the loop's")
	}
	next, own := c.lowered.Contract.Deployment, l.first.lowered.Contract.Deployment
	if !c.setup.Simulated && !sameCalibration(next, own) {
		return errors.New("the controller has other motor slots, signs, scales, zeros or IMU mount than the loop's, " +
			"so one of the two is not this robot's: open both with the same deployment")
	}
	return sameStop(next.Guards, own.Guards)
}

func sameConventions(a, b Setup) bool {
	return slices.Equal(a.Joints, b.Joints) && a.Quaternion == b.Quaternion && a.Simulated == b.Simulated
}

func sameCalibration(a, b *pb.Deployment) bool {
	sameMotor := func(a, b *pb.Motor) bool {
		sameScale := contract.SameNumber(contract.MotorScale(a), contract.MotorScale(b))
		return a.Gap == b.Gap && a.Sign == b.Sign && sameScale && contract.SameNumber(a.Zero, b.Zero)
	}
	return slices.EqualFunc(a.Motors, b.Motors, sameMotor) && imuMount(a) == imuMount(b)
}

// sameStop refuses another stop than the loop's. Damping in place of a hold would drop an arm.
func sameStop(next, own *pb.Guards) error {
	const advice = "open both with the same deployment"
	joints, channels := contract.ByName(own.Joints), contract.ByName(own.Channels)
	for _, joint := range next.Joints {
		if was := joints[joint.Name]; joint.Stop != was.Stop || !contract.SameNumber(joint.Kd, was.Kd) {
			return fmt.Errorf("the controller has another stop than the loop's: %q has %s, and not %s: %s",
				joint.Name, contract.StopText(joint), contract.StopText(was), advice)
		}
	}
	for _, channel := range next.Channels {
		if was := channels[channel.Name]; was != nil && channel.Stop != was.Stop {
			return fmt.Errorf("the controller has another stop than the loop's: the channel %q has %q, and not %q: %s",
				channel.Name, contract.Word(channel.Stop), contract.Word(was.Stop), advice)
		}
	}
	return nil
}

// imuMount is the same text for the same mount. Other sensors' mounts are there only if the model reads them.
func imuMount(deployment *pb.Deployment) string {
	mount := contract.IMUMount(deployment)
	return fmt.Sprintf("%q %.9f", mount.GetBody(), mount.GetQuatWxyz())
}
