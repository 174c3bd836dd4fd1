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

// Claim lets Write send. It refuses if another program publishes commands, or if nothing takes them.
// From then on, such a program stops the robot.
func (r *Robot) Claim(ctx context.Context) (err error) {
	for _, topic := range contract.ChannelTopics(r.bus) {
		if topic != "" && err == nil {
			err = dds.Subscribe(r.participant, onWire(topic), dds.BestEffort, func(*arrayStart) { r.rival.Note() })
		}
	}
	if topic := r.bus.JointCommand; topic != "" {
		err = dds.Subscribe(r.participant, onWire(topic), dds.BestEffort, func(*jointState) { r.rival.Note() })
	}
	if err := cmp.Or(err, r.rival.Listen(ctx)); err != nil {
		return err
	}
	return r.ClaimForStop(ctx)
}

// ClaimForStop is Claim for a process that stands by to send the stop in place of another. It ignores other programs.
func (r *Robot) ClaimForStop(ctx context.Context) error {
	if r.bus.JointCommand != "" {
		return r.announceJointState(ctx)
	}
	// Targets go first, so that a gain never rises on an old one.
	var senders []func(*policy.Command) error
	for channel, topic := range contract.ChannelTopics(r.bus) {
		if topic == "" {
			continue
		}
		writer, err := announce[array](ctx, r, topic)
		if err != nil {
			return err
		}
		writer.Message.Data = r.newList()
		senders = append(senders, func(command *policy.Command) error {
			fill(writer.Message.Data, command.Channel(contract.Channels[channel]))
			return writer.Write()
		})
	}
	r.senders = senders
	return nil
}

func (r *Robot) announceJointState(ctx context.Context) error {
	writer, err := announce[jointState](ctx, r, r.bus.JointCommand)
	if err != nil {
		return err
	}
	message := &writer.Message
	message.Header.FrameID = dds.NewString("")
	message.Name = dds.NewSequence(lists.Map(contract.MotorOrder(r.contract), dds.NewString))
	message.Position, message.Velocity, message.Effort = r.newList(), r.newList(), r.newList()
	r.senders = append(r.senders, func(command *policy.Command) error {
		now := time.Now()
		message.Header.Stamp = stamp{int32(now.Unix()), uint32(now.Nanosecond())}
		fill(message.Position, command.Position)
		fill(message.Velocity, command.Velocity)
		fill(message.Effort, command.Torque)
		return writer.Write()
	})
	return nil
}

// announce makes a writer, and waits for a subscriber.
func announce[T dds.Message](ctx context.Context, r *Robot, topic string) (*dds.Writer[T], error) {
	reliability := dds.Reliable
	if r.bus.Publish == pb.ROS2_BEST_EFFORT {
		reliability = dds.BestEffort
	}
	writer, err := dds.NewWriter[T](r.participant, onWire(topic), reliability)
	if err == nil && !link.Await(ctx, link.Patience, writer.HasReader) {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("nothing subscribes to %s with a matching type and reliability", topic))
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

// Write implements [policy.Robot]. It sends nothing while another program does. One topic's failure does not keep
// the others from being sent, as they may carry the stop.
func (r *Robot) Write(command *policy.Command) (err error) {
	if r.senders == nil {
		return link.ErrUnclaimed
	}
	if err := r.rival.Err(); err != nil {
		return err
	}
	for _, send := range r.senders {
		err = cmp.Or(err, send(command))
	}
	return err
}
