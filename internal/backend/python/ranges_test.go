package python_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// The expected labels are LeRobot's MIN_MAX of the actions, from the frame before the observation's.
const labelsInARange = `
import torch
from ranged import demonstrations

action = torch.rand(9, 14)
labels = demonstrations.chunk_labels(torch.zeros(9, 14), action, torch.tensor([0, 4]))
torch.testing.assert_close(labels.values[1], 2 * (action[3:7] + 1) / 4 - 1)
assert labels.is_pad.tolist() == [[True, False, False, False], [False] * 4]
`

func TestLabelsInARangeFromALaterFirstRow(t *testing.T) {
	t.Parallel()
	loaded := testkit.Arms(t, `action: chunk: {horizon: 4, first_row: 1}
		normalization: action: {mean: null, std: null, min: otherwise: -1, max: otherwise: 3}`)
	dir := testkit.Generate(t, t.TempDir(), loaded, "ranged", "python")
	testkit.Output(t, testkit.PythonCommand(t, dir, "-c", labelsInARange))
}
