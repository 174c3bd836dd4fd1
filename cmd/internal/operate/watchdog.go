package operate

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
)

// The watchdog is a second process with the same models. The first sends it a byte for as long as its loop turns.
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
	beat := make([]byte, 1)
	send := func() {
		beat[0] = beatSilent
		if d.isSending.Load() {
			beat[0] = beatSending
		}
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
	loop, err := policy.NewLoop(s.models[0].Controller, s.transport, policy.LoopOptions{StartUp: true})
	if err != nil {
		return false, err
	}
	if _, err := answers.Write([]byte{ready}); err != nil || !s.awaitFailure(beats) {
		return false, err
	}
	sending, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()
	_ = loop.Run(sending) // it only sends the stop
	return true, nil
}

// awaitFailure returns false if the first process has ended in good order.
func (s *Session) awaitFailure(in io.Reader) bool {
	const shortestPatience = 250 * time.Millisecond
	patience := shortestPatience
	for _, m := range s.models {
		patience = max(patience, link.OldestState(m.loaded.Contract)+2*m.Period())
	}
	beats := make(chan byte, 1024)
	go func() {
		defer close(beats)
		for next := make([]byte, 1); ; beats <- next[0] {
			if _, err := in.Read(next); err != nil {
				return
			}
		}
	}()
	silence := time.NewTimer(patience)
	for isSending := false; ; silence.Reset(patience) {
		select {
		case beat, isOpen := <-beats:
			if !isOpen {
				return isSending
			}
			isSending = beat == beatSending
		case <-silence.C:
			// If this process was the one that stalled, the beats of that time are only now being read.
			time.Sleep(beatInterval)
			if isSending && len(beats) == 0 {
				return true
			}
		}
	}
}
