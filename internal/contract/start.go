package contract

import (
	"cmp"
	"strings"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// UsualStartSeconds is the length of the move to the start pose, unless the deployment states one.
const UsualStartSeconds = 3

// StartSeconds is the length of the move to the start pose.
func StartSeconds(c *pb.Contract) float64 {
	return cmp.Or(c.Deployment.StartSeconds, UsualStartSeconds)
}

// UsualEnvelope gives the limits that an envelope has where it states none. docs/guards.md has the measurements.
func UsualEnvelope(guards *pb.Guards) *pb.Envelope {
	usual := &pb.Envelope{Pose: 0.4, Speed: 2}
	if guards.TiltDegrees > 0 {
		usual.TiltDegrees = 10
	}
	return usual
}

// StartEnvelope gives the one that applies to a robot with some guards.
func StartEnvelope(robot *pb.Robot, guards *pb.Guards) *pb.Envelope {
	switch {
	case guards.Start != nil:
		return guards.Start
	case robot.FixedBase:
		return &pb.Envelope{}
	}
	return UsualEnvelope(guards)
}

// EnvelopeText words the limits that an envelope has.
func EnvelopeText(envelope *pb.Envelope) string {
	var limits []string
	units := []string{" rad from the start pose", " rad/s", " degrees of tilt"}
	for i, limit := range []float64{envelope.Pose, envelope.Speed, envelope.TiltDegrees} {
		if limit > 0 {
			limits = append(limits, Number(limit)+units[i])
		}
	}
	return cmp.Or(strings.Join(limits, ", "), "none")
}
