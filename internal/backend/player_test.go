package backend_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// follower plays a clip to a caller whose joints are reversed and whose quaternions are xyzw, and gives the signals of each tick.
type follower func(t *testing.T, clip string, ticks []tick) ([]values, error)

func followers(t *testing.T, loaded *load.Loaded) map[string]follower {
	// These robots start wherever their recordings do.
	loaded.Contract.Deployment.Guards.Start = &pb.Envelope{}
	dir := testkit.Generate(t, t.TempDir(), loaded, "policy", "go", "cpp", "python")
	testkit.Must(t, errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module policy\ngo 1.22\n"), 0o600), os.CopyFS(filepath.Join(dir, "follow"), os.DirFS("testdata/follow"))))
	build := exec.Command("go", "build", "-buildvcs=false", "-o", "follow.exe", "follow/main.go")
	build.Dir = dir
	testkit.Output(t, build)
	cpp, ports := testkit.Compile(t, dir, "testdata/follow/main.cpp"), loaded.Guarded.Signals()
	var sizes []string
	for _, port := range ports {
		sizes = append(sizes, fmt.Sprint(python.Identifier(port.Name), "=", []int(port.Shape)))
	}
	through := func(command func(t *testing.T, clip string) *exec.Cmd) follower {
		return func(t *testing.T, clip string, ticks []tick) (all []values, _ error) {
			var sent, stderr bytes.Buffer
			for _, now := range ticks {
				var reset float32
				if now.reset {
					reset = 1
				}
				_ = binary.Write(&sent, binary.LittleEndian, reset)
				for _, port := range ports {
					signal := vm.NewBuffer(port.DType, port.Shape.Size())
					signal.Set(now.given[port.Name])
					_ = binary.Write(&sent, binary.LittleEndian, signal.Floats)
				}
			}
			program := command(t, clip)
			program.Stdin, program.Stderr = &sent, &stderr
			output, err := program.Output()
			if err != nil {
				return nil, errors.New(stderr.String())
			}
			for answer := bytes.NewReader(output); answer.Len() > 0; {
				all = append(all, values{})
				for _, port := range ports {
					signal := make([]float32, port.Shape.Size())
					testkit.Must(t, binary.Read(answer, binary.LittleEndian, signal))
					all[len(all)-1][port.Name] = widen(signal)
				}
			}
			return all, nil
		}
	}
	return map[string]follower{
		"go":  through(func(_ *testing.T, clip string) *exec.Cmd { return exec.Command(filepath.Join(dir, "follow.exe"), clip) }),
		"cpp": through(func(_ *testing.T, clip string) *exec.Cmd { return exec.Command(cpp, clip) }),
		"numpy": through(func(t *testing.T, clip string) *exec.Cmd {
			return testkit.PythonCommand(t, dir, append([]string{"testdata/follow/main.py", clip}, sizes...)...)
		}),
		"policy": runtimeFollower(t, loaded),
	}
}

func widen(values []float32) []float64 {
	return lists.Map(values, func(v float32) float64 { return float64(v) })
}

func runtimeFollower(t *testing.T, loaded *load.Loaded) follower {
	model := testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Relu", 4), nil))
	setup := policy.Setup{
		Joints: contract.Names(loaded.Contract.Robot.Joints), Quaternion: policy.XYZW, Simulated: true, WithoutGuards: true,
		Signals: []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel", "root_pos"},
	}
	for _, signal := range loaded.Contract.Signals {
		if strings.HasPrefix(signal.Name, contract.RefPrefix) && contract.ClipColumns(loaded.Contract, signal) == nil {
			setup.Signals = append(setup.Signals, signal.Name)
		}
	}
	slices.Reverse(setup.Joints)
	return func(_ *testing.T, clip string, ticks []tick) (all []values, _ error) {
		setup.Clip = clip
		controller, err := policy.Open(model, setup)
		for i := 0; i < len(ticks) && err == nil; i++ {
			if ticks[i].reset {
				controller.Reset()
			}
			for _, name := range setup.Signals {
				clear(controller.State().Signal(name))
				vm.Buffer{Floats: controller.State().Signal(name)}.Set(ticks[i].given[name])
			}
			_, err = controller.Tick(policy.Timing{})
			all = append(all, values{})
			for name := range ticks[i].want {
				all[i][name] = widen(controller.State().Signal(name))
			}
		}
		return all, err
	}
}

func wantFollowed(t *testing.T, follow follower, clip string, ticks []tick) {
	t.Helper()
	got, err := follow(t, clip, ticks)
	testkit.Must(t, err)
	for i, now := range ticks {
		for name, want := range now.want {
			if diff := cmp.Diff(want, got[i][name], cmpopts.EquateApprox(0, 2e-6)); diff != "" {
				t.Fatalf("tick %d: %s (-want +got):\n%s", i, name, diff)
			}
		}
	}
}

func eachRow(flat []float64, width int, change func(row []float64)) []float64 {
	for row := range slices.Chunk(flat, width) {
		change(row)
	}
	return flat
}

func scalarLast(q []float64) { q[0], q[1], q[2], q[3] = q[1], q[2], q[3], q[0] }

// recordedEpisodes gives each episode of ProtoMotions' recording as ticks, and the clip that its unaligned reference came from.
func recordedEpisodes(t *testing.T) (episodes [][]tick, clips []string) {
	reader, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.Shared(t, "peers", "protomotions_g1", "trace.jsonl"))), "trace")
	testkit.Must(t, err)
	joints, frames := reader.Header.Joints, []map[int][]float64{}
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		read := func(path ...string) []float64 { numbers, _ := line.Numbers(path...); return numbers }
		if line.Reset {
			episodes, frames = append(episodes, nil), append(frames, map[int][]float64{})
		}
		episode, known := &episodes[len(episodes)-1], frames[len(frames)-1]
		for row, step := range read("ref_unaligned", "steps") {
			angles := make([]float64, 2*len(joints))
			if at := (row - 1) * len(joints); row > 0 {
				angles = slices.Concat(read("ref", "joint_pos")[at:][:len(joints)], read("ref", "joint_vel")[at:][:len(joints)])
			}
			if frame := len(*episode) + int(step); known[frame] == nil {
				known[frame] = append(angles, read("ref_unaligned", "anchor_quat")[4*row:][:4]...)
			}
		}
		reversed := func(path ...string) []float64 { return eachRow(read(path...), len(joints), slices.Reverse) }
		*episode = append(*episode, tick{
			reset: line.Reset, given: values{"joint_pos": reversed("joint_pos"), "root_quat": eachRow(read("root_quat"), 4, scalarLast)},
			want: values{"ref.anchor_quat": eachRow(read("ref", "anchor_quat"), 4, scalarLast), "ref.joint_pos": reversed("ref", "joint_pos"), "ref.joint_vel": reversed("ref", "joint_vel")},
		})
	}
	for _, known := range frames {
		clip := motion.New("", len(known))
		clip.Hz = big.NewRat(50, 1)
		for i, name := range slices.Concat(joints, lists.Map(joints, func(joint string) string { return joint + "_vel" }), contract.BodyColumns("torso_link", contract.QuatSuffixes)) {
			column := make([]float64, len(known))
			for frame := range column {
				column[frame] = known[frame][i]
			}
			testkit.Must(t, clip.Add(name, column))
		}
		clips = append(clips, testkit.WriteFile(t, "clip.csv", string(clip.CSV())))
	}
	return episodes, clips
}

func TestAlignmentGivesProtoMotionsRecordedReference(t *testing.T) {
	t.Parallel()
	episodes, clips := recordedEpisodes(t)
	if len(episodes) != 2 {
		t.Fatalf("%d episodes", len(episodes))
	}
	// The recording's actor is a random one, under which the robot falls.
	loaded := testkit.LoadText(t, `extends: "lockstep.cue/contract/protomotions_g1.cue", contract: deployment: guards: tilt_degrees: "none"`)
	for name, follow := range followers(t, loaded) {
		t.Run(name, func(t *testing.T) {
			for i, ticks := range episodes {
				wantFollowed(t, follow, clips[i], ticks)
			}
		})
	}
}

func TestAClipIsPlayedAlignedAndHeld(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, `
		robot: anchor: "base"
		time: future_steps: [0, 2]
		signals: root_pos: source: "estimated"
		inputs: obs: {step_layout: "per_term", terms: [
			{name: "place", formula: "ref.anchor_pos - anchor_pos"}, {name: "turn", formula: "yaw(ref.anchor_quat)"}, {name: "pose", formula: "ref.joint_pos", joints: ["a"]},
		]}
		deployment: stop: mode: "hold"`))
	const title, header = "# lockstep clip: hz=50 quaternions=wxyz end=hold\n", "t,a,base_x,base_y,base_z,base_qw,base_qx,base_qy,base_qz\n"
	// The clip faces +y, and walks along it.
	rows := "0,0.1,5,5,0.7,0.70710678,0,0,0.70710678\n0.02,0.2,5,6,0.8,0.70710678,0,0,0.70710678\n0.04,0.3,5,7,0.9,0,0,0,1\n"
	half := math.Sqrt2 / 2
	east, west := values{"root_quat": {0, 0, 0, 1}, "root_pos": {1, 2, 0.5}}, values{"root_quat": {0, 0, 1, 0}, "root_pos": {0, 0, 0}}
	ticks := []tick{
		{given: east, want: values{"ref.anchor_pos": {1, 2, 0.7, 3, 2, 0.9}, "ref.anchor_quat": {0, 0, 0, 1, 0, 0, half, half}}},
		{given: west, want: values{"ref.anchor_pos": {2, 2, 0.8, 3, 2, 0.9}}},
		{given: west, want: values{"ref.anchor_pos": {3, 2, 0.9, 3, 2, 0.9}}},
		{given: west, want: values{"ref.anchor_pos": {3, 2, 0.9, 3, 2, 0.9}}},
		{reset: true, given: west, want: values{"ref.anchor_pos": {0, 0, 0.7, -2, 0, 0.9}}},
	}
	for name, follow := range followers(t, loaded) {
		t.Run(name, func(t *testing.T) {
			wantFollowed(t, follow, testkit.WriteFile(t, "clip.csv", title+header+rows), ticks)
			wantFollowed(t, follow, testkit.WriteFile(t, "saved.csv", "\ufeff"+strings.ReplaceAll(title+strings.Replace(header, ",a,", `,"a",`, 1)+rows+"\n", "\n", "\r\n")), ticks)
			slower := strings.NewReplacer("hz=50", "hz=25", "0.02,0.2,5,6,0.8,0.70710678,0,0,0.70710678\n", "").Replace(title + header + rows)
			if clip := testkit.WriteFile(t, "slower.csv", slower); name == "policy" {
				wantFollowed(t, follow, clip, ticks)
			} else {
				_, err := follow(t, clip, ticks)
				testkit.WantError(t, err, "lockstep motion resample")
			}
			for text, want := range map[string]string{
				title + strings.Replace(header, ",a,", ",d,", 1) + rows: "a",
				title + header + strings.Replace(rows, "0.3", "nan", 1): "finite",
				title + header + strings.Replace(rows, "0.04", "1", 1):  "frame",
				title + header + rows[:len(rows)-9]:                     "",
				title + header:                                          "no ",
			} {
				_, err := follow(t, testkit.WriteFile(t, "damaged.csv", text), ticks)
				testkit.WantError(t, err, want)
			}
		})
	}
}

func TestASliceAcrossTwoBodiesIsRefused(t *testing.T) {
	_, err := load.Contract(testkit.WriteFile(t, "slip.cue", `extends: "lockstep.cue/contract/holosoma_g1_wbt.cue"
		contract: outputs: ref_quat_xyzw: shape: [1, 14, 4]
		contract: reference: from_model: anchor_quat: "quat_from(outputs.ref_quat_xyzw[7:11], xyzw)"`), "")
	testkit.WantError(t, err, "row 7 is [28:32]")
}
