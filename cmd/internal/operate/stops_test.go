//go:build linux

package operate_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
	"github.com/lockstep/lockstep/policy/ros2"
	"github.com/lockstep/lockstep/policy/unitree"
)

func isDamped(r robotState) bool { return r.DampedFor > 0 && r.QuietFor < 0.1 }

func TestNothingIsSentToARobotThatIsRefused(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG)
	for want, faults := range map[string]settings{
		"reports the variant 6, and the deployment is for [5]":   {"variant": 6},
		`built-in controller is on: "ai"`:                        {"service": "ai"},
		"another program commands the motors":                    {"rival": true},
		"a motor in slot 28, and the deployment ends at slot 11": {"further_motor": 28},
		"states has had a wrong CRC":                             {"no_crc": true},
		"with a running tick has come":                           {"frozen": true},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			robot := newStandIn(t, "unitree_robot.py", model, faults)
			s := run(t, robot, model)
			result, state := s.ends(), robot.set(nil)
			files, _ := os.ReadDir(s.dir)
			if result.exit == 0 || !strings.Contains(result.Findings.Error(), want) || state.Commands+state.Rejected+len(files) > 0 {
				t.Errorf("%+v, %+v", result, state)
			}
		})
	}
}

func TestEachFaultLatchesTheStop(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG)
	robot := newStandIn(t, "unitree_robot.py", model, settings{"service": "ai"})
	s, remote := run(t, robot, model, "--release"), robot.remote()
	s.says("waits for the operator")
	faults := []struct {
		want, key      string
		wrong, healthy any
	}{
		{"stale", "no_crc", true, false},
		{"stale", "frozen", true, false},
		{"stale", "silent", true, false},
		{"the remote is off or lost", "remote_off", true, false},
		{`the motor of "rear_right_knee" reports the error 0x4`, "error", 4, 0},
		{"is too hot, at 121", "heat", 121, 120},
		{"mode_pr is not 0", "mode_pr", 1, 0},
		{"as after a restart", "tick", 100, 200000},
		{"another program commands the motors", "rival", true, false},
		{"reports the variant 6", "variant", 6, 5},
		{"the operator has stopped it", "buttons", unitree.B, 0},
	}
	for _, fault := range faults {
		remote.stand()
		s.says("standing")
		s.starts(remote)
		robot.set(settings{fault.key: fault.wrong})
		s.says(fault.want)
		switch fault.key {
		case "rival":
			robot.await("left alone", func(r robotState) bool { return r.QuietFor > 0.3 })
		case "variant":
			robot.await("damped", isDamped)
		}
		// The stop outlasts its cause, and the policy does not start from it.
		robot.set(settings{fault.key: fault.healthy})
		robot.await("damped", isDamped)
		remote.start()
		s.says("it does not stand")
		if !isDamped(robot.await("sent to", func(r robotState) bool { return r.QuietFor < 0.1 })) {
			t.Fatal(fault.want, "has not latched")
		}
	}
	result := s.quits()
	if state := robot.set(nil); result.exit != 1 || len(result.Faults) != len(faults)-1 || state.Service != "" {
		t.Errorf("%+v, %+v", result, state)
	}
	wantReplay(t, model, filepath.Join(s.dir, result.Traces[0]))
}

func TestTheOperatorsWords(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	// The family "go" has no variant. This robot has an empty slot, and motors of two modes.
	motors := slices.Insert(slices.Clone(testkit.Pup(t).Contract.PolicyJoints), 3, "-")
	hardware := `deployment: {motors: ["` + strings.Join(motors, `", "`) + `"], bus: unitree: {family: "go", motor_mode: ".*knee": 10}}`
	first, second := pup(t, hardware), pup(t, hardware+"\ndeployment: kp: 7")
	far := pup(t, hardware+"\nactuators: q0: front_left_roll: 0.7")
	robot := newStandIn(t, "unitree_robot.py", first, settings{"modes": slices.Repeat([]int{1, 1, 10}, 4), "buttons": unitree.Start})
	s, remote := run(t, robot, first, second, far, "--trace", "a.jsonl"), robot.remote()
	s.says("waits for the operator")
	// Neither a button that was down before nor the keyboard moves the robot.
	s.types("s")
	robot.await("left damped", func(r robotState) bool { return r.DampedFor > 0.5 })
	robot.set(settings{"buttons": 0, "placed": slices.Repeat([]float64{0}, 12)})
	remote.stand()
	s.says("standing")
	time.Sleep(time.Second)
	remote.start()
	s.says(`not started: the robot is not ready to start: a joint is over 0.4 from the start pose, at "front_left_`)
	robot.set(settings{"placed": nil, "sticks": []float64{-1, 0.5, 0, 0, 0.04}})
	s.starts(remote)
	robot.press(unitree.X)
	robot.await("on the second model", func(r robotState) bool { return r.Command[3][0] == 7 })
	robot.press(unitree.X)
	s.says("not switched: the default of front_left_roll")
	robot.set(settings{"heat": 86})
	s.says("too hot")
	result := s.quits()
	if !slices.Equal(result.Traces, []string{"a.jsonl", "a-2.jsonl", "a-3.jsonl"}) || robot.set(nil).Rejected > 0 {
		t.Fatalf("%+v", result)
	}
	wantReplay(t, first, filepath.Join(s.dir, "a.jsonl"))
	wantReplay(t, second, filepath.Join(s.dir, "a-2.jsonl"))
	if trace := testkit.ReadFile(t, filepath.Join(s.dir, "a-2.jsonl")); !strings.Contains(trace, `"command":[0,0.3,-0.25]`) {
		t.Error("the sticks are not the command")
	}
	again := prepare(t, robot, first, "--trace", filepath.Join(s.dir, "a.jsonl")).begin().ends()
	if !strings.Contains(again.Findings.Error(), "is left as it is") {
		t.Errorf("%+v", again)
	}
}

func TestADryRunSendsNothingAndASimulatorNeedsNoCRC(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG)
	robot := newStandIn(t, "unitree_robot.py", model, settings{"service": "ai", "variant": 6, "placed": make([]float64, 12)})
	s := run(t, robot, model, "--dry-run")
	s.says("\nrunning")
	result := s.quits()
	if state := robot.set(nil); result.exit != 0 || state.Commands+state.Rejected > 0 || state.Service != "ai" {
		t.Errorf("%+v, %+v", result, state)
	}
	wantReplay(t, model, filepath.Join(s.dir, result.Traces[0]))

	robot = newStandIn(t, "unitree_robot.py", model, settings{"no_crc": true, "frozen": true, "variant": 0, "remote_off": true})
	s = run(t, robot, model, "--simulator", "--keyboard", "--trace", "a.jsonl")
	s.runsThePolicy(s.keyboard())
	// Neither a function key nor a key with Alt counts, whatever its sequence holds.
	s.types("\x1bOQ\x1b[17~\x1b[[A\x1bq\x1b[A\x1bOA7\x1b[C")
	if !eventually(func() bool {
		return strings.Contains(testkit.ReadFile(t, filepath.Join(s.dir, "a.jsonl")), `"command":[0.2,0.1,-0.1]`)
	}) {
		t.Error("the keys are not the command")
	}
	// The keyboard was all that could stop it.
	testkit.Must(t, s.keys.Close())
	if s.ends(); robot.set(nil).DampedFor < 0.4 {
		t.Error("it was not stopped")
	}
}

// onTerminal runs the command with a terminal that controls it, and gives that terminal's other end.
func onTerminal(t *testing.T, s *session) *os.File {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NONBLOCK, 0)
	testkit.Must(t, err)
	access, err := master.SyscallConn()
	testkit.Must(t, err)
	number := 0
	testkit.Must(t, access.Control(func(fd uintptr) {
		testkit.Must(t, unix.IoctlSetPointerInt(int(fd), unix.TIOCSPTLCK, 0))
		number, err = unix.IoctlGetInt(int(fd), unix.TIOCGPTN)
	}))
	testkit.Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	testkit.Must(t, err)
	defer terminal.Close()
	s.process.Stdin, s.process.Stdout, s.process.Stderr = terminal, terminal, terminal
	s.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.begin()
	go func() { _, _ = io.Copy(&s.said, master) }()
	return master
}

func TestTheStopIsSentHoweverTheProcessEnds(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG)
	robot := newStandIn(t, "unitree_robot.py", model, nil)
	signalled := func(signal syscall.Signal) func(*session, *os.File) {
		return func(s *session, _ *os.File) { _ = syscall.Kill(-s.process.Process.Pid, signal) }
	}
	for name, end := range map[string]func(*session, *os.File){
		"Ctrl-C":            func(_ *session, terminal *os.File) { _, _ = terminal.WriteString("\x03") },
		"a closed terminal": func(_ *session, terminal *os.File) { _ = terminal.Close() },
		"SIGINT":            signalled(syscall.SIGINT),
		"SIGTERM":           signalled(syscall.SIGTERM),
		"SIGHUP":            signalled(syscall.SIGHUP),
		"SIGKILL":           signalled(syscall.SIGKILL),
		"SIGSTOP":           signalled(syscall.SIGSTOP),
	} {
		s := prepare(t, robot, model, "--no-trace")
		terminal := onTerminal(t, s)
		s.says("waits for the operator")
		robot.press(unitree.Start)
		robot.await("stiff", robotState.isStiff)
		end(s, terminal)
		state := robot.await("left damped by "+name, func(r robotState) bool { return r.DampedFor > 0 && r.QuietFor > 0.25 })
		if state.DampedFor < 0.4 || state.Rejected > 0 {
			t.Errorf("%s: %+v", name, state)
		}
		// A process that wakes up does not take the robot back.
		_ = s.process.Process.Signal(syscall.SIGCONT)
		if !eventually(s.hasEnded) || robot.set(nil).isStiff() {
			t.Errorf("%s: it goes on", name)
		}
		_ = terminal.Close()
	}
}

func TestTheWatchdogKeepsAGripperSqueezing(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onHG+`deployment: stop: mode: {front_left_roll: "grip", otherwise: "damp"}`)
	robot := newStandIn(t, "unitree_robot.py", model, settings{"remote_off": true})
	s := run(t, robot, model, "--no-trace")
	robot.await("sent the stop without a remote", func(r robotState) bool { return r.Commands > 0 })
	robot.set(settings{"remote_off": false})
	s.runsThePolicy(robot.remote())
	s.types(" ")
	s.says("has stopped it")
	gripped := robot.await("stopped", func(r robotState) bool { return r.Command[3][1] == 0 }).Command[0][0]
	robot.set(settings{"placed": slices.Repeat([]float64{gripped + 0.05}, 12)})
	time.Sleep(200 * time.Millisecond)
	testkit.Must(t, s.process.Process.Kill())
	s.says("its watchdog has sent the stop")
	if last := robot.set(nil).Command[0][0]; last != gripped {
		t.Errorf("it gripped at %g, and is left at %g", gripped, last)
	}
}

func TestUnitreesSDKIsUnderstoodInBothFamilies(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	for _, model := range []string{g1(t, "unitree_lab_g1", "unitree_lab_g1", `deployment: guards: margin: "none"`), pup(t, `deployment: bus: unitree: family: "go"`)} {
		t.Run("", func(t *testing.T) {
			robot := newStandIn(t, "sdk_robot.py", model, settings{"domain": 0})
			s := run(t, robot, model, "--keyboard", "--simulator")
			s.runsThePolicy(s.keyboard())
			robot.await("stiff", robotState.isStiff)
			result := s.quits()
			if robot.set(nil).isStiff() || result.exit != 0 {
				t.Errorf("%+v", result)
			}
			wantReplay(t, model, filepath.Join(s.dir, result.Traces[0]))
		})
	}
}

func TestROS2sStopsAndItsJointState(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := pup(t, onROS)
	robot := newStandIn(t, "ros2_robot.py", model, settings{"rival": true})
	if result := run(t, robot, model).ends(); !strings.Contains(result.Findings.Error(), "another program") || robot.set(nil).Commands > 0 {
		t.Errorf("%+v", result)
	}
	robot.set(settings{"rival": false})
	s := run(t, robot, model)
	s.says("waits for the operator")
	for key, want := range map[string]string{"frozen": "stale", "silent": "stale", "rival": "another program"} {
		s.types("s")
		s.says("standing")
		s.starts(s.keyboard())
		robot.set(settings{key: true})
		s.says(want)
		// The other program has only the topic of Kd.
		robot.await("sent Kp 0", func(r robotState) bool { return !r.isStiff() })
		robot.set(settings{key: false})
		robot.await("damped", func(r robotState) bool { return r.DampedFor > 0.5 && isDamped(r) })
	}
	s.quits()

	model = pup(t, `deployment: {stop: {mode: "hold", kd: null}, bus: ros2: {joint_state: "/joints", imu: "/imu", joint_command: "/robot/joints"}}`)
	s = run(t, robot, model)
	s.runsThePolicy(s.keyboard())
	result := s.quits()
	wantReplay(t, model, filepath.Join(s.dir, result.Traces[0]))
}

func TestWhatABusCannotCarryIsRefused(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	ros := func(topics string) string { return `deployment: bus: ros2: {joint_state: "/joints", ` + topics + "}\n" }
	const arrays = `position: "/p", kp: "/kp", kd: "/kd"`
	for want, fields := range map[string]string{
		"how are the motors reached":                    "",
		"needs root_ang_vel, which this robot does not": ros(arrays),
		`the bus cannot carry "light"`:                  onHG + `action: channels: light: "1", deployment: stop: channels: light: "zeros"`,
	} {
		result := prepare(t, &standIn{}, pup(t, fields)).begin().ends()
		if result.exit != 1 || !strings.Contains(result.Findings.Error(), want) {
			t.Errorf("want %s, got %+v", want, result)
		}
	}
	for want, args := range map[string][]string{
		"--interface is required":         {"--interface", ""},
		`no network interface "robot"`:    {"--interface", "robot"},
		"--command has no use":            {"--command", "1,0,0"},
		"does not go with --dry-run":      {"--release", "--dry-run"},
		"has another bus than the first":  {pup(t, onROS)},
		"does not suit the first model's": {pup(t, onHG+"deployment: zero: 0.1")},
	} {
		result := prepare(t, &standIn{}, append([]string{pup(t, onHG)}, args...)...).begin().ends()
		if result.exit != 2 || !strings.Contains(result.Findings.Error(), want) {
			t.Errorf("want %s, got %+v", want, result)
		}
	}
	t.Setenv("LOCKSTEP_DDS_LIBRARY", "none.so")
	if result := prepare(t, &standIn{}, pup(t, onHG)).begin().ends(); !strings.Contains(result.Findings.Error(), "install the package libddsc0debian") {
		t.Errorf("%+v", result)
	}
}

func TestATransportDoesNotAllocate(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	type transport interface {
		policy.Robot
		Claim(context.Context) error
		Close()
	}
	for script, model := range map[string]string{"unitree_robot.py": pup(t, onHG), "ros2_robot.py": pup(t, onROS)} {
		domain := newStandIn(t, script, model, nil).domain
		c, err := policy.ReadContract(model)
		testkit.Must(t, err)
		var robot transport
		setup := unitree.Setup(c)
		if script == "ros2_robot.py" {
			setup = ros2.Setup(c)
			robot, err = ros2.Open(t.Context(), c, ros2.Options{Interface: "lo", Domain: domain})
		} else {
			robot, err = unitree.Open(t.Context(), c, unitree.Options{Interface: "lo", Domain: domain})
		}
		testkit.Must(t, err)
		controller, err := policy.Open(model, setup)
		testkit.Must(t, err)
		command, err := controller.Stop(nil)
		testkit.Must(t, err)
		testkit.WantError(t, robot.Write(command), "not been claimed")
		testkit.Must(t, robot.Claim(t.Context()))
		// This counts those of the goroutines that receive, too.
		if count := testing.AllocsPerRun(50, func() {
			time.Sleep(8 * time.Millisecond)
			_, _ = robot.Read(controller.State())
			testkit.Must(t, robot.Write(command))
		}); count > 0 {
			t.Errorf("%s: %g allocations in a step", script, count)
		}
		robot.Close()
	}
}
