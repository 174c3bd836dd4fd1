package health_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

type object = map[string]any

const dt, kp, kd, limit = 0.02, 40.0, 1.0, 30.0

// leg gives a contract with some further fields.
func leg(t testing.TB, fields string) *pb.Contract {
	return testkit.LoadText(t, `import "lockstep.cue/term"
		contract: {
			name: "leg"
			robot: {name: "leg", base: "floating", root: "trunk", anchor: "trunk", quaternion: "wxyz"}
			robot: joints: {hip: {limits: [-2, 2], body: "thigh", axis: [0, 1, 0]}, knee: {limits: [-2, 2], body: "shin", axis: [0, 1, 0]}}
			robot: bodies: {thigh: {parent: "trunk", pos: [0, 0, 0]}, shin: {parent: "thigh", pos: [0, 0, -0.4]}}
			joints: ["hip", "knee"]
			time: {control_hz: 50, tuned_hz: 50}
			actuators: {q0: 0, kp: 40, kd: 1, effort: 30}
			inputs: obs: terms: [term.#JointPos]
			action: {output: "actions", semantics: "target"}
			`+fields+`
		}`).Contract
}

const guarded = `deployment: stop: {mode: "damp", kd: 3}`

// plant is two PD joints under a load that keeps each 0.4 rad from its target, as a policy's are. A fault is the knee's.
type plant struct {
	// motor gives the knee's torque, for that of its law.
	motor func(seconds, asked float64) float64
	// delay is in ticks.
	delay   int
	isStuck bool
	// edit changes a tick as it is logged. Its joints are the knee, and then the hip.
	edit func(k int, tick object)
}

func swing(k int) float64 { return 0.4 + 0.2*math.Sin(0.25*float64(k)) + 0.05*math.Sin(0.9*float64(k)) }

func (p plant) run(count int) (ticks []object) {
	const inertia, load, steps = 0.05, -16, 20
	var q, dq, torque [2]float64
	for k := range count {
		tick := object{
			"joint_pos": []float64{q[0], q[1]}, "joint_vel": []float64{dq[0], dq[1]}, "torque": []float64{torque[0], torque[1]},
			"target": []float64{swing(k), swing(k)}, "root_quat": pitched(0), "root_pos": []float64{0, 0, 0.8},
		}
		if p.edit != nil {
			p.edit(k, tick)
		}
		ticks = append(ticks, tick)
		for range steps {
			for j := range q {
				torque[j] = max(-limit, min(limit, kp*(swing(max(0, k-p.delay))-q[j])-kd*dq[j]))
				if j == 0 && p.motor != nil {
					torque[j] = p.motor(float64(k)*dt, torque[j])
				}
				dq[j] += (torque[j] + load - 2*dq[j]) / inertia * dt / steps
				if j == 0 && p.isStuck || math.Abs(q[j]) >= 2 && q[j]*dq[j] > 0 {
					dq[j] = 0
				}
				q[j] += dq[j] * dt / steps
			}
		}
	}
	return ticks
}

// pitched is in the order xyzw.
func pitched(degrees float64) []float64 {
	return []float64{0, math.Sin(degrees * math.Pi / 360), 0, math.Cos(degrees * math.Pi / 360)}
}

// feed gives a meter that has taken a whole trace.
func feed(t testing.TB, c *pb.Contract, source io.Reader) *health.Meter {
	reader, err := trace.NewReader(source, "run")
	testkit.Must(t, err)
	meter := health.New(c, reader.Header)
	for {
		tick, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return meter
		}
		testkit.Must(t, err)
		meter.Add(tick)
		// Asking on the way must change nothing.
		if tick.Index%7 == 0 {
			meter.Symptoms()
		}
	}
}

func judge(t testing.TB, c *pb.Contract, isMotorSpace bool, ticks []object) *health.Meter {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	header := object{"trace": 1, "dt": dt, "joints": []string{"knee", "hip"}, "quat": "xyzw", "guards": true, "motor_space": isMotorSpace}
	for _, line := range append([]object{header}, ticks...) {
		testkit.Must(t, lines.Encode(line))
	}
	return feed(t, c, &text)
}
