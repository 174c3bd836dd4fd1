package generate_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/backend/generate"
	"github.com/lockstep/lockstep/internal/testkit"
)

var (
	// computed matches the files that are written from the IR. The others come from templates.
	computed = regexp.MustCompile(`(controller\.go|\.hpp|controller\.py|_training_steps\.py)$`)
	prose    = regexp.MustCompile(`(?s)""".*?"""|"(\\.|[^"\\\n])*"|(//|# )[^\n]*`)
	// declared matches a name that is given a value, or a type and a value, at the start of a line.
	declared = regexp.MustCompile(`(?m)^\s*(?:var |self\.|(?:inline |const |constexpr )*(?:float|bool|std::\w+(?:<.*?>)?) )?` +
		`(\w+)(?: :?= |: \w|\{\}?|;|\[\d+\]| +(?:\[\d+\])?(?:float32|int64|bool|uint8)\b)`)
	// fallback matches, in snake case, what says nothing of a value's meaning.
	fallback = regexp.MustCompile(`^(k_|next_)?(value|constant|held|condition|parts)\d*(_table|_parts)?\d*$|_(result|part)\d*$`)
	capital  = regexp.MustCompile(`[A-Z]`)
)

// poorNames lists the names in some code that are fallbacks, or that only a number tells from another.
func poorNames(code string) []string {
	names := map[string]bool{}
	for _, match := range declared.FindAllStringSubmatch(prose.ReplaceAllString(code, ""), -1) {
		names[strings.Trim(match[1], "_")] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		stem := strings.TrimRight(name, "0123456789")
		isTwin := stem != name && names[stem]
		return !isTwin && !fallback.MatchString(strings.ToLower(capital.ReplaceAllString(name, "_$0")))
	})
}

// templateLines gives the lines that are copied into a package, and so were not named by the compiler.
func templateLines(t *testing.T) map[string]bool {
	paths, err := filepath.Glob(testkit.Path("templates", "*", "*.tmpl"))
	testkit.Must(t, err)
	lines := map[string]bool{}
	for _, path := range paths {
		for line := range strings.Lines(testkit.ReadFile(t, path)) {
			lines[line] = true
		}
	}
	return lines
}

// withoutLines drops some lines of code. It leaves those that open or close a docstring.
func withoutLines(code string, unwanted map[string]bool) string {
	var kept strings.Builder
	for line := range strings.Lines(code) {
		if !unwanted[line] || strings.Contains(line, `"""`) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func readyContracts(t *testing.T) (paths []string) {
	for _, pattern := range []string{"contracts", "contracts/variants", "examples", "examples/*", "examples/*/*"} {
		found, err := filepath.Glob(testkit.Path(pattern, "*.cue"))
		testkit.Must(t, err)
		paths = append(paths, found...)
	}
	return paths
}

func TestEveryValueIsNamedAfterItsMeaning(t *testing.T) {
	fixed := templateLines(t)
	for _, path := range readyContracts(t) {
		t.Run(strings.TrimPrefix(path, testkit.Path()+"/"), func(t *testing.T) {
			generated, err := generate.Files(testkit.Load(t, path).Contract, "policy", generate.Languages())
			testkit.Must(t, err)
			checked := 0
			for _, file := range generated {
				if !computed.MatchString(file.Path) {
					continue
				}
				checked++
				if poor := poorNames(withoutLines(string(file.Data), fixed)); len(poor) > 0 {
					t.Errorf("%s has %v: name those values in package lower, with ir.Named or ir.Hinted", file.Path, poor)
				}
			}
			if checked < 4 {
				t.Errorf("only %d files were checked, of Go, C++, NumPy and PyTorch", checked)
			}
		})
	}
}

func TestPoorNamesAreFoundInEachLanguage(t *testing.T) {
	for code, want := range map[string][]string{
		"var constantTable2 = [3]float32{}\n\theld2 [3]float32\n\tcondition := a < b":   {"condition", "constantTable2", "held2"},
		"\tvar spring [3]float32\n\tvar spring2 [3]float32\n\tvar yawResult float32":    {"spring2", "yawResult"},
		"inline constexpr std::array<float, 3> kConstantTable2 = {};\n  float value16;": {"kConstantTable2", "value16"},
		"  std::array<float, 3> rotate_result3;\n  std::array<float, 3> held_{};":       {"held", "rotate_result3"},
		"    self._constant3 = f(1)\n    value_parts2 = g(x)\n    held: Tensor":         {"constant3", "held", "value_parts2"},
		"    q0 = f(1)  # value = 1\n    \"\"\"\n    held = 2\n\"\"\"\n    is_held = 1": nil,
	} {
		if diff := cmp.Diff(want, poorNames(code), cmp.Comparer(slices.Equal[[]string])); diff != "" {
			t.Errorf("%s\n%s", code, diff)
		}
	}
}
