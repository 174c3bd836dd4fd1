package testkit

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
)

// PupFile returns the path of one of the files of the policy that comes with lockstep.
func PupFile(name string) string { return Path("templates", "pup", name) }

// Pup returns that policy's contract.
func Pup(t testing.TB) *load.Loaded { return Load(t, PupFile("contract.cue")) }

// StampedPup returns the path of its network, stamped with a variant that has some fields. They may be none.
func StampedPup(t testing.TB, fields string) string {
	t.Helper()
	variant := LoadText(t, fmt.Sprintf("extends: %q\ncontract: {%s}", PupFile("contract.cue"), fields))
	return Stamp(t, variant, []byte(ReadFile(t, PupFile("policy.onnx"))))
}
