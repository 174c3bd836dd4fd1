package ros2

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/dds"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// outlet is one topic of commands.
type outlet struct {
	topic string
	rival link.Rival
	// channel is empty for a JointState, which has several.
	channel string
	send    func(*policy.Command) error
}

// newOutlets puts the targets first, so that a gain never rises on an old one.
func newOutlets(bus *pb.ROS2) (outlets []*outlet) {
	if bus.JointCommand != "" {
		return []*outlet{{topic: bus.JointCommand}}
	}
	for i, topic := range contract.ChannelTopics(bus) {
		if topic != "" {
			outlets = append(outlets, &outlet{topic: topic, channel: contract.Channels[i]})
		}
	}
	return outlets
}

// Claim lets Write send. It refuses if another program publishes commands, or if nothing takes them.
// From then on, such a program stops the robot.
func (r *Robot) Claim(ctx context.Context) (err error) {
	for _, o := range r.outlets {
		note := func() {
			o.rival.Note()
			r.rival.Note()
		}
		if o.channel == "" {
			err = dds.Subscribe(r.participant, onWire(o.topic), dds.BestEffort, func(*jointState) { note() })
		} else {
			err = dds.Subscribe(r.participant, onWire(o.topic), dds.BestEffort, func(*arrayStart) { note() })
		}
		if err != nil {
			return err
		}
	}
	if err := r.rival.Listen(ctx); err != nil {
		return err
	}
	return r.announceAll(ctx, link.RobotAlone)
}

// ClaimForStop is Claim for a process that stands by to send the stop in place of another. It ignores other programs.
func (r *Robot) ClaimForStop(ctx context.Context) error {
	return r.announceAll(ctx, link.RobotAndClaimant)
}

func (r *Robot) announceAll(ctx context.Context, readers int) error {
	for _, o := range r.outlets {
		announce := r.announceArray
		if o.channel == "" {
			announce = r.announceJointState
		}
		if err := announce(ctx, o, readers); err != nil {
			return err
		}
	}
	r.isClaimed = true
	return nil
}

func (r *Robot) announceArray(ctx context.Context, o *outlet, readers int) error {
	writer, err := newWriter[array](ctx, r, o.topic, readers)
	if err != nil {
		return err
	}
	writer.Message.Data = r.newList()
	o.send = func(command *policy.Command) error {
		fill(writer.Message.Data, command.Channel(o.channel))
		return writer.Write()
	}
	return nil
}

func (r *Robot) announceJointState(ctx context.Context, o *outlet, readers int) error {
	writer, err := newWriter[jointState](ctx, r, o.topic, readers)
	if err != nil {
		return err
	}
	message := &writer.Message
	message.Header.FrameID = dds.NewString("")
	message.Name = dds.NewSequence(lists.Map(contract.MotorOrder(r.contract), dds.NewString))
	message.Position, message.Velocity, message.Effort = r.newList(), r.newList(), r.newList()
	o.send = func(command *policy.Command) error {
		now := time.Now()
		message.Header.Stamp = stamp{int32(now.Unix()), uint32(now.Nanosecond())}
		fill(message.Position, command.Position)
		fill(message.Velocity, command.Velocity)
		fill(message.Effort, command.Torque)
		return writer.Write()
	}
	return nil
}

// newWriter waits for its subscribers.
func newWriter[T dds.Message](ctx context.Context, r *Robot, topic string, readers int) (*dds.Writer[T], error) {
	reliability := dds.Reliable
	if r.bus.Publish == pb.ROS2_BEST_EFFORT {
		reliability = dds.BestEffort
	}
	writer, err := dds.NewWriter[T](r.participant, onWire(topic), reliability)
	if err == nil && !link.Await(ctx, link.Patience, func() bool { return writer.Readers() >= readers }) {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("%w %s", link.ErrUnheard, topic))
	}
	return writer, err
}

func (r *Robot) newList() dds.Sequence[float64] {
	return dds.NewSequence(make([]float64, len(r.joints)))
}

func fill(list dds.Sequence[float64], values []float32) {
	for i, value := range values {
		list.View()[i] = float64(value)
	}
}

// Write implements [policy.Robot]. While another program sends, only the stop goes out, on the topics that the other
// does not use. One topic's failure does not keep the others from being sent.
func (r *Robot) Write(command *policy.Command) (err error) {
	if !r.isClaimed {
		return link.ErrUnclaimed
	}
	if !command.Stopped && r.rival.Err() != nil {
		return link.ErrRival
	}
	isSilent := true
	for _, o := range r.outlets {
		if o.rival.Err() == nil {
			err, isSilent = cmp.Or(err, o.send(command)), false
		}
	}
	if isSilent {
		return link.ErrRival
	}
	return err
}
