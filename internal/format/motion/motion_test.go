package motion_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/testkit"
)

var fifty = big.NewRat(50, 1)

// table spells a clip, with its times rounded as people's files have them.
func table(header string, frames int, hz float64, row func(t float64) []float64) string {
	lines := []string{"t," + header}
	for k := range frames {
		lines = append(lines, fmt.Sprintf("%.4f,", float64(k)/hz)+strings.Trim(strings.ReplaceAll(fmt.Sprint(row(float64(k)/hz)), " ", ","), "[]"))
	}
	return strings.Join(lines, "\n")
}

func resample(text string, hz *big.Rat, given motion.Facts, target *motion.Target) (*motion.Clip, error) {
	clip, err := motion.ParseCSV([]byte(text), "clip.csv", given)
	if err != nil {
		return nil, err
	}
	return clip.Resample(hz, target)
}

func resampled(t *testing.T, text string, hz *big.Rat) *motion.Clip {
	t.Helper()
	clip, err := resample(text, hz, motion.Facts{}, nil)
	testkit.Must(t, err)
	return clip
}

func wantColumn(t *testing.T, clip *motion.Clip, name string, tolerance float64, want func(t float64) float64) {
	t.Helper()
	for k := range clip.Frames {
		if expected := want(float64(k) / contract.Float(clip.Hz)); !(math.Abs(clip.Column(name)[k]-expected) <= tolerance) {
			t.Fatalf("%s is %g in frame %d, want %g", name, clip.Column(name)[k], k, expected)
		}
	}
}

func TestFrameCountsAreExact(t *testing.T) {
	ramp := func(t float64) []float64 { return []float64{t / 100} }
	for frames, want := range map[int]int{450: 749, 70: 116} {
		if got := resampled(t, table("a", frames, 30, ramp), fifty).Frames; got != want {
			t.Errorf("%d frames give %d, want %d", frames, got, want)
		}
	}
	for _, from := range []*big.Rat{big.NewRat(30, 1), big.NewRat(120, 1), big.NewRat(100, 3)} {
		for frames := 2; frames < 200; frames++ {
			clip := resampled(t, table("a", frames, contract.Float(from), ramp), fifty)
			if want := (frames-1)*50*int(from.Denom().Int64())/int(from.Num().Int64()) + 1; clip.Frames != want {
				t.Fatalf("%d frames at %v Hz give %d, want %d", frames, from, clip.Frames, want)
			}
			if frames > 3 {
				wantColumn(t, clip, "a", 1e-12, func(t float64) float64 { return t / 100 })
			}
		}
	}
	clip, err := motion.ParseCSV([]byte(table("a", 300, 30000.0/1001, ramp)), "", motion.Facts{})
	testkit.Must(t, err)
	if math.Abs(contract.Float(clip.Hz)-29.97) > 1e-3 {
		t.Errorf("video's rate is taken for %v", clip.Hz)
	}
}

func TestAWrappingJointAndAFlippingQuaternionComeOutSmooth(t *testing.T) {
	flip := 1.0
	clip := resampled(t, table("wheel,root_qx,root_qy,root_qz,root_qw", 91, 30, func(t float64) []float64 {
		flip = -flip
		sine, cosine := math.Sincos(2 * t)
		return []float64{math.Remainder(3+5*t, 2*math.Pi), 0, 0.6 * sine * -flip, 0.8 * sine * -flip, cosine * -flip}
	}), fifty)
	wantColumn(t, clip, "wheel", 1e-9, func(t float64) float64 { return 3 + 5*t })
	wantColumn(t, clip, "root_qw", 1e-9, func(t float64) float64 { return math.Cos(2 * t) })
	for name, speed := range map[string]float64{"wheel_vel": 5, "root_wx": 0, "root_wy": 2.4, "root_wz": 3.2} {
		wantColumn(t, clip, name, 1e-9, func(float64) float64 { return speed })
	}
}

func TestVelocitiesAreThoseOfTheNewSpacing(t *testing.T) {
	// The stored velocity is wrong, and must not be used.
	clip := resampled(t, table("a,a_vel,root_x,root_y,root_z", 61, 30, func(t float64) []float64 { return []float64{math.Sin(math.Pi * t), 7, 2 * t, 0, 1} }), fifty)
	wantColumn(t, clip, "a_vel", 0.01*math.Pi, func(t float64) float64 { return math.Pi * math.Cos(math.Pi*t) })
	wantColumn(t, clip, "root_vx", 1e-9, func(float64) float64 { return 2 })
}

const plain = "t,root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz,hip\n0,0,0,1,1,0,0,0,0.5\n0.04,1,0,1,0.6,0,0.8,0,1.5\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := string(resampled(t, plain, fifty).CSV())
	twentyFive := big.NewRat(25, 1)
	for name, c := range map[string]struct {
		text  string
		given motion.Facts
	}{
		"Windows":        {text: "\ufeff" + strings.ReplaceAll(plain, "\n", ",\r\n\r\n,,,\r\n")},
		"decimal commas": {text: strings.NewReplacer(",", ";", ".", ",").Replace(plain)},
		"tabs":           {text: strings.ReplaceAll(plain, ",", "\t")},
		"a title":        {text: "Take 3, cleaned\n# " + plain},
		"other names":    {text: strings.NewReplacer("t,root_x", "Time, ROOT_X", "root_q", "Root_Quat_", "root_y", "ROOT_Y", "root_z", "ROOT_Z").Replace(plain)},
		"scalar last":    {text: "t,x,y,z,qx,qy,qz,qw,hip\n5,0,0,1,0,0,0,1,0.5\n5.04,1,0,1,0,0.8,0,0.6,1.5"},
		"numbered":       {"frame,x,y,z,quat_0,quat_1,quat_2,quat_3,hip\n0,0,0,1,0,0,0,1,0.5\n1,1,0,1,0,0.8,0,0.6,1.5", motion.Facts{Hz: twentyFive, Quaternion: "xyzw"}},
		"no header":      {"0,0,1,0,0,0,1,0.5\n1,0,1,0,0.8,0,0.6,1.5", motion.Facts{Hz: twentyFive, Quaternion: "xyzw", Joints: []string{"hip"}}},
		"our own":        {text: want},
	} {
		if clip, err := resample(c.text, fifty, c.given, nil); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, string(clip.CSV())); diff != "" && name != "our own" || clip.Frames != 3 {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	thirty := big.NewRat(30, 1)
	for _, c := range []struct {
		text  string
		given motion.Facts
		want  string
	}{
		{"hip\n1\n2", motion.Facts{}, "give --source-hz"},
		{"1,3\n3,4", motion.Facts{Hz: thirty}, "give --joints"},
		{"0,0,1,0,0,0,1,0.5", motion.Facts{Hz: thirty, Joints: []string{"hip"}}, "give --quat"},
		{"t,q0,q1,q2,q3\n0,1,0,0,0\n1,1,0,0,0", motion.Facts{}, "give --quat"},
		{"1,3\n3,4", motion.Facts{Hz: thirty, Joints: []string{"hip"}}, "a frame has 2 values"},
		{plain, motion.Facts{Hz: thirty}, "records 25 Hz"},
		{plain, motion.Facts{Quaternion: "xyzw"}, "--quat says xyzw"},
		{plain, motion.Facts{Joints: []string{"knee"}}, "no effect"},
		{"# lockstep clip: hz=25 quaternions=wxyz end=bounce\n" + plain, motion.Facts{}, "end rule"},
		{"# lockstep clip: hz=50 quaternions=wxyz end=hold\n" + plain, motion.Facts{}, "the times say 25"},
		{"t,a\n0,0\n0.1,0\n0.3,0\n0.4,0", motion.Facts{}, "clip.csv:4: the frames are not evenly spaced"},
		{"t,a\n0,0\n20,0", motion.Facts{}, "times are in seconds"},
		{"t,a,a\n0,0,0\n1,0,0", motion.Facts{}, `"a" twice`},
		{"t,a\n0,O\n1,0", motion.Facts{}, `clip.csv:2: cell 2 is "O"`},
		{"t,a\n0,0\n1,nan", motion.Facts{}, "clip.csv:3"},
		{"t,a\n0,0\n1", motion.Facts{}, "clip.csv:3: the row has 1 cells"},
		{strings.Replace(plain, "0.6", "0.1", 1), motion.Facts{}, "unit length in frame 1"},
		{strings.NewReplacer("root_qz,hip", "hip,quat_z", "root_q", "quat_").Replace(plain), motion.Facts{}, "not side by side"},
		{"t,a", motion.Facts{}, "no rows"},
	} {
		_, err := resample(c.text, fifty, c.given, nil)
		testkit.WantError(t, err, c.want)
	}
	_, err := resample(table("a", 2000, 2, func(float64) []float64 { return []float64{0} }), big.NewRat(1e6, 1), motion.Facts{}, nil)
	testkit.WantError(t, err, "too-large")
}

func TestJointsAreBoundToAContractByName(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	target := motion.NewTarget(loaded.Contract, []string{"left_knee"})
	clip, err := resample("t,Left_Knee\n0,0\n1,1", fifty, motion.Facts{}, target)
	testkit.Must(t, err)
	wantColumn(t, clip, "left_knee_vel", 1e-9, func(float64) float64 { return 1 })
	for text, want := range map[string]string{"t,left_kne\n0,0\n1,1": `did you mean "left_kne"`, "t,left_knee\n0,0\n1,45": "degrees", "t,left_knee\n0,3\n1,-0.5": "does not turn freely"} {
		_, err := resample(text, fifty, motion.Facts{}, target)
		testkit.WantError(t, err, want)
	}
}

func TestProtoMotionsClipGetsItsOwnTorsoAndReadsBack(t *testing.T) {
	read := func(name string) string {
		return testkit.ReadFile(t, testkit.Shared(t, "peers", "protomotions_g1", name))
	}
	loaded, thirty := testkit.Ready(t, "protomotions_g1"), big.NewRat(30, 1)
	clip, err := resample(read("clip.csv"), thirty, motion.Facts{}, motion.NewTarget(loaded.Contract, loaded.ClipColumns()))
	testkit.Must(t, err)
	stored := resampled(t, read("clip_derived.csv"), thirty)
	for _, suffixes := range [][]string{contract.PosSuffixes, contract.QuatSuffixes} {
		if diff := cmp.Diff(stored.Group("anchor", suffixes), clip.Group("torso_link", suffixes), cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Errorf("(-stored +ours):\n%.2000s", diff)
		}
	}
	faster := resampled(t, read("clip.csv"), fifty)
	back, err := motion.ParseCSV(faster.CSV(), "", motion.Facts{})
	testkit.Must(t, err)
	if faster.Frames != 249 || string(back.CSV()) != string(faster.CSV()) {
		t.Errorf("%d frames, or they do not read back", faster.Frames)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(plain, false)
	f.Add("0,0,1,0,0,0,1,0.5\n1,0,1,0,0.8,0,0.6,1.5", true)
	f.Add("# lockstep clip: hz=1/3 quaternions=wxyz end=hold\n;q0;q1;q2;q3;a_vel\n0;1;0;0;0;1,5", true)
	f.Add(",0,1\n0,0.5,1", true)
	f.Fuzz(func(t *testing.T, text string, withFacts bool) {
		var given motion.Facts
		if withFacts {
			given = motion.Facts{Hz: fifty, Quaternion: "xyzw", Joints: []string{"a"}}
			answers := []string{"", motion.FirstRowHeader, motion.FirstRowFrame}
			given.FirstRow = answers[len(text)%len(answers)]
		}
		if clip, err := resample(text, big.NewRat(7, 1), given, nil); err == nil && strings.Count(string(clip.CSV()), "\n") != clip.Frames+2 {
			t.Errorf("%q", clip.CSV())
		}
	})
}

func TestBodiesThatDisagreeWithTheJointsAreRefused(t *testing.T) {
	loaded := testkit.Ready(t, "protomotions_g1")
	target := motion.NewTarget(loaded.Contract, loaded.ClipColumns())
	clip, err := resample(testkit.ReadFile(t, testkit.Shared(t, "peers", "protomotions_g1", "clip.csv")), fifty, motion.Facts{}, target)
	testkit.Must(t, err)
	_, err = clip.Resample(fifty, target)
	testkit.Must(t, err)
	for _, column := range []string{"root_z", "waist_yaw_joint"} {
		clip.Column(column)[50] += 0.4
		_, err = clip.Resample(fifty, target)
		testkit.WantError(t, err, "at 1 s, its ")
		clip.Column(column)[50] -= 0.4
	}
}

func TestOdditiesAreTold(t *testing.T) {
	for text, want := range map[string]string{
		"t,a\n0,0\n0.02,0\n0.04,2.5\n0.06,0\n0.08,0": "a glitch",
		"t,a\n0,0\n0.5,1": "ends in motion",
		"t,root_x,root_y,root_z\n0,0,0,79\n0.5,0,0,79": "in metres",
		"t,a,a_vel\n0,0,3\n0.5,0,3":                    "stored velocities",
	} {
		if notes := resampled(t, text, fifty).Notes; !strings.Contains(strings.Join(notes, ""), want) {
			t.Errorf("want %q in %q", want, notes)
		}
	}
	_, err := resample(table("a", 60, 1, func(float64) []float64 { return []float64{0} }), fifty, motion.Facts{}, nil)
	testkit.WantError(t, err, "as the numbers of frames do")
}
