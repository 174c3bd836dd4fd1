package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
)

// EndOfSimulation is the reason of the stop that ends every trace of the simulator. It is no symptom.
const EndOfSimulation = "the simulation has ended"

// endOfRun is its like on a robot, which lockstep run gives.
const endOfRun = "the operator has ended the run"

// MostEvents limits the falls that are kept, and the stops.
const MostEvents = 50

// events keeps the first of a kind, and counts them all.
type events struct {
	first []Symptom
	count int
}

func (e *events) add(event Symptom) {
	if e.count < MostEvents {
		e.first = append(slices.Clip(e.first), event)
	}
	e.count++
}

// summary is empty if there was none.
func (e *events) summary() []Symptom {
	if e.count == 0 {
		return nil
	}
	first := e.first[0]
	if e.count > 1 {
		count := fmt.Sprintf(" (the first of %d)", e.count)
		first.Message += count
		first.Brief += count
	}
	return []Symptom{first}
}

func (m *Meter) note(list *events, event Symptom) {
	if m.falls.count+m.stops.count == 0 {
		for i := range m.spells {
			m.spells[i].settle(event.Seconds)
		}
	}
	list.add(event)
}

// noteFall accepts nil.
func (m *Meter) noteFall(fall *Symptom) {
	if fall == nil {
		return
	}
	if m.wasStopped && m.wasLetGo {
		fall.Advice = "it had its balance until the stop, and a stopped robot does not balance"
	}
	m.note(&m.falls, *fall)
}

func (m *Meter) noteStop(s *state.State) {
	m.wasLetGo = m.balance.isSteady()
	if s.Stop == EndOfSimulation || s.Stop == endOfRun {
		return
	}
	// A guard's reason starts with what it checks.
	gist, _, _ := strings.Cut(s.Stop, ": ")
	stop := Symptom{
		Kind:    Stop,
		Joints:  []string{},
		Tick:    s.Tick,
		Seconds: s.Seconds,
		Message: fmt.Sprintf("the robot was stopped at %.2f s: %.200s", s.Seconds, s.Stop),
		Brief:   fmt.Sprintf("was stopped at %.2f s (%.100s)", s.Seconds, gist),
		Advice:  "if a guard tripped, look at what led up to that before you widen its limit",
	}
	for _, joint := range m.contract.Robot.Joints {
		if strings.Contains(s.Stop, `"`+joint.Name+`"`) {
			stop.Joints = append(stop.Joints, joint.Name)
		}
	}
	m.note(&m.stops, stop)
}
