package sim_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestEachMarginIsABoundaryAndTheSeedFixesIt(t *testing.T) {
	t.Parallel()
	args := []string{testkit.StampedPup(t, ""), pupScene(t), "--command", "0.5,0,0", "--seconds", "2"}
	search := with(args, "--margins", "--seeds", "2", "--seed", "5", "--only", "zero-offset,gyro-noise,position-noise,push")
	first, onOneCore := simulate(t, search...), command(t, testkit.Python(t), search...)
	onOneCore.Env = append(onOneCore.Env, "GOMAXPROCS=1")
	if again := testkit.Output(t, onOneCore); again != first.text {
		t.Errorf("%s\n%s", first.text, again)
	}
	boundaries := 0
	for _, margin := range first.Models[0].Margins {
		if margin.Fails == nil {
			continue
		}
		boundaries++
		for size, exit := range map[float64]int{*margin.Survives: 0, *margin.Fails: 1} {
			if r := simulate(t, with(args, "--with", fmt.Sprint(margin.Error, "=", size), "--seed", fmt.Sprint(margin.Seed))...); r.exit != exit {
				t.Errorf("%s=%g: %s", margin.Error, size, r.text)
			}
		}
	}
	if boundaries < 2 {
		t.Error(first.text)
	}
}

func TestModelsStandSideBySideAndOneThatFallsHasNoMargins(t *testing.T) {
	t.Parallel()
	testkit.Python(t)
	good, limp := testkit.StampedPup(t, ""), testkit.StampedPup(t, "actuators: kp: 0.1")
	c := exec.Command(testkit.Command(t), "sim", good, limp, pupScene(t), "--margins", "--seconds", "1", "--only", "low-gains")
	output, _ := c.Output()
	table := regexp.MustCompile(`has no margins. With --seed 0 and no error, it fell(?s).*\nlow-gains +\d+% +\d+%, seed \d +- +-\n`)
	if c.ProcessState.ExitCode() != 1 || !table.Match(output) {
		t.Errorf("%s", output)
	}
}
