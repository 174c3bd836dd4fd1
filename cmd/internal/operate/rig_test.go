//go:build linux

package operate_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
	"github.com/lockstep/lockstep/policy/unitree"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type settings = map[string]any

// standIn is a robot in testdata.
type standIn struct {
	t       *testing.T
	domain  int
	in      io.Writer
	answers *bufio.Reader
	errors  *transcript
}

// robotState is its answer. A command has position, velocity, torque, Kp and Kd.
type robotState struct {
	Commands, Rejected int
	Command            [][]float64
	DampedFor          float64 `json:"damped_for"`
	QuietFor           float64 `json:"quiet_for"`
	Distance, Tilt     float64
	IsThere            bool `json:"is_there"`
	Service            string
}

func (s robotState) isStiff() bool { return s.Commands > 0 && s.Command[3][0] > 0 }

var domains atomic.Int32

// newStandIn starts a robot with the motors of a model, in a domain of its own unless the settings name one.
func newStandIn(t *testing.T, script, model string, own settings) *standIn {
	variable := "LOCKSTEP_UNITREE_PYTHON"
	if script == "ros2_robot.py" {
		variable = "LOCKSTEP_ROS2_PYTHON"
	}
	c, err := policy.ReadContract(model)
	testkit.Must(t, err)
	joints := contract.ByName(c.Robot.Joints)
	all := settings{
		"domain": int(domains.Add(1)), "family": contract.Word(c.Deployment.Bus.GetUnitree().GetFamily()), "variant": 5,
		"joints": contract.MotorOrder(c), "slots": contract.MotorSlots(c), "patience": 0.012,
		"pose": lists.Map(contract.MotorOrder(c), func(name string) float64 { return joints[name].Q0 + 0.1 }),
	}
	maps.Copy(all, own)
	text, err := json.Marshal(all)
	testkit.Must(t, err)
	process := exec.Command(testkit.Installed(t, variable, "an independent peer"), "-B", filepath.Join("testdata", script), string(text))
	process.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "MUJOCO_GL=disable", "ROS_LOG_DIR="+t.TempDir())
	r := &standIn{t: t, domain: all["domain"].(int), errors: &transcript{}}
	process.Stderr = r.errors
	r.in, err = process.StdinPipe()
	testkit.Must(t, err)
	answers, err := process.StdoutPipe()
	testkit.Must(t, err)
	r.answers = bufio.NewReader(answers)
	testkit.Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	r.set(nil)
	return r
}

func (r *standIn) set(changes settings) (state robotState) {
	r.t.Helper()
	if changes == nil {
		changes = settings{}
	}
	_ = json.NewEncoder(r.in).Encode(changes)
	line, err := r.answers.ReadBytes('\n')
	if err != nil {
		r.t.Fatalf("the stand-in has ended: %s", r.errors)
	}
	testkit.Must(r.t, json.Unmarshal(line, &state))
	return state
}

func eventually(isTrue func() bool) bool {
	for start := time.Now(); time.Since(start) < 40*time.Second; time.Sleep(20 * time.Millisecond) {
		if isTrue() {
			return true
		}
	}
	return false
}

func (r *standIn) await(what string, isTrue func(robotState) bool) (state robotState) {
	r.t.Helper()
	if !eventually(func() bool { state = r.set(nil); return isTrue(state) }) {
		r.t.Fatalf("the robot is never %s: %+v\n%s", what, state, r.errors)
	}
	return state
}

// press holds a button for some states, and lets it go for some more.
func (r *standIn) press(button unitree.Buttons) {
	for _, held := range []unitree.Buttons{button, 0} {
		for range 8 {
			r.set(settings{"buttons": held})
		}
	}
}

// transcript is a buffer that a process writes and a test reads.
type transcript struct {
	sync.Mutex
	text []byte
}

func (b *transcript) Write(text []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	b.text = append(b.text, text...)
	return len(text), nil
}

func (b *transcript) String() string {
	b.Lock()
	defer b.Unlock()
	return string(b.text)
}

// session is one lockstep run.
type session struct {
	t        *testing.T
	process  *exec.Cmd
	keys     io.WriteCloser
	said     transcript
	read     int
	stdout   bytes.Buffer
	dir      string
	finished chan struct{}
}

func prepare(t *testing.T, robot *standIn, args ...string) *session {
	s := &session{t: t, dir: t.TempDir(), finished: make(chan struct{})}
	s.process = exec.Command(testkit.Command(t), append([]string{"run", "--json", "--interface", "lo", "--domain", fmt.Sprint(robot.domain)}, args...)...)
	s.process.Dir, s.process.Stdout, s.process.Stderr = s.dir, &s.stdout, &s.said
	return s
}

func (s *session) begin() *session {
	testkit.Must(s.t, s.process.Start())
	go func() {
		defer close(s.finished)
		_ = s.process.Wait()
	}()
	s.t.Cleanup(func() {
		_ = s.process.Process.Kill()
		<-s.finished
		if s.t.Failed() {
			s.t.Logf("lockstep has said:\n%s\n%s", &s.said, &s.stdout)
		}
	})
	return s
}

func run(t *testing.T, robot *standIn, args ...string) *session {
	s := prepare(t, robot, args...)
	var err error
	s.keys, err = s.process.StdinPipe()
	testkit.Must(t, err)
	return s.begin()
}

// says waits for some text after that which was waited for before.
func (s *session) says(text string) {
	s.t.Helper()
	at := -1
	eventually(func() bool {
		hasEnded := s.hasEnded()
		at = strings.Index(s.said.String()[s.read:], text)
		return at >= 0 || hasEnded
	})
	if at < 0 {
		s.t.Fatalf("it never says %q", text)
	}
	s.read += at + len(text)
}

func (s *session) hasEnded() bool {
	select {
	case <-s.finished:
		return true
	default:
		return false
	}
}

func (s *session) types(keys string) { _, _ = io.WriteString(s.keys, keys) }

// outcome is what the command prints as JSON.
type outcome struct {
	Faults, Traces, Agree, Unchecked []string
	Findings                         finding.List
	Steps                            int
	Median                           float64 `json:"median_latency"`
	P99                              float64 `json:"p99_latency"`
	exit                             int
}

func (s *session) ends() (o outcome) {
	s.t.Helper()
	if !eventually(s.hasEnded) {
		s.t.Fatal("it never ends")
	}
	testkit.Must(s.t, json.Unmarshal(s.stdout.Bytes(), &o))
	o.exit = s.process.ProcessState.ExitCode()
	return o
}

func (s *session) quits() outcome {
	s.t.Helper()
	s.types("q")
	return s.ends()
}

// operator gives the words of the start-up sequence.
type operator struct{ stand, start, stop func() }

func (r *standIn) remote() operator {
	return operator{func() { r.press(unitree.Start) }, func() { r.press(unitree.A) }, func() { r.press(unitree.Select) }}
}

func (s *session) keyboard() operator {
	return operator{func() { s.types("s") }, func() { s.types("r") }, func() { s.types(" ") }}
}

// starts asks until the robot has reached its start pose.
func (s *session) starts(o operator) {
	s.t.Helper()
	from := s.read
	eventually(func() bool {
		o.start()
		time.Sleep(100 * time.Millisecond)
		return strings.Contains(s.said.String()[from:], "\nrunning") || s.hasEnded()
	})
	s.says("\nrunning")
}

// runsThePolicy takes a robot from limp to the policy.
func (s *session) runsThePolicy(o operator) {
	s.t.Helper()
	s.says("waits for the operator")
	o.stand()
	s.says("standing")
	s.starts(o)
}

// patient suits a computer that is busy with other tests. A puppet's joints jump, so no margin applies to its targets.
const patient = `deployment: {start: seconds: 0.2, guards: {missed_deadlines: 1000, state_age_seconds: 0.7, margin: "none"}}` + "\n"

const (
	onHG  = `deployment: bus: unitree: {family: "hg", variants: [5]}` + "\n"
	onROS = `deployment: bus: ros2: {joint_state: "/joints", imu: "/imu", twist: "/cmd_vel",
		position: "/robot/position", velocity: "/robot/velocity", torque: "/robot/torque", kp: "/robot/kp", kd: "/robot/kd"}` + "\n"
)

func pup(t *testing.T, fields string) string { return testkit.StampedPup(t, patient+fields) }

func wantReplay(t *testing.T, model, trace string) {
	t.Helper()
	report := testkit.Replay(t, model, trace, "--model", model)
	if report.Findings != nil || report.Ticks == report.StoppedTicks {
		t.Errorf("%+v", report)
	}
}
