package logs

import (
	"bytes"
	"encoding/json"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/testkit"
)

type object = map[string]any

// recorder gathers messages, each of which arrives up to a millisecond late.
type recorder struct {
	lines  bytes.Buffer
	random *rand.Rand
}

func newRecorder(t *testing.T) *recorder {
	t.Setenv(tool.PythonVariable, testkit.Installed(t, "LOCKSTEP_ROSBAGS_PYTHON", "Python with rosbags"))
	return &recorder{random: rand.New(rand.NewPCG(5, 6))}
}

func (r *recorder) add(topic, messageType string, time float64, fields object) {
	at := time + 0.001*math.Pow(r.random.Float64(), 3)
	_ = json.NewEncoder(&r.lines).Encode(object{"topic": topic, "type": messageType, "at": at, "fields": fields})
}

func (r *recorder) write(t *testing.T, name string, how ...string) string {
	path := filepath.Join(t.TempDir(), name)
	python := exec.Command(os.Getenv(tool.PythonVariable), append([]string{"testdata/write_bag.py", path}, how...)...)
	python.Stdin = bytes.NewReader(r.lines.Bytes())
	testkit.Output(t, python)
	return path
}

func vectorOf(values []float64) object { return object{"x": values[0], "y": values[1], "z": values[2]} }

// addSensors stamps them by a clock that is not the recorder's.
func (r *recorder) addSensors(m moment) {
	head := object{"stamp": object{"sec": 50, "nanosec": int(m.time*1e9 + 0.5)}}
	r.add("/joint_states", jointState, m.time, object{"header": head, "name": motors, "position": m.q, "velocity": m.dq})
	quat := vectorOf(m.quat[1:])
	quat["w"] = m.quat[0]
	r.add("/imu/data", imu, m.time, object{"header": head, "orientation": quat, "angular_velocity": vectorOf(m.gyro)})
	if math.Mod(math.Round(m.time/stepSeconds), 25) == 0 {
		r.add("/cmd_vel", twist, m.time-0.001, object{"linear": vectorOf([]float64{m.command[0], m.command[1], 0}), "angular": vectorOf([]float64{0, 0, m.command[2]})})
	}
}

// sendDelay is the time from a reading to its command.
const sendDelay = 0.001

func TestBagsOfEveryKind(t *testing.T) {
	walker, moments := testkit.Walker(t), published()[:150]
	r := newRecorder(t)
	for _, m := range moments {
		r.addSensors(m)
		r.add("/joint_commands", jointState, m.time+sendDelay, object{"name": motors, "position": m.target})
		if m.isTick {
			r.add("/walker/policy/obs", floats, m.time+0.0002, object{"data": m.obs})
			r.add("/walker/policy/action", floats, m.time+0.0008, object{"data": m.actions})
		}
	}
	r.add("/rosout", "std_msgs/msg/String", 0.1, object{"data": "hello"})
	mcap := r.write(t, "run", "mcap")
	killed := r.write(t, "run", "sqlite", "bare")
	testkit.Must(t, os.Remove(filepath.Join(killed, "metadata.yaml")))
	for _, path := range []string{r.write(t, "run.bag", "ros1"), mcap, filepath.Join(mcap, "run.mcap"), killed} {
		log, err := open(t, walker, path, "")
		testkit.Must(t, err)
		wantTicks(t, log, ticksOf(moments), busFields+" obs actions")
		wantNote(t, log, `did not use "/rosout"`)
		if report := replayed(t, walker, log); report.Findings != nil || !IsLog(path) {
			t.Errorf("%s: %v", path, report.Findings)
		}
		tick := allTicks(t, log)[7]
		latency := tick.Value("stamps", "sent").(float64) - tick.Value("stamps", "sampled").(float64)
		if readings := tick.Readings(); len(readings) != 2 || len(readings[0]) < 6 || math.Abs(latency-0.0015) > 0.0006 {
			t.Errorf("%s: a latency of %g s, and the readings %v", path, latency, readings)
		}
	}

	whole, err := os.ReadFile(filepath.Join(mcap, "run.mcap"))
	testkit.Must(t, err)
	_, err = open(t, walker, testkit.WriteFile(t, "cut.mcap", string(whole[:len(whole)/2])), "")
	testkit.WantError(t, err, "cut.mcap: rosbags cannot read it")
}

func TestTopicsThatTheTypesLeaveOpen(t *testing.T) {
	walker, moments := testkit.Walker(t), published()
	r := newRecorder(t)
	for _, m := range moments {
		r.addSensors(m)
		if m.isTick {
			r.add("/legs/out", doubles, m.time+sendDelay, object{"data": pickPlaces(m.target)})
			r.add("/debug", "lab_msgs/msg/Policy", m.time+sendDelay, object{"seen": m.obs, "chosen": m.actions})
		}
	}
	path := r.write(t, "run", "mcap")
	wantTicks(t, confirmed(t, walker, path, "does /legs/out hold the position targets?"), ticksOf(moments), busFields)

	log, err := open(t, walker, path, `{from: 0.19, keys: {target: "/legs/out:data", inputs.obs: "/debug:seen", outputs.actions: "/debug:chosen"}}`)
	testkit.Must(t, err)
	wantTicks(t, log, ticksOf(moments)[10:], busFields+" obs actions")
	wantNote(t, log, "took the numbered joints in the policy's order, since only so do the joints follow their targets")
}

func TestUnitreesBusWithoutDefinitions(t *testing.T) {
	gapped := testkit.LoadText(t, testkit.Edited(t, testkit.WalkerContract(), "deployment: stop",
		`deployment: motors: ["fl_hip", "fl_knee", "-", "fr_hip", "fr_knee", "rl_hip", "rl_knee", "rr_hip", "rr_knee"]`+"\ndeployment: stop"))
	moments := withStand(published()[:100], func(moment) []float64 { return slices.Repeat([]float64{2.146e9}, 8) })
	for _, family := range [][2]string{{hgState, hgCommand}, {goState, goCommand}} {
		r := newRecorder(t)
		for _, m := range moments[320:480] {
			var states, commands []object
			for i := range motors {
				states = append(states, object{"q": m.q[i], "dq": m.dq[i]})
				commands = append(commands, object{"q": m.target[i], "kp": m.stiffs[i]})
			}
			// The left stick is half forwards.
			remote := slices.Concat(make([]int, 23), []int{0x3f})
			r.add("/lowstate", family[0], m.time, object{"motor_state": slices.Insert(states, 2, nil), "wireless_remote": remote, "imu_state": object{"quaternion": m.quat, "gyroscope": m.gyro}})
			r.add("/lowcmd", family[1], m.time+sendDelay, object{"motor_cmd": slices.Insert(commands, 2, nil)})
		}
		log := confirmed(t, gapped, r.write(t, "run", "sqlite", "bare"), "the remote's sticks")
		wantTicks(t, log, ticksOf(moments), "q dq quat gyro target kp")
		if first := allTicks(t, log)[0]; !isNear(first.Value("command"), []float64{0.5, 0, 0}, 1e-9) || !first.Has("reset") {
			t.Errorf("the first tick has %v, and the command %v", first.Keys(), first.Value("command"))
		}
	}
}

func TestUnitreesLayoutsAreThoseOfItsSDK(t *testing.T) {
	var vectors struct {
		Messages []struct {
			Type   string
			Fields any
			Hex    string `json:"cdr_hex"`
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, testkit.Shared(t, "peers", "unitree_wire", "vectors.json"))), &vectors))
	var compared int
	for _, message := range vectors.Messages {
		layout := unitreeLayouts()[strings.NewReplacer("::dds_::", "/", "::", "/").Replace(strings.TrimSuffix(message.Type, "_"))]
		for i, name := range layout.Names {
			want := message.Fields
			for part := range strings.SplitSeq(name, ".") {
				if index, err := strconv.Atoi(part); err == nil {
					want = want.([]any)[index]
				} else if fields, isObject := want.(object); isObject {
					want = fields[part]
				}
			}
			word, err := strconv.ParseUint(message.Hex[8+2*layout.Offsets[i]:][:8], 16, 32)
			testkit.Must(t, err)
			if number, isNumber := want.(float64); isNumber {
				compared++
				if got := math.Float32frombits(bits.ReverseBytes32(uint32(word))); got != float32(number) || len(message.Hex) != 8+2*layout.Size {
					t.Fatalf("%s: %s is %g, and not %g", message.Type, name, got, number)
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d fields were compared", compared)
	}
}

func TestWithoutRosbagsTheErrorSaysWhatToInstall(t *testing.T) {
	t.Setenv(tool.PythonVariable, testkit.Python(t))
	_, err := open(t, nil, testkit.WriteFile(t, "run.mcap", ""), "")
	testkit.WantError(t, err, "-m pip install rosbags")
}
