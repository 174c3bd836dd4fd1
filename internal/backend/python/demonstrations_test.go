package python_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestDemonstrations(t *testing.T) {
	t.Parallel()
	dir := testkit.Generate(t, t.TempDir(), testkit.Arms(t, testkit.Queue), "absolute", "python")
	testkit.Generate(t, dir, testkit.Arms(t, testkit.Queue+`, action: {semantics: "raw", scale: 2, offset: "measured", measured_at: "observe"}
		training: data: {label_offset: -1, joints: [for i, _ in aloha.#MotorOrder {aloha.#MotorOrder[13-i]}]}`), "relative", "python")
	testkit.Output(t, testkit.PythonCommand(t, dir, "testdata/demonstrations.py"))
}
