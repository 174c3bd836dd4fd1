package unitree

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/runtime/dds"
	"github.com/lockstep/lockstep/internal/runtime/link"
)

// ErrBuiltInController is why Claim refuses a robot whose own motion service drives the motors.
var ErrBuiltInController = errors.New("the robot's built-in controller is on")

// The calls of the motion switcher.
const (
	askService     = 1001
	releaseService = 1003
)

// switcher is a client of the service that turns the built-in controller on and off.
type switcher struct {
	requests *dds.Writer[request]
	answers  chan answer
	exists   bool
}

type answer struct {
	id     int64
	status int32
	data   string
}

func (r *Robot) findSwitcher(ctx context.Context) (err error) {
	if r.switcher != nil {
		return nil
	}
	const topic = "rt/api/motion_switcher/"
	s := &switcher{answers: make(chan answer, 64)}
	if s.requests, err = dds.NewWriter[request](r.participant, topic+"request", dds.Reliable); err != nil {
		return err
	}
	err = dds.Subscribe(r.participant, topic+"response", dds.BestEffort, func(message *response) {
		select {
		case s.answers <- answer{message.ID, message.Status, strings.Clone(message.Data.View())}:
		default: // they are other clients' answers, which nobody here takes
		}
	})
	// The robot's state has arrived, so its other services are found soon if it has them.
	s.exists = err == nil && link.Await(ctx, time.Second, func() bool { return s.requests.Readers() > 0 })
	r.switcher = s
	return cmp.Or(err, context.Cause(ctx))
}

// call repeats its request, as the service may not have found this client yet. Both calls bear that.
func (s *switcher) call(ctx context.Context, api int64) (string, error) {
	id := time.Now().UnixNano()
	s.requests.Message = request{ID: id, API: api, Parameter: dds.NewString("{}")}
	ctx, cancel := context.WithTimeoutCause(ctx, link.Patience, errors.New("the robot's motion switcher does not answer"))
	defer cancel()
	again := time.NewTicker(time.Second)
	defer again.Stop()
	for err := s.requests.Write(); err == nil; {
		select {
		case got := <-s.answers:
			if got.id == id && got.status != 0 {
				return "", fmt.Errorf("the robot's motion switcher gives the error %d", got.status)
			} else if got.id == id {
				return got.data, nil
			}
		case <-again.C:
			err = s.requests.Write()
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
	return "", errors.New("the robot's motion switcher cannot be written to")
}

// BuiltInController names the robot's own motion service that is on. It is empty if none is, or if the robot has no
// motion switcher to ask.
func (r *Robot) BuiltInController(ctx context.Context) (string, error) {
	if err := r.findSwitcher(ctx); err != nil || !r.switcher.exists {
		return "", err
	}
	data, err := r.switcher.call(ctx, askService)
	if err != nil {
		return "", err
	}
	var service struct{ Name *string }
	if err := json.Unmarshal([]byte(data), &service); err != nil || service.Name == nil {
		return "", fmt.Errorf("the robot's motion switcher answers %q, which names no service", data)
	}
	return *service.Name, nil
}

// Release turns the built-in controller off, if it is on. Nothing balances the robot then, so it must hang or lie.
// It refuses a variant that Claim would refuse afterwards.
func (r *Robot) Release(ctx context.Context) error {
	const attempts = 5
	if err := r.checkHardware(); err != nil {
		return err
	}
	for range attempts {
		if name, err := r.BuiltInController(ctx); err != nil || name == "" {
			return err
		}
		if _, err := r.switcher.call(ctx, releaseService); err != nil {
			return err
		}
		link.Await(ctx, time.Second, func() bool { return false })
	}
	return fmt.Errorf("%w, though it was released %d times", ErrBuiltInController, attempts)
}
