package weights_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestWhatIsRefused(t *testing.T) {
	whole, script := testkit.Safetensors(`"w": {"dtype": "F32", "data_offsets": [0, 4]}`, "\x00\x00\x80\x3f"), testkit.Archive(t, "policy/data.pkl", "policy/constants.pkl")
	for _, c := range [][3]string{
		{"a.safetensors", whole, ""},
		{"a.SafeTensors", whole[:len(whole)-1], `cut short or damaged at "w"`},
		{"a.safetensors", whole[:20], "not a whole safetensors file"},
		{"a.safetensors", script, "no plausible length"},
		{"a.safetensors", testkit.Safetensors("", ""), "no tensor"},
		{"a.safetensors", testkit.Safetensors(`"w": {"data_offsets": [4, 0]}`, "1234"), "out of order"},
		{"a.safetensors", testkit.Safetensors(`"w": {"data_offsets": [9223372036854775800, 9223372036854775807]}`, ""), "damaged"},
		{"a.pt", script, ""},
		{"a.pt", script[:len(script)-5], "cut short"},
		{"a.pt", "cos\nsystem\n(S'exit 1'\ntR.", "of another format"},
		{"a.pth", testkit.Archive(t, "model/data.pkl"), "a checkpoint"},
	} {
		if _, err := weights.Read(testkit.WriteFile(t, c[0], c[1])); c[2] == "" {
			testkit.Must(t, err)
		} else {
			testkit.WantError(t, err, c[2])
		}
	}
}

func TestValuesThatAreNotFinite(t *testing.T) {
	for kind, values := range map[string][2]string{
		"F16": {"\xff\x7b", "\x00\x7c"}, "BF16": {"\x7f\x7f", "\xc0\xff"}, "F32": {"\xff\xff\x7f\x7f", "\x00\x00\xc0\x7f"},
		"F64": {"\xff\xff\xff\xff\xff\xff\xef\x7f", "\x00\x00\x00\x00\x00\x00\xf0\xff"},
	} {
		header := `"a": {"dtype": "KIND", "data_offsets": [0, 8]}, "b": {"dtype": "KIND", "data_offsets": [8, 16]}`
		data := strings.Repeat(values[0], 16/len(values[0])-1) + values[1]
		file, err := weights.Read(testkit.WriteFile(t, "a.safetensors", testkit.Safetensors(strings.ReplaceAll(header, "KIND", kind), data)))
		testkit.Must(t, err)
		if name, err := file.NotFinite(); err != nil || name != "b" {
			t.Errorf("%s: %q, %v", kind, name, err)
		}
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(testkit.Safetensors(`"__metadata__": {"kp": "1"}, "w": {"dtype": "F16", "data_offsets": [0, 4]}`, "1234"))
	f.Fuzz(func(t *testing.T, content string) {
		file, err := weights.Read(testkit.WriteFile(t, "a.safetensors", content))
		if err != nil {
			return
		}
		if _, err := file.NotFinite(); err != nil || len(file.Hash) != 64 {
			t.Errorf("%+v, %v", file, err)
		}
	})
}
