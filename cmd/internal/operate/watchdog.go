package operate

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os/exec"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The watchdog is a second process with the same models. The first sends it a beat for as long as its loop turns.
// A beat is a byte, and then the last command of the joints that stop by gripping, as the watchdog has sent them none.
const (
	// beatSending says that the robot follows the first process, so that it needs the stop if that one goes.
	// beatSilent says that it does not: another program has the motors, or the stop has been sent.
	beatSending = 's'
	beatSilent  = '-'
	// ready is the watchdog's one word.
	ready = 'r'

	beatInterval = 10 * time.Millisecond
)

// startWatchdog waits until it stands by. If it ends before dismiss is called, so does the run.
func (d *drive) startWatchdog(process *exec.Cmd) (dismiss func(), err error) {
	detach(process)
	beats, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	var word [1]byte
	if _, err := answers.Read(word[:]); err != nil || word[0] != ready {
		return nil, errors.Join(
			errors.New("the process that is to send the stop in place of this one has not started"),
			process.Wait(),
		)
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = process.Wait() // it has said why
		d.end(errors.New("the watchdog has ended"))
	}()
	beating, stopBeating := context.WithCancel(context.Background())
	go d.beat(beating, beats)
	return func() {
		stopBeating()
		select {
		case <-gone:
		case <-time.After(2 * time.Second):
			_ = process.Process.Kill() // it may have ended just now
		}
	}, nil
}

// beat ignores a write that fails, as the watchdog's end is noticed elsewhere.
func (d *drive) beat(ctx context.Context, beats io.WriteCloser) {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	var beat []byte
	send := func() {
		beat = append(beat[:0], beatSilent)
		if d.isSending.Load() {
			beat[0] = beatSending
		}
		d.mutex.Lock()
		for _, value := range d.seen.grips {
			beat = binary.NativeEndian.AppendUint32(beat, math.Float32bits(value))
		}
		d.mutex.Unlock()
		_, _ = beats.Write(beat)
	}
	for reads := d.reads.Load(); ctx.Err() == nil; <-ticker.C {
		if reads != d.reads.Load() {
			reads = d.reads.Load()
			send()
		}
	}
	send()
	_ = beats.Close()
}

// StandBy sends the stop if the process that started this one is killed, or hangs, while the robot follows it.
// It reports whether it has.
func (s *Session) StandBy(ctx context.Context, beats io.Reader, answers io.Writer) (hasSent bool, err error) {
	// The signals that end the first process may come to this one too.
	_, release := s.untilEnded(ctx)
	defer release()
	s.options.Keyboard = true
	if err := s.connect(ctx); err != nil {
		return false, err
	}
	if err := s.transport.ClaimForStop(ctx); err != nil {
		return false, err
	}
	substitute := &substitute{robot: s.newRobot()}
	loop, err := policy.NewLoop(s.models[0].Controller, substitute, policy.LoopOptions{StartUp: true})
	if err != nil {
		return false, err
	}
	if _, err := answers.Write([]byte{ready}); err != nil || !substitute.awaitFailure(beats) {
		return false, err
	}
	sending, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()
	_ = loop.Run(sending) // it only sends the stop
	if !substitute.isSending.Load() {
		return false, errors.New("lockstep run was killed or has hung, and its watchdog could not send the stop")
	}
	return true, nil
}

// substitute is the watchdog's robot.
type substitute struct {
	*robot
	// lastGrips is from the last beat.
	lastGrips []float32
}

// Write keeps a gripper squeezing.
func (s *substitute) Write(command *policy.Command) error {
	s.pairGrips(command, s.lastGrips, func(sent, kept *float32) {
		if !math.IsNaN(float64(*kept)) {
			*sent = *kept
		}
	})
	return s.robot.Write(command)
}

func grippingPlaces(c *pb.Contract) (places []int) {
	stops := contract.ByName(c.Deployment.Guards.Joints)
	for place, motor := range c.Deployment.Motors {
		if stops[motor.Joint].Stop == pb.GuardedJoint_GRIP {
			places = append(places, place)
		}
	}
	return places
}

// pairGrips visits each value that a command has for a gripping joint, with its place in a beat.
func (r *robot) pairGrips(command *policy.Command, grips []float32, visit func(sent, kept *float32)) {
	for i, channel := range contract.Channels {
		for j, place := range r.gripping {
			if values := command.Channel(channel); len(values) > 0 {
				visit(&values[place], &grips[i*len(r.gripping)+j])
			}
		}
	}
}

// awaitFailure returns false if the first process has ended in good order.
func (s *substitute) awaitFailure(in io.Reader) bool {
	const shortestPatience = 250 * time.Millisecond
	patience := shortestPatience
	for _, m := range s.models {
		patience = max(patience, link.OldestState(m.loaded.Contract)+2*m.Period())
	}
	s.lastGrips = slices.Clone(s.seen.grips)
	beats := make(chan []byte, 1024)
	go func() {
		defer close(beats)
		for size := 1 + binary.Size(s.lastGrips); ; {
			beat := make([]byte, size)
			if _, err := io.ReadFull(in, beat); err != nil {
				return
			}
			beats <- beat
		}
	}()
	silence := time.NewTimer(patience)
	for isSending := false; ; silence.Reset(patience) {
		select {
		case beat, isOpen := <-beats:
			if !isOpen {
				return isSending
			}
			isSending = beat[0] == beatSending
			_, _ = binary.Decode(beat[1:], binary.NativeEndian, s.lastGrips) // it has the size
		case <-silence.C:
			// If this process was the one that stalled, the beats of that time are only now being read.
			time.Sleep(beatInterval)
			if isSending && len(beats) == 0 {
				return true
			}
		}
	}
}
