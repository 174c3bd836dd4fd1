package cuetree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func wantOnly(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "goroutine") {
		t.Errorf("want an error with %q and no stack, got: %v", want, err)
	}
}

func TestMemoryIsLimited(t *testing.T) {
	doubling := "_s0: \"abcdefgh\"\n"
	for i := range 50 {
		doubling += fmt.Sprintf("_s%d: _s%d + _s%[2]d\n", i+1, i)
	}
	for _, text := range []string{
		doubling,
		// This is one allocation of 80 GB.
		"import \"strings\"\n_a: strings.Repeat(\"abcdefgh\", 100000)\n_b: strings.Replace(_a, \"a\", _a, -1)",
	} {
		// A busy machine must not meet the other limit first.
		_, err := evaluateInChild("big.cue", []byte(text), time.Hour)
		wantOnly(t, err, "big.cue: the file ran out of memory")
	}
}

func TestTimeIsLimitedInImportsToo(t *testing.T) {
	dir := t.TempDir()
	endless := "package slow\n_l: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\nx: [" + strings.Repeat("for _ in _l ", 15) + "if false {1}]"
	for name, text := range map[string]string{"cue.mod/module.cue": `module: "robot.local/p"`, "slow/slow.cue": endless} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	source := []byte("import \"robot.local/p/slow\"\ncontract: slow.x")
	_, err := evaluateInChild(filepath.Join(dir, "contract.cue"), source, time.Second/2)
	wantOnly(t, err, "contract.cue: the file ran out of time")
}

func TestTextIsLimited(t *testing.T) {
	_, err := EvaluateText("long.cue", []byte("import \"strings\"\ncontract: strings.Repeat(\"a\"*1000, 70000)"))
	wantOnly(t, err, "may hold 64 MiB of text")
}

func TestACrashOfTheChildIsOneLine(t *testing.T) {
	const dump = "panic: unreachable\n\ngoroutine 1 [running]:\n"
	wantOnly(t, whyItEnded("odd.cue", nil, dump, false).Err(), "odd.cue: CUE could not evaluate the file: unreachable")
}
