//go:build linux

package operate_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// g1 stamps a real policy with a ready contract, and some more fields.
func g1(t *testing.T, name, peer, fields string) string {
	text := fmt.Sprintf("extends: %q\ncontract: {\n%s\n%s}", testkit.Path("contracts", name+".cue"),
		`deployment: {publish_hz: 500, guards: {missed_deadlines: 1000, state_age_seconds: 0.7}}`, fields)
	return testkit.Stamp(t, testkit.LoadText(t, text), []byte(testkit.ReadFile(t, testkit.RealModel(t, peer))))
}

func hanging(t *testing.T) settings {
	return settings{"scene": testkit.Shared(t, "peers", "robots", "g1_29dof_scene.xml"), "hoist": 0.85}
}

// walk goes from limp to standing to 4 m of walking, and stops. It gives the last command of the walk.
func walk(t *testing.T, model string, robot *standIn, s *session, o operator, forward settings) [][]float64 {
	s.says("waits for the operator")
	robot.await("damped", func(r robotState) bool { return r.DampedFor > 0.3 })
	o.stand()
	s.says("standing")
	o.start()
	s.says("still on its way")
	robot.set(settings{"hoist": 0.775})
	robot.await("lowered", func(r robotState) bool { return r.IsThere })
	s.starts(o)
	robot.set(settings{"hoist": 0})
	robot.set(forward)
	walking := robot.await("4 m away", func(r robotState) bool { return r.Distance > 4 || !r.isStiff() })
	if !walking.isStiff() || walking.Tilt > 0.3 || walking.Rejected > 0 {
		t.Fatalf("%+v", walking)
	}
	o.stop()
	s.says("stopped: the operator")
	if stopped := robot.await("damped", func(r robotState) bool { return r.DampedFor > 0.1 }); slices.Max(stopped.Command[4]) != 3 {
		t.Errorf("%+v", stopped)
	}
	result := s.quits()
	if result.exit != 0 || len(result.Traces) != 1 {
		t.Fatalf("%+v", result)
	}
	t.Logf("%d steps, median %g s, p99 %g s", result.Steps, result.Median, result.P99)
	wantReplay(t, model, filepath.Join(s.dir, result.Traces[0]))
	return walking.Command
}

var stickForward = settings{"sticks": []float64{0, 0, 0, 0, 1}}

func TestAG1WalksOverUnitreesBus(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := g1(t, "unitree_lab_g1", "unitree_lab_g1", "")
	robot := newStandIn(t, "unitree_robot.py", model, hanging(t))
	walk(t, model, robot, run(t, robot, model, "--max-command", "0.8,0,0"), robot.remote(), stickForward)
}

func TestALegsOnlyPolicyWalksAWholeG1(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := g1(t, "variants/unitree_gym_g1_whole", "unitree_gym_g1", "")
	robot := newStandIn(t, "unitree_robot.py", model, hanging(t))
	command := walk(t, model, robot, run(t, robot, model, "--max-command", "0.8,0,0"), robot.remote(), stickForward)
	arm := []float64{100, 100, 50, 50, 20, 20, 20}
	if !slices.Equal(command[3][12:], slices.Concat([]float64{300, 300, 300}, arm, arm)) || slices.Max(command[0][15:]) != 0 {
		t.Error(command)
	}
}

func TestAG1WalksOverROS2(t *testing.T) {
	if !testkit.Isolated(t) {
		return
	}
	model := g1(t, "unitree_lab_g1", "unitree_lab_g1", onROS)
	robot := newStandIn(t, "ros2_robot.py", model, hanging(t))
	s := run(t, robot, model, "--max-command", "0.8,0,0")
	walk(t, model, robot, s, s.keyboard(), settings{"forward": 0.8})
}
