package vectors_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestVectorsExposeTheFaultsOfPictures(t *testing.T) {
	controller := testkit.Sighted(t, "").Controller
	text, err := vectors.Make(controller, vectors.Options{})
	testkit.Must(t, err)
	replays(t, controller, text, "interpreter")
	replays(t, controller, text, "policy")
	proof, err := vectors.Prove(controller, text, math.MaxInt)
	testkit.Must(t, err)
	for _, hidden := range proof.Hidden {
		t.Error(hidden)
	}
	for _, kind := range []string{"image-geometry", "pixel-range", "history-layout", "history-order", "history-fill"} {
		if proof.Exposed[kind] == 0 {
			t.Errorf("no fault of the kind %s was tried", kind)
		}
	}
}
