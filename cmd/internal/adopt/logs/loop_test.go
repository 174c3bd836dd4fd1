package logs

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

var (
	motors = strings.Fields("fl_hip fl_knee fr_hip fr_knee rl_hip rl_knee rr_hip rr_knee")
	// motorOf gives the motor of each of the policy's joints.
	motorOf = []int{0, 2, 4, 6, 1, 3, 5, 7}
	pose    = slices.Repeat([]float64{0.51234, -1.02468}, 4)
)

const stepSeconds = 0.002

// moment is one 2 ms step of the walker's loop: what was read, and what was last computed.
type moment struct {
	time                         float64
	q, dq, quat, gyro, command   []float64
	obs, actions, target, stiffs []float64
	isTick                       bool
}

// port is the walker's controller, written by hand, in a closed loop with springs for joints.
type port struct {
	ticks, stepsPerTick int
	skipsTheMap         bool
}

func (p port) run() (moments []moment) {
	random := rand.New(rand.NewPCG(1, 2))
	weights := make([][]float64, 8)
	for i := range weights {
		for range 105 {
			weights[i] = append(weights[i], random.NormFloat64()*0.15)
		}
	}
	order := motorOf
	if p.skipsTheMap {
		order = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	m := moment{q: pose, dq: make([]float64, 8), actions: make([]float64, 8), stiffs: slices.Repeat([]float64{20, 25}, 4)}
	turned := spatial.FromRollPitchYaw(0.05, -0.02, 0.4)
	var frames [][][]float64
	for step := range p.ticks * p.stepsPerTick {
		m.time = float64(step) * stepSeconds
		m.quat = slices.Clone(turned[:])
		m.gyro = []float64{0.5 * math.Sin(9*m.time), 0.4 * math.Cos(7*m.time), 0.3 + m.dq[0]/9}
		m.command = []float64{0.25 * math.Floor(1+m.time*4), 0.1, -0.2}
		m.isTick = step%p.stepsPerTick == 0
		if m.isTick {
			frame := m.observe(order, step/p.stepsPerTick)
			if frames == nil {
				frames = [][][]float64{frame, frame, frame}
			}
			frames = append(frames[1:], frame)
			m.obs, m.actions, m.target = nil, nil, make([]float64, 8)
			for term := range frame {
				m.obs = slices.Concat(m.obs, frames[0][term], frames[1][term], frames[2][term])
			}
			for i, motor := range order {
				m.actions = append(m.actions, math.Tanh(dot(weights[i], m.obs)+0.3*random.NormFloat64()))
				m.target[motor] = pose[motorOf[i]] + 0.25*m.actions[i]
			}
		}
		moments = append(moments, m)
		m.dq = along(along(m.dq, minus(m.target, m.q), 900*stepSeconds), m.dq, -30*stepSeconds)
		m.q = along(m.q, m.dq, stepSeconds)
		turned = turned.Mul(spatial.FromAxisAngle(spatial.Vector(m.gyro).Scale(1/length(m.gyro)), length(m.gyro)*stepSeconds))
	}
	return moments
}

func (m moment) observe(order []int, tick int) [][]float64 {
	gravity := spatial.Quaternion(m.quat).Conjugate().Rotate(spatial.Vector{0, 0, -1})
	var positions, speeds []float64
	for i, motor := range order {
		positions = append(positions, m.q[motor]-pose[motorOf[i]])
		speeds = append(speeds, 0.05*m.dq[motor])
	}
	sine, cosine := math.Sincos(2 * math.Pi * float64(tick) * 0.02 / 0.5)
	return [][]float64{
		scaled(m.gyro, []float64{0.25, 0.25, 0.25}), gravity[:], scaled(m.command, []float64{2, 2, 0.25}),
		positions, speeds, m.actions, {sine}, {cosine},
	}
}

func published() []moment { return port{ticks: 40, stepsPerTick: 10}.run() }

func ticksOf(moments []moment) []moment {
	return slices.DeleteFunc(slices.Clone(moments), func(m moment) bool { return !m.isTick })
}

func (m moment) values(field string) []float64 {
	fields := map[string][]float64{
		"t": {m.time}, "ms": {1e3 * m.time}, "q": m.q, "dq": m.dq, "quat": m.quat, "gyro": m.gyro, "command": m.command,
		"obs": m.obs, "actions": m.actions, "target": m.target, "kp": m.stiffs, "xyzw": spatial.Quaternion(m.quat).XYZW(),
		"degrees": along(make([]float64, 8), m.q, 180/math.Pi), "policy": pickPlaces(m.q), "ns": {1.7e18 + 1e9*m.time},
		"dps": along(make([]float64, 3), m.gyro, 180/math.Pi), "xy": m.command[:2], "yaw": m.command[2:],
	}
	return fields[field]
}

func pickPlaces(values []float64) (picked []float64) {
	for _, motor := range motorOf {
		picked = append(picked, values[motor])
	}
	return picked
}

// csvOf takes columns such as "q=pos_#", where # is a number, @ a joint and $ an axis, or "gyro=gx,gy,gz".
func csvOf(moments []moment, columns string) string {
	var text strings.Builder
	var header []string
	for column := range strings.FieldsSeq(columns) {
		field, name, _ := strings.Cut(column, "=")
		width := len(moments[0].values(field))
		if !strings.ContainsAny(name, "#@$") {
			header = append(header, name)
			continue
		}
		for i := range width {
			axis := string(wxyz[(i+4-min(width, 4))%4])
			header = append(header, strings.NewReplacer("#", fmt.Sprint(i), "@", motors[i%8], "$", axis).Replace(name))
		}
	}
	fmt.Fprintln(&text, strings.Join(header, ","))
	for _, m := range moments {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			field, _, _ := strings.Cut(column, "=")
			for _, value := range m.values(field) {
				cells = append(cells, fmt.Sprintf("%.7f", value))
			}
		}
		fmt.Fprintln(&text, strings.Join(cells, ","))
	}
	return text.String()
}

const (
	busColumns = "t=time q=joint_pos.@ dq=joint_vel.@ quat=q$ gyro=gyro_$ command=cmd_vx,cmd_vy,cmd_wz target=target.@"
	tensors    = " obs=obs# actions=act#"
)

// open takes the text of a map, which may be empty, and a contract, which may be nil.
func open(t *testing.T, loaded *load.Loaded, path, mapText string) (*Log, error) {
	t.Helper()
	mapPath := ""
	if mapText != "" {
		mapPath = testkit.WriteFile(t, "map.yaml", mapText)
	}
	if loaded == nil {
		return Open(path, mapPath, nil)
	}
	return Open(path, mapPath, loaded.Contract)
}

func openCSV(t *testing.T, loaded *load.Loaded, text, mapText string) *Log {
	t.Helper()
	log, err := open(t, loaded, testkit.WriteFile(t, "log.csv", text), mapText)
	testkit.Must(t, err)
	return log
}

func allTicks(t testing.TB, log *Log) (ticks []*trace.Tick) {
	t.Helper()
	for reader := log.Reader(); ; {
		tick, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return ticks
		}
		testkit.Must(t, err)
		ticks = append(ticks, tick)
	}
}

func isNear(value any, want []float64, tolerance float64) bool {
	got, _ := value.([]float64)
	return len(got) == len(want) && length(minus(got, want)) < tolerance
}

// wantTicks checks some fields of every tick against those of the loop.
func wantTicks(t *testing.T, log *Log, want []moment, fields string) {
	t.Helper()
	keys := map[string]string{
		"q": "joint_pos", "dq": "joint_vel", "quat": "root_quat", "gyro": "root_ang_vel", "command": "command",
		"target": "target", "obs": "inputs.obs", "actions": "outputs.actions", "kp": "kp",
	}
	ticks := allTicks(t, log)
	if len(ticks) != len(want) || !slices.Equal(log.header.Joints, motors) {
		t.Fatalf("%d ticks of %v, and not %d: %q", len(ticks), log.header.Joints, len(want), log.Notes)
	}
	for i, tick := range ticks {
		for field := range strings.FieldsSeq(fields) {
			if got := tick.Value(strings.Split(keys[field], ".")...); !isNear(got, want[i].values(field), 2e-5) {
				t.Fatalf("tick %d has the %s %v, and not %v: %q", i, field, got, want[i].values(field), log.Notes)
			}
		}
	}
}

const busFields = "q dq quat gyro command target"

func replayed(t *testing.T, loaded *load.Loaded, log *Log) *replay.Report {
	t.Helper()
	reader := log.Reader()
	report, err := replay.Run(loaded.Controller, reader.Header, reader.Next, replay.Defaults())
	testkit.Must(t, err)
	return report
}

func wantNote(t *testing.T, log *Log, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(log.Notes, "\n"), want) {
		t.Errorf("the notes %q lack %q", log.Notes, want)
	}
}

// confirmed wants a question, and gives the log under the draft as it is.
func confirmed(t *testing.T, loaded *load.Loaded, path, question string) *Log {
	t.Helper()
	_, err := open(t, loaded, path, "")
	testkit.WantError(t, err, question)
	questions, isOpen := errors.AsType[*Questions](err)
	if !isOpen {
		t.Fatal(err)
	}
	log, err := open(t, loaded, path, questions.Draft)
	testkit.Must(t, err)
	return log
}
