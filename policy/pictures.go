package policy

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/simd"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// Look may take longer than a tick, so it runs only in the networks' goroutine, on a machine of its own. The loop's
// goroutine just queues the cameras' own pictures, and hands the queue over when it starts an inference.

// moment tells the warm-ups and the ticks of all episodes apart. One that is repeated after an error keeps its moment.
type moment struct{ episode, step int64 }

// shot holds the pictures of one moment.
type shot struct {
	moment
	// tick counts from the reset. It is 0 for a warm-up.
	tick     int64
	pictures []picture
	// isNeeded is scratch space for dropUnseen.
	isNeeded bool
}

// picture has pixels or distances, as its camera gives.
type picture struct {
	pixels    []byte
	distances []float32
	isSet     bool
}

// shots is the loop's side.
type shots struct {
	episode int64
	// filling takes the pictures that the robot gives. waiting are queued, the oldest first.
	filling       *shot
	waiting, free []*shot
	// schedules has each different one of the image tensors, and kept the frames that are kept for it.
	schedules []contract.Exposures
	kept      []int
	// given is the machine's slot that tells Act and WarmUp of the pictures, or nil.
	given []float32
}

// eyes is the side of the networks' goroutine.
type eyes struct {
	machine   *vm.Machine
	slots     *lower.Pictures
	ports     [][]float32
	toNetwork []transfer
	// handed changes only while the goroutine is idle.
	handed []*shot
	// last is the moment of the last Look, and failure its error.
	last    moment
	failure error
}

// withoutLook gives the program of the loop's machine.
func withoutLook(program *ir.Program) *ir.Program {
	rest := *program
	rest.Optional = slices.DeleteFunc(slices.Clone(program.Optional), func(s *ir.Stage) bool { return s.ID == ir.Look })
	return &rest
}

func (c *Controller) connectCameras(binding ir.Binding) {
	program := c.lowered.Program
	look := program.Stage(ir.Look)
	if look == nil {
		return
	}
	machine := vm.New(&ir.Program{Bind: program.Bind, Slots: program.Slots, Optional: []*ir.Stage{look}}, binding)
	c.eyes = &eyes{machine: machine, slots: c.lowered.Pictures, last: moment{step: -1}}
	for _, output := range look.Outputs {
		tensor := c.network.Input(output.Port.Name)
		c.eyes.toNetwork = append(c.eyes.toNetwork, transfer{to: tensor.Data, from: machine.Port(output.Port)})
	}
	c.shots = &shots{}
	c.state.shots = c.shots
	if c.lowered.Pictures != nil {
		c.shots.given = c.machine.Slot(c.lowered.Pictures.Given)
	}
	for _, port := range look.Inputs {
		c.eyes.ports = append(c.eyes.ports, machine.Port(port))
		own := &camera{name: port.Name}
		for _, image := range contract.ImagesOf(c.lowered.Contract, port.Name) {
			own.schedules = append(own.schedules, c.lowered.Exposures(image))
		}
		c.shots.addSchedules(own.schedules)
		c.state.cameras = append(c.state.cameras, own)
	}
	c.eyes.handed = c.shots.allocate(look.Inputs)
}

func (s *shots) addSchedules(schedules []contract.Exposures) {
	for _, schedule := range schedules {
		isSame := func(other contract.Exposures) bool { return reflect.DeepEqual(schedule, other) }
		if !slices.ContainsFunc(s.schedules, isSame) {
			s.schedules = append(s.schedules, schedule)
			s.kept = append(s.kept, schedule.Kept())
		}
	}
}

// allocate makes shots enough for a full queue on each side, and one to fill. It returns an empty queue.
func (s *shots) allocate(ports []*ir.Port) []*shot {
	longest := 0
	for _, kept := range s.kept {
		longest += kept
	}
	for range 2*longest + 1 {
		blank := &shot{pictures: make([]picture, len(ports))}
		for i, port := range ports {
			if port.DType == ir.Uint8 {
				blank.pictures[i].pixels = make([]byte, port.Shape.Size())
			} else {
				blank.pictures[i].distances = make([]float32, port.Shape.Size())
			}
		}
		s.free = append(s.free, blank)
	}
	s.waiting = make([]*shot, 0, longest+1)
	s.fillNext()
	return make([]*shot, 0, longest+1)
}

func (s *shots) fillNext() {
	last := len(s.free) - 1
	s.filling, s.free = s.free[last], s.free[:last]
	s.forgetPictures()
}

// forgetPictures keeps those that have been set from counting on another tick.
func (s *shots) forgetPictures() {
	if s == nil {
		return
	}
	for i := range s.filling.pictures {
		s.filling.pictures[i].isSet = false
	}
}

func (s *shots) startEpisode() {
	if s == nil {
		return
	}
	s.episode++
	s.free = append(s.free, s.waiting...)
	s.waiting = s.waiting[:0]
}

// chooseCameras marks those whose pictures the next step needs, and reports whether there are any.
func (c *Controller) chooseCameras() (isAny bool) {
	for _, own := range c.state.cameras {
		switch {
		case c.NeedsWarmUp():
			own.isWanted = c.lowered.Pictures != nil && c.lowered.Pictures.WarmsUp
		case c.late != nil:
			own.isWanted = c.mayRun(c.networks[0]) || slices.ContainsFunc(c.shots.schedules, c.late.maySee)
		default:
			takesOne := func(e contract.Exposures) bool { return e.On(c.ticksDone) }
			own.isWanted = slices.ContainsFunc(own.schedules, takesOne)
		}
		isAny = isAny || own.isWanted
	}
	return isAny
}

// maySee reports whether a later run of a slow network, which starts when it is free, may see the next tick's picture.
func (l *lateChunks) maySee(e contract.Exposures) bool {
	return e.Oldest > 0 && l.sinceStart+int64(e.Oldest) >= l.interval
}

// takePictures queues those that this step needs. It fails if one has not been set.
func (c *Controller) takePictures() error {
	s := c.shots
	if s == nil {
		return nil
	}
	isAny := c.chooseCameras()
	for i, own := range c.state.cameras {
		if own.isWanted && !s.filling.pictures[i].isSet {
			return fmt.Errorf("camera %s %w", own.name, ErrNoPicture)
		}
	}
	if s.given != nil {
		s.given[0] = 1
	}
	if !isAny {
		return nil
	}
	s.filling.moment = moment{s.episode, int64(c.warmUps) + c.ticksDone}
	s.filling.tick = c.ticksDone
	if last := len(s.waiting) - 1; last >= 0 && s.waiting[last].moment == s.filling.moment {
		s.free = append(s.free, s.waiting[last])
		s.waiting = s.waiting[:last]
	}
	s.waiting = append(s.waiting, s.filling)
	s.dropUnseen()
	s.fillNext()
	return nil
}

// dropUnseen frees the shots whose frames would be pushed out by later ones before any network saw them.
func (s *shots) dropUnseen() {
	for _, queued := range s.waiting {
		queued.isNeeded = false
	}
	for i, schedule := range s.schedules {
		room := s.kept[i]
		for _, queued := range slices.Backward(s.waiting) {
			if room > 0 && schedule.On(queued.tick) {
				queued.isNeeded = true
				room--
			}
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(queued *shot) bool {
		if !queued.isNeeded {
			s.free = append(s.free, queued)
		}
		return !queued.isNeeded
	})
}

// handOver gives the queue to the inference that is about to start.
func (s *shots) handOver(to *eyes) {
	s.free = append(s.free, to.handed...)
	to.handed, s.waiting = s.waiting, to.handed[:0]
}

// look turns the shots into the networks' inputs. Once a picture has been refused, a frame is missing, so it goes on
// failing until that moment is repeated or an episode starts.
func (e *eyes) look() error {
	for _, next := range e.handed {
		if e.failure != nil && next.episode == e.last.episode && next.moment != e.last {
			break
		}
		for i, given := range next.pictures {
			if given.isSet {
				given.copyTo(e.ports[i])
			}
		}
		if e.slots != nil {
			e.machine.SetCount(e.slots.Tick, next.tick)
			if next.moment != e.last {
				e.machine.Slot(e.slots.Given)[0] = 0
			}
		}
		e.last = next.moment
		e.failure = e.machine.Run(ir.Look)
	}
	transferAll(e.toNetwork)
	return e.failure
}

func (p picture) copyTo(port []float32) {
	copy(port, p.distances)
	simd.Widen(port, p.pixels)
}
