package testkit

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
)

// Sighted opens a contract that has every kind of camera, step and history of pictures, with an overlay.
// Its encoder runs every 6 ticks, and its pictures are needed 0, 1 and 4 ticks before that.
func Sighted(t testing.TB, overlay string) *load.Loaded {
	t.Helper()
	base := Path("cmd", "internal", "inspect", "diff", "testdata", "whole_images.cue")
	return LoadText(t, fmt.Sprintf("extends: %q\ncontract: {%s\n}", base, overlay))
}
