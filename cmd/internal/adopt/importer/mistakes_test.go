package importer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	for _, c := range [][4]string{
		{"unitree_lab.yaml", "[2, 0, 1]", "[5000, 0, 1]", "yaml:1:17: joint_ids_map[0]: the robot has no motor 5000"},
		{"unitree_lab.yaml", "[2, 0, 1]", "[2, 0, 0]", `lists "motor_0" twice`},
		{"unitree_lab.yaml", "[1, 2, 0]", "[1, 2]", "yaml:4:1: damping: has 2 values, where 3 are needed"},
		{"unitree_lab.yaml", "[1, 2, 0]", "[1, 2, .nan]", "must be a finite number"},
		{"unitree_lab.yaml", "clip: [-5", "Clip: [-5", `letter case matters: write "clip"`},
		{"unitree_lab.yaml", "damping", "stiffness", "yaml:4:1: stiffness: is stated twice"},
		{"unitree_lab.yaml", "damping", "---\ndamping", "a second YAML document"},
		{"unitree_lab.yaml", "damping", "\tdamping", "look for a tab"},
		{"unitree_gym.yaml", "idx: [2]", "idx: [1]", "has a motor that leg_joint2motor_idx has too"},
		{"isaaclab.yaml", "[-10, 10]", "[.inf, .inf]", "no number of a usable size"},
		{"isaaclab.yaml", "[-10, 10]", "[-10, .nan]", "must be a number"},
		{"isaaclab.yaml", "decimation: 4", "decimation: 5", "dt is not physics_dt times decimation"},
		{"isaaclab.yaml", "[knee, hip]", "[kne, hip]", `did you mean "knee"`},
		{"rl_sar/biped/walk/config.yaml", "biped/walk", "biped/more/walk", "base.yaml, which is missing"},
		{"biped.urdf", "0 0.1 -0.1", "0 0,1 -0,1", `urdf:5:51: origin.xyz: must be a finite number, not "0,1"`},
		{"biped.urdf", "<axis", "<Axis", "letter case matters: write <axis>"},
		{"biped.urdf", "prismatic", "planar", `type is "planar"`},
		{"biped.urdf", "<transmission", "<xacro:leg/><transmission", "run xacro"},
		{"biped.urdf", `<parent link="pelvis"/>`, `<parent link="rim"/>`, "form a loop"},
		{"biped.urdf", `name="knee"`, `name="hip"`, `"hip" is used twice`},
		{"awkward.xml", `ref="20"`, `type="ball"`, `type is "ball"`},
		{"awkward.xml", `ref="20"`, `class="leg"`, `no default class "leg"`},
		{"awkward.xml", "parts/arm", "parts/leg", "there is no file"},
		{"awkward.xml", "parts/arm", "awkward", "included twice, or in a loop"},
		{"awkward.xml", "<freejoint/>", "<replicate/>", "mj_saveLastXML"},
	} {
		t.Run(c[3], func(t *testing.T) {
			_, err := importer.Import(edited(t, c[0], c[1], c[2]), importer.Options{Name: "walk"})
			testkit.WantError(t, err, c[3])
		})
	}
}

func TestHowAFileWasSavedChangesNothing(t *testing.T) {
	for _, name := range []string{"biped.urdf", "unitree_lab.yaml"} {
		path := filepath.Join("testdata", name)
		clean, text := imported(t, path, ""), testkit.ReadFile(t, path)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		testkit.Must(t, err)
		for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, strings.TrimSpace(text)} {
			if got := imported(t, testkit.WriteFile(t, name, saved), ""); string(got.Text) != string(clean.Text) {
				t.Errorf("%.20q gives:\n%s", saved, got.Text)
			}
		}
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	paths := []string{
		testkit.WriteFile(t, "bomb.yaml", bomb),
		testkit.WriteFile(t, "itself.yaml", "a: &a [*a]"),
		testkit.WriteFile(t, "long.yaml", "["+strings.Repeat("1,", 3_000_000)+"]"),
		testkit.WriteFile(t, "wide.yaml", "kps: ["+strings.Repeat("1,", 5000)+"]"),
		testkit.WriteFile(t, "deep.xml", strings.Repeat("<body>", 1_000_000)),
	}
	for _, name := range []string{"huge.yaml", "huge.urdf", "huge.onnx"} {
		paths = append(paths, testkit.WriteFile(t, name, ""))
		testkit.Must(t, os.Truncate(paths[len(paths)-1], 1e9))
	}
	for _, path := range paths {
		_, err := importer.Import(path, importer.Options{Name: "walk"})
		testkit.WantError(t, err, "(too-large)")
	}
}
