package operate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/policy/unitree"
)

// order is the operator's word, other than the stop and the velocity.
type order int

const (
	orderStand order = iota
	orderStart
	orderNext
	// orderConfirm answers a question of the bring-up check.
	orderConfirm
)

// errByOperator is in the reason of each stop that is no fault.
var errByOperator = errors.New("the operator")

var errStopped = fmt.Errorf("%w has stopped it", errByOperator)

// give drops an order that nothing is there to take, as none may wait for later.
func (s *Session) give(o order) {
	select {
	case s.orders <- o:
	default:
	}
}

func (s *Session) forgetOrders() {
	for {
		select {
		case <-s.orders:
		default:
			return
		}
	}
}

func (s *Session) stopNow(reason error) {
	if stop := s.stop.Load(); stop != nil {
		s.forgetOrders()
		(*stop)(reason)
	}
}

var buttonOrders = map[unitree.Buttons]order{unitree.Start: orderStand, unitree.A: orderStart, unitree.X: orderNext}

// takeButtons lets the remote stop the robot even if the keyboard operates it. While a stop is held, no other counts.
func (s *Session) takeButtons(pressed, held unitree.Buttons) {
	if held&(unitree.Select|unitree.B) != 0 {
		s.stopNow(errStopped)
	} else if o, isOrder := buttonOrders[pressed]; isOrder && s.usesRemote() {
		s.give(o)
	}
}

// keyboard holds the velocity that the keys have asked for.
type keyboard struct {
	mutex  sync.Mutex
	wanted [3]float32
}

func (k *keyboard) velocity() [3]float32 {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.wanted
}

func (k *keyboard) set(velocity [3]float32) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.wanted = velocity
}

// The arrows are the last letters of their escape sequences, with the high bit set.
const (
	keyEscape = 0x1b
	keyUp     = 0x80 | 'A'
	keyDown   = 0x80 | 'B'
	keyRight  = 0x80 | 'C'
	keyLeft   = 0x80 | 'D'
	// endKeys are q, and Ctrl with C, D, Z or the backslash.
	endKeys = "q\x03\x04\x1a\x1c"
)

var (
	keyOrders = map[byte]order{'s': orderStand, 'r': orderStart, 'n': orderNext}
	// steeringKeys has those that raise and lower each part of the velocity. They are those of lockstep sim.
	steeringKeys = [3][2]byte{{keyUp, keyDown}, {'7', '9'}, {keyLeft, keyRight}}
)

// readKeys goes on until the input ends. That ends the run if the keyboard operates the robot.
func (s *Session) readKeys(in io.Reader) {
	keys := bufio.NewReader(in)
	var decoder keyDecoder
	for {
		next, err := keys.ReadByte()
		if err != nil {
			if !s.usesRemote() {
				s.end(fmt.Errorf("%w's keyboard has gone", errByOperator))
			}
			return
		}
		if key, isKey := decoder.take(next); isKey {
			s.takeKey(key)
		}
	}
}

// keyDecoder keeps the letters and digits in a function key's escape sequence from counting as keys.
type keyDecoder struct{ followsEscape, inSequence, hasParameters bool }

func (d *keyDecoder) take(next byte) (key byte, isKey bool) {
	was := *d
	*d = keyDecoder{followsEscape: next == keyEscape}
	switch {
	case next <= ' ':
		// The stop and the control keys count anywhere.
		return next, true
	case was.followsEscape:
		d.inSequence = next == '[' || next == 'O'
		return 0, false
	case was.inSequence:
		// A sequence ends with a letter or a tilde. Linux's console has a second bracket before that.
		d.inSequence = next < '@' || next == '['
		d.hasParameters = true
		return 0x80 | next, 'A' <= next && next <= 'D' && !was.hasParameters
	}
	return byte(unicode.ToLower(rune(next))), next < 0x80
}

// takeKey lets the keyboard stop the robot even if the remote operates it.
func (s *Session) takeKey(key byte) {
	o, isOrder := keyOrders[key]
	switch {
	case strings.IndexByte(endKeys, key) >= 0:
		s.end(fmt.Errorf("%w has ended the run", errByOperator))
	case key == ' ':
		s.stopNow(errStopped)
	case key == '\r' || key == '\n':
		s.give(orderConfirm)
	case s.usesRemote() && !s.checks:
	case isOrder:
		s.give(o)
	case key == '8':
		s.keyboard.set([3]float32{})
	default:
		s.steer(key)
	}
}

func (s *Session) steer(key byte) {
	const stepsInOne = 10
	velocity := s.keyboard.velocity()
	for i, keys := range steeringKeys {
		steps := math.Round(float64(velocity[i]) * stepsInOne)
		switch key {
		case keys[0]:
			velocity[i] = float32((steps + 1) / stepsInOne)
		case keys[1]:
			velocity[i] = float32((steps - 1) / stepsInOne)
		}
	}
	s.keyboard.set(s.limited(velocity))
}

// untilEnded gives a context that the operator or a signal ends. Until release, no signal ends the process.
func (s *Session) untilEnded(parent context.Context) (ctx context.Context, release func()) {
	ctx, s.end = context.WithCancelCause(parent)
	// Without this, a print to a pipe that has closed would end the process.
	signal.Ignore(syscall.SIGPIPE)
	return ctx, scratch.Intercept(func(received os.Signal) bool {
		s.end(fmt.Errorf("%w has ended the run (%v)", errByOperator, received))
		return true
	})
}

// help lists what the operator can do.
func (s *Session) help() string {
	stand, start, stop, next, steer := "s", "r", "Space", "n", "the arrows, 7 and 9 steer, and 8 is zero"
	if s.usesRemote() {
		stand, start, stop, next, steer = "Start", "A", "Select, B or Space", "X", "the sticks steer"
	} else if twist := s.contract.Deployment.Bus.GetRos2().GetTwist(); twist != "" && !s.options.Keyboard {
		steer = twist + " steers"
	}
	text := fmt.Sprintf("%s: move to the start pose. %s: run the policy. %s: stop.", stand, start, stop)
	if s.options.DryRun {
		text = fmt.Sprintf("This is a dry run, which sends nothing. %s: begin again after a stop.", stand)
	}
	if len(s.models) > 1 {
		text += " " + next + ": next model."
	}
	return text + " q: quit. While it runs, " + steer + "."
}
