package python_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestTheTrainerOfSeveralNetworks(t *testing.T) {
	t.Parallel()
	const training = `training: {
		rewards_times_dt: false
		critic: all: terms: [{name: "seen", formula: "outputs.latent"}]
		rewards: calm: {weight: -1, formula: "sum(outputs.latent)"}
	}
	deployment:`
	noisy := `formula: "outputs.latent", noise: uniform: 0.5`
	loaded := testkit.LoadText(t, testkit.SeveralNetworks(t, `formula: "outputs.latent"`, noisy, "deployment:", training))
	dir := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	testkit.Output(t, testkit.PythonCommand(t, dir, "testdata/networks.py"))
}
