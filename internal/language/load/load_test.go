package load_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := testkit.Starter(t)
	want := contract.Fingerprint(testkit.LoadText(t, text).Contract)
	for name, text := range map[string]string{"crlf.cue": strings.ReplaceAll(text, "\n", "\r\n"), "bom.cue": "\ufeff" + text, "UPPER.CUE": text, "package.cue": "package walk\n" + text} {
		if got := contract.Fingerprint(testkit.Load(t, testkit.WriteFile(t, name, text)).Contract); got != want {
			t.Errorf("%s reads as another contract", name)
		}
	}
}

func TestLimits(t *testing.T) {
	doubling := "_v0: [1, 1]\n"
	values := `values: {v0: "vec(joint_pos, joint_pos)"`
	for i := 1; i < 40; i++ {
		doubling += fmt.Sprintf("_v%d: [_v%d, _v%[2]d]\n", i, i-1)
		values += fmt.Sprintf(`, v%d: "vec(v%d, v%[2]d)"`, i, i-1)
	}
	const last, command = "training: gamma: 0.99", "term.#Command"
	for want, text := range map[string]string{
		"at most 4 MiB":            strings.Repeat("// padding\n", 400_000),
		"may nest 32 deep":         "contract: " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"hold 500000 values":       doubling + "contract: _v25",
		"does not fit in float32":  testkit.Starter(t, "effort: 80", "effort: 1e400"),
		"spans at most 10000":      testkit.Starter(t, command, command+` & {history: {frames: 1e9, layout: "per_term", order: "oldest_first", fill: "zeros"}}`),
		"from 1 to 1048576":        testkit.Starter(t, last, `recurrent: h: {from: "g", shape: [1e9, 1e9, 1e9]}`),
		"may have 1048576 element": testkit.Starter(t, last, values+"}", command, `{name: "v", formula: "v39"}`),
		"in terms of itself":       testkit.Starter(t, last, `values: {a: "b", b: "a + 1"}`, command, `{name: "v", formula: "a"}`),
		"in a loop":                "extends: \"contract.cue\"\ncontract: {}",
	} {
		_, err := load.Contract(testkit.WriteFile(t, "contract.cue", text), "")
		testkit.WantError(t, err, want)
	}
}

func FuzzContract(f *testing.F) {
	f.Add(testkit.Starter(f))
	f.Add(testkit.ReadFile(f, "testdata/walk.cue"))
	f.Add(testkit.ReadFile(f, testkit.Path("contracts", "holosoma_g1_loco.cue")))
	f.Fuzz(func(t *testing.T, text string) {
		// The first could read other files, and the second could run until the time limit.
		if strings.Contains(text, "extends") || strings.Contains(text, `"list"`) {
			return
		}
		checkFindings(t, text)
	})
}

func FuzzFormula(f *testing.F) {
	for _, seed := range []string{kneeGap, "select(time > 0.1, ref.joint_vel, q0) % 2", "rot6d(quat_mul(conj(anchor_quat), ref.anchor_quat), xy_rows)[1:]", "cycle(gait, 1 / 3) * vec(command, zeros(2))[0:3]"} {
		f.Add(seed)
	}
	valid := testkit.ReadFile(f, "testdata/walk.cue")
	f.Fuzz(func(t *testing.T, text string) {
		checkFindings(t, strings.Replace(valid, `"`+kneeGap+`"`, fmt.Sprintf("%+q", text), 1))
	})
}

func checkFindings(t *testing.T, text string) {
	_, err := load.Contract(testkit.WriteFile(t, "contract.cue", text), "")
	findings, ok := errors.AsType[finding.List](err)
	if err != nil && !ok {
		t.Errorf("not a finding: %v", err)
	}
	for _, f := range findings {
		if f.File == "" || strings.Contains(f.Message, "empty disjunction") {
			t.Errorf("a finding without a place, or in CUE's words: %v", f)
		}
	}
}
