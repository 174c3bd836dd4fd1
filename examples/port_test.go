package examples

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/testkit"
)

// Each bug is an edit of the port's own text, and so owes nothing to the catalogue.
var bugs = []struct{ kinds, old, new string }{
	{"", "", ""},
	{"history-order", "history.append(", "history.appendleft("},
	{"quat-order", "w, x, y, z = q", "x, y, z, w = q"},
	{"history-layout", "for term in range(len(frame)) for past in self.history", "for past in self.history for term in range(len(frame))"},
	{"history-fill", "for _ in range(1 if self.history else 5):", "self.history.extend([[0 * part for part in frame]] * (0 if self.history else 5))\n        for _ in range(1):"},
	{"joint-order", `signals["joint_vel"][self.to_policy]`, `signals["joint_vel"]`},
	{"joint-order", `signals["joint_pos"][self.to_policy]`, `signals["joint_pos"]`},
	{"double-mapping", `signals["joint_vel"][self.to_policy]`, `signals["joint_vel"][self.to_policy][self.to_policy]`},
	{"double-mapping", `signals["joint_vel"][self.to_policy]`, `signals["joint_vel"][self.to_motors]`},
	{"term-scale", "0.2 * signals", "0.25 * signals"},
	{"units", "0.2 * signals[\"root_ang_vel\"]", "0.2 * np.degrees(signals[\"root_ang_vel\"])"},
	{"default-pose", "[self.to_policy] - self.q0", "[self.to_policy]"},
	{"sign", `gravity(signals["root_quat"])`, `-gravity(signals["root_quat"])`},
	{"term-set", `            signals["command"],`, `            0 * signals["command"],`},
	{"last-action", "self.action = action", "self.action = 0.25 * action"},
	{"action-scale", "0.25 * action,", "0.3 * action,"},
	{"clip", "0.25 * action,", "0.25 * action.clip(-1, 1),"},
	{"action-mode", "self.q0 + 0.25 * action", "0.25 * action"},
	{"delay", "self.action = action", "action, self.action = self.action, action"},
	{"filter", "        return Command(", "        target = self.last = 0.7 * target + 0.3 * getattr(self, 'last', self.q0)\n        return Command("},
	{"gains", "np.array(policy.KP)", "0.7 * np.array(policy.KP)"},
	{"gains", "np.array(policy.KP)", "np.array(policy.KP)[self.to_motors]"},
	{"gains", "np.array(policy.KD)", "np.array(policy.KD) * np.where(np.arange(29) == 9, 3, 1)"},
	{"gains term-scale", "np.array(policy.KD)|0.05 * signals", "0.3 * np.array(policy.KD)|0.1 * signals"},
	{"action-scale history-order quat-order", "history.append(|w, x, y, z = q|0.25 * action,", "history.appendleft(|x, y, z, w = q|0.5 * action,"},
	{"history-shift", "range(1 if self.history", "range(2 if self.history"},
	{"history-shift", "range(1 if self.history", "range(3 if self.history"},
	{"history-shift", "range(1 if self.history", "range(5 if self.history"},
	{"history-shift", "        for _ in range(1 if", "        if self.history:\n            self.history.pop()\n        for _ in range(1 if"},
	{"term-source", `0.05 * signals["joint_vel"]`, `0.05 * signals["joint_pos"]`},
	{"term-source", `0.2 * signals["root_ang_vel"]`, `0.2 * signals["root_pos"]`},
	{"term-source", `signals["joint_pos"][self.to_policy] - self.q0`, "0.25 * self.action"},
	{"precision", "self.q0 + 0.25 * action,", "np.radians(np.degrees(self.q0 + 0.25 * action).astype(int)),"},
	{"precision", "self.q0 + 0.25 * action,", "(self.q0 + 0.25 * action).round(2),"},
	{"term-scale", `            signals["command"],`, `            signals["command"] * [2, 2, 0.25],`},
	{"sign", `0.2 * signals["root_ang_vel"]`, `0.2 * signals["root_ang_vel"] * [1, -1, -1]`},
	{"default-pose", "np.array(policy.Q0)", "np.array(policy.Q0) + 0.05 * (np.arange(29) % 9 == 0)"},
	{"joint-order", "[motors.index(joint) for joint in policy.JOINTS]", "list(range(29))"},
	{"joint-order", "self.q0 + 0.25 * action,", "self.q0 + 0.25 * action[self.to_policy],"},
	{"term-order", "            signals[\"command\"],\n|            self.action,", "|            signals[\"command\"],\n            self.action,"},
	{"delay", "        frame = [", "        signals, self.late = getattr(self, 'late', signals), signals\n        frame = ["},
}

func TestExplainNamesBugsInAPort(t *testing.T) {
	const name = "unitree_lab_g1"
	loaded, model, scene := testkit.Ready(t, name), testkit.StampedRealModel(t, name), testkit.Shared(t, "peers", "robots", "g1_29dof_scene.xml")
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	mended := strings.Replace(testkit.ReadFile(t, "port/port.py"), "history.appendleft(", "history.append(", 1)
	for i, bug := range bugs {
		t.Run(fmt.Sprint(i, " ", bug.kinds), func(t *testing.T) {
			t.Parallel()
			source, log := mended, filepath.Join(t.TempDir(), "run.jsonl")
			for at, old := range strings.Split(bug.old, "|") {
				source = strings.Replace(source, old, strings.Split(bug.new, "|")[at], 1)
			}
			ending := testkit.Output(t, testkit.PythonCommand(t, packages, "-B", testkit.WriteFile(t, "port.py", source), model, scene, log, "--seconds", "4"))
			if want := []string{"stood", "fell"}; i < len(want) && !strings.HasPrefix(ending, want[i]) {
				t.Error(ending)
			}
			findings := testkit.Lockstep(t, nil, "explain", loaded.Files[0], log)
			t.Logf("%s%v", ending, findings)
			kinds := lists.Map(findings, func(f *finding.Finding) string { return string(f.Kind) })
			if strings.Join(slices.Sorted(slices.Values(kinds)), " ") != bug.kinds {
				t.Fail()
			}
		})
	}
}
