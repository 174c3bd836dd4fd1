package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/contract"
)

// task is what an episode has done so far. Its times are NaN until then.
type task struct {
	success                        any
	stage                          string
	wasStopped                     bool
	contact, contactDue, firstEdge float64
	grippers                       map[string]*gripper
}

// gripper has the side of the middle that the target and the joint are on, or 0, and when the target went there.
type gripper struct {
	wanted, reached int
	since           float64
}

// label gives the first value that names something. A loop may write false or "" on each tick that has no name.
func label(values ...any) string {
	for _, value := range values {
		if value != nil && value != false && value != "" {
			return fmt.Sprintf("%.200s", fmt.Sprint(value))
		}
	}
	return ""
}

func (m *meter) startEpisode() {
	m.episode = episode{columns: []*Column{m.run}}
	m.task = task{
		success:    m.header.Success,
		stage:      label(m.header.FailureStage),
		contact:    math.NaN(),
		contactDue: math.NaN(),
		firstEdge:  math.NaN(),
		grippers:   map[string]*gripper{},
	}
	if name := label(m.Tick.Value("category"), m.header.Category); name != "" && m.category(name) == nil {
		m.fail("there may be %d categories", MaxNames)
	} else if name != "" {
		m.columns = append(m.columns, m.category(name))
	}
	for _, column := range m.columns {
		column.Episodes++
	}
}

func (m *meter) readOutcome() {
	m.stage = label(m.Tick.Value("failure_stage"), m.stage)
	if m.Tick.Has("success") {
		m.success = m.Tick.Value("success")
	}
	if name := label(m.Tick.Value("category")); name != "" && (len(m.columns) == 1 || m.columns[1].Name != name) {
		m.fail("the category %q starts in the middle of an episode: give it on the tick of the reset", name)
	}
}

func (m *meter) endEpisode() {
	if m.columns == nil {
		return
	}
	switch m.success {
	case true, 1.0:
		m.add(succeeded, 1)
	case false, 0.0:
		m.failed()
	case nil:
		if m.stage != "" {
			m.failed()
		}
	default:
		m.fail("the episode's success must be true or false")
	}
	m.add(firstContact, m.contact)
	m.add(contactError, m.contact-m.contactDue)
	m.add(firstEdge, m.firstEdge)
}

func (m *meter) failed() {
	m.add(succeeded, 0)
	if len(m.run.stages) == MaxNames && m.run.stages[m.stage] == 0 {
		m.fail("there may be %d failure stages", MaxNames)
	}
	for _, column := range m.columns {
		column.stages[cmp.Or(m.stage, "not stated")]++
	}
}

func (m *meter) events(position, target []float64) {
	now := float64(m.age) * m.header.Dt
	once := func(time *float64, happens bool) {
		if happens && math.IsNaN(*time) {
			*time = now
		}
	}
	once(&m.contact, m.Number("contact") > 0)
	once(&m.contactDue, m.Number("contact_due") > 0)
	for _, name := range m.contract.Training.Data.GetGrippers() {
		at := m.jointIndex[name]
		low, high := contract.Bounds(m.contract.Robot.Joints[at].Limits)
		// A gripper that rests at the middle must not make an edge of each tremor.
		side := func(value float64, before int) int {
			if off := (value - (low+high)/2) / (high - low); math.Abs(off) > 0.02 {
				return cmp.Compare(off, 0)
			}
			return before
		}
		g := m.grippers[name]
		if g == nil {
			g = &gripper{since: math.NaN()}
			m.grippers[name] = g
		}
		wanted, reached := side(target[at], g.wanted), side(position[at], g.reached)
		if wanted == -g.wanted && wanted != 0 {
			g.since = now
		}
		crossed := reached == -g.reached && reached != 0
		once(&m.firstEdge, crossed)
		if crossed && reached == wanted {
			m.add(edgeLag, now-g.since)
			g.since = math.NaN()
		}
		g.wanted, g.reached = wanted, reached
	}
}
