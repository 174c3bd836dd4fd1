package logs

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestNamesThatSettleTheirMeaningNeedNoMap(t *testing.T) {
	walker, ticks := testkit.Walker(t), ticksOf(published())
	for _, columns := range []string{
		busColumns + tensors,
		"ms=time_ms q=@_joint_pos dq=@_joint_vel xyzw=imu_qx,imu_qy,imu_qz,imu_qw gyro=w$ command=command_# target=@_cmd obs=observation_# actions=action_fl_hip,action_fr_hip,action_rl_hip,action_rr_hip,action_fl_knee,action_fr_knee,action_rl_knee,action_rr_knee",
		"ns=timestamp_ns q=q_@ dq=dq_@ quat=base_quat_$ gyro=base_ang_vel_$ command=vx_cmd,vy_cmd,yaw_rate_cmd target=q_des_@ obs=obs[#] actions=actions[#]",
		"t=Time(s) degrees=Pos_@(deg) dq=VEL_@ quat=Quat.$ dps=gyro_$_dps command=cmd_lin_vel_x,cmd_lin_vel_y,cmd_ang_vel_z target=targetPos_@" + tensors,
		"t=t q=q# dq=dq# quat=q$ gyro=g$ command=vx,vy,wz target=qdes#" + tensors,
		"t=timestamp q=motor_#_q dq=motor_#_dq xyzw=imu_quat_# gyro=imu_gyro_# command=cmd_$ target=target_dof_pos_#" + tensors,
	} {
		t.Run(columns[:20], func(t *testing.T) {
			log := openCSV(t, walker, csvOf(ticks, columns), "")
			wantTicks(t, log, ticks, busFields+" obs actions")
			if report := replayed(t, walker, log); report.Findings != nil || report.Ticks != 40 {
				t.Errorf("%+v", report)
			}
			if first := allTicks(t, log)[0]; first.Has("reset") || first.Readings() != nil || first.Position.Line != 2 {
				t.Errorf("the first tick is %v at %v", first.Keys(), first.Position)
			}
		})
	}
}

func TestAConventionThatIsOpenIsAsked(t *testing.T) {
	walker, ticks := testkit.Walker(t), ticksOf(published())
	for question, change := range map[string][]string{
		"in which order are the joints": {"joint_pos.@", "q#", "joint_vel.@", "dq#", "target.@", "qdes#"},
		"wxyz or xyzw":                  {"quat=q$ gyro=gyro_$", "xyzw=quat#"},
		"s, ms, us or ns":               {"t=time", "ms=time"},
		"in degrees":                    {"gyro=", "dps="},
		"too large for radians":         {"q=joint_pos", "degrees=joint_pos", "dq=joint_vel.@", "", "target=target.@", "actions=act#"},
		"not their desired position":    {"joint_vel.@", "qd_@"},
		"in the order in which it gave": {"target=", "actions=action_@ target="},
		"could be joint_pos too":        {"target=", "target=pos_@ target="},
	} {
		t.Run(question, func(t *testing.T) {
			path := testkit.WriteFile(t, "log.csv", csvOf(ticks, strings.NewReplacer(change...).Replace(busColumns)))
			log := confirmed(t, walker, path, question)
			wantTicks(t, log, ticks, "q quat command")
			if log.header.Dt != 0.02 {
				t.Errorf("a tick is %g s", log.header.Dt)
			}
		})
	}
	t.Run("a velocity that may be measured", func(t *testing.T) {
		columns := strings.Replace(busColumns, "command=cmd_vx,cmd_vy,cmd_wz", "gyro=vx,vy,wz", 1)
		path := testkit.WriteFile(t, "log.csv", csvOf(ticks, columns))
		confirmed(t, walker, path, "If they are measured")
		log, err := open(t, walker, path, "keys: {command: none}")
		testkit.Must(t, err)
		if allTicks(t, log)[0].Has("command") {
			t.Error("the command was taken")
		}
	})
	t.Run("angles in place of a quaternion", func(t *testing.T) {
		path := testkit.WriteFile(t, "log.csv", csvOf(ticks, "t=t target=target.@ dps=imu_roll_deg,imu_pitch_deg,imu_yaw_deg"))
		want := spatial.FromRollPitchYaw(ticks[5].gyro[0], ticks[5].gyro[1], ticks[5].gyro[2])
		if got := allTicks(t, confirmed(t, walker, path, "roll, pitch and yaw"))[5].Value("root_quat"); !isNear(got, want[:], 1e-6) {
			t.Errorf("the quaternion is %v, and not %v", got, want)
		}
	})
	t.Run("motor space", func(t *testing.T) {
		signed := testkit.LoadText(t, testkit.Edited(t, testkit.WalkerContract(), "deployment: stop", "deployment: sign: fl_hip: -1\ndeployment: stop"))
		if log := confirmed(t, signed, testkit.WriteFile(t, "log.csv", csvOf(ticks, busColumns)), "hardware's own"); !log.header.MotorSpace {
			t.Error("the log is not in motor space")
		}
	})
}

func TestAnOrderIsNeverFittedSoAsToHideASkippedMap(t *testing.T) {
	walker := testkit.Walker(t)
	faulty := ticksOf(port{ticks: 40, stepsPerTick: 10, skipsTheMap: true}.run())
	log := openCSV(t, walker, csvOf(faulty, "t=t q=q# dq=dq# quat=q$ gyro=g$ command=cmd# target=qdes#"+tensors), "")
	wantTicks(t, log, faulty, busFields)
	if replayed(t, walker, log).Findings == nil {
		t.Error("the fault is hidden")
	}
	// Inputs that have the columns' own order prove nothing.
	ticks := ticksOf(published())
	path := testkit.WriteFile(t, "log.csv", csvOf(ticks, "t=t policy=q#"+tensors))
	if log := confirmed(t, walker, path, "joints: policy"); log.header.Joints[1] != "fr_hip" {
		t.Errorf("the joints are %v", log.header.Joints)
	}
}

func TestAMapGivesColumnsConstantsUnitsAndARange(t *testing.T) {
	walker, ticks := testkit.Walker(t), ticksOf(published())
	text := csvOf(ticks, "ms=clock degrees=a# dq=b# xyzw=c# gyro=d# target=e#")
	const mapText = `
time: clock
time_unit: ms
from: 0.26
to: 0.41
joints: [fl_hip, fl_knee, fr_hip, fr_knee, rl_hip, rl_knee, rr_hip, rr_knee]
quat: xyzw
keys:
  joint_pos: {columns: a*, unit: degrees}
  joint_vel: "b{0..7}"
  root_quat: c*
  root_ang_vel: [d0, d1, d2]
  command: {columns: [1, 0.1, 0.2], scale: [0.5, 1, -1]}
  target: {columns: e*, joints: motors}`
	wantTicks(t, openCSV(t, walker, text, mapText), ticks[13:21], busFields)

	_, body, _ := strings.Cut(csvOf(ticks, "q=q# target=t#"), "\n")
	const bare = `{dt: 0.02, joints: motors, keys: {joint_pos: "column{1..8}", target: "column{9..16}"}}`
	wantTicks(t, openCSV(t, walker, strings.ReplaceAll(body, ",", " "), bare), ticks, "q target")

	path := testkit.WriteFile(t, "log.csv", text)
	for want, change := range map[string][2]string{
		`map.yaml:9:3: joint_pos: ` + path + ` has no column "z*"`:                          {"a*", "z*"},
		`map.yaml:3:1: time_units: a map has no such field here: did you mean "time_unit"?`: {"time_unit", "time_units"},
		`did you mean "joint_vel"?`:     {"joint_vel", "joint_vels"},
		"it needs 3 columns, and has 2": {"d1, ", ""},
		`it has no joint "fl_knee"`:     {"fl_knee", "fl_kne"},
		`the joint "fl_hip" twice`:      {"fl_knee", "fl_hip"},
		"not as many as the joints":     {"0..7", "0..6"},
		"2 factors in its scale":        {"0.5, ", ""},
		"nothing between":               {"0.26\nto: 0.41", "30"},
		`cannot be "wzyx"`:              {"xyzw", "wzyx"},
		`has no column "clocks"`:        {"time: clock", "time: clocks"},
	} {
		_, err := open(t, walker, path, strings.Replace(mapText, change[0], change[1], 1))
		testkit.WantError(t, err, want)
		if _, isFinding := err.(finding.List); isFinding { //nolint:errorlint // It must not be one itself.
			t.Errorf("%v is a finding", err)
		}
	}
}

func TestResetsAreThoseThatTheLogStates(t *testing.T) {
	walker, ticks := testkit.Walker(t), ticksOf(published())
	twice := csvOf(append(ticks[:20:20], ticks[:20]...), busColumns+tensors)
	lines := strings.Split(strings.TrimSpace(csvOf(ticks, busColumns)), "\n")
	withColumn := func(name string, value func(row int) any) (text string) {
		text = name + "," + lines[0] + "\n"
		for row, line := range lines[1:] {
			text += fmt.Sprintln(fmt.Sprint(value(row)) + "," + line)
		}
		return text
	}
	for _, text := range []string{
		twice,
		withColumn("reset", func(row int) any { return row == 20 }),
		withColumn("episode", func(row int) any { return row / 20 }),
	} {
		for i, tick := range allTicks(t, openCSV(t, walker, text, "")) {
			if tick.Reset != (i%20 == 0) || i == 0 && tick.Has("reset") {
				t.Errorf("%.10s: tick %d has reset %v", text, i, tick.Value("reset"))
			}
		}
	}
	if report := replayed(t, walker, openCSV(t, walker, twice, "")); report.Findings != nil || report.Episodes != 2 {
		t.Errorf("%+v", report)
	}
}

func TestACommandHasItsLastValueInRowsThatLackIt(t *testing.T) {
	log := openCSV(t, testkit.Walker(t), "t,qw,qx,qy,qz,cmd_vx,cmd_vy,cmd_wz\n0,1,0,0,0,,,\n0.02,1,0,0,0,1,2,3\n0.04,1,0,0,0,,,\n", "")
	ticks := allTicks(t, log)
	if !isNear(ticks[0].Value("command"), []float64{0, 0, 0}, 1e-9) || !isNear(ticks[2].Value("command"), []float64{1, 2, 3}, 1e-9) {
		t.Errorf("the command goes from %v to %v", ticks[0].Value("command"), ticks[2].Value("command"))
	}
	wantNote(t, log, "zero until its first value, at 0.02 s")
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	walker, ticks := testkit.Walker(t), ticksOf(published())
	clean := csvOf(ticks, busColumns)
	header, body, _ := strings.Cut(clean, "\n")
	lineStart := regexp.MustCompile(`(?m)^(.)`)
	inLists := "time,dof_pos,dof_vel,quat_w,quat_x,quat_y,quat_z,gyro,cmd,target\n"
	for _, m := range ticks {
		quat := strings.Trim(strings.ReplaceAll(fmt.Sprint(m.quat), " ", ","), "[]")
		inLists += fmt.Sprintf("%g,%v,\"%s\",%s,%v,%v,%v\n", m.time, m.q, strings.ReplaceAll(fmt.Sprint(m.dq), " ", ", "), quat, m.gyro, m.command, m.target)
	}
	for name, text := range map[string]string{
		"a byte order mark and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"decimal commas":             strings.ReplaceAll(header, ",", ";") + "\n" + strings.NewReplacer(",", ";", ".", ",").Replace(body),
		"the line ends of old Macs":  strings.ReplaceAll(clean, "\n", "\r"),
		"no end to the last line":    strings.TrimSpace(clean),
		"a cut last number":          clean + body[:strings.Index(body, "\n")-3],
		"tabs":                       strings.ReplaceAll(clean, ",", "\t"),
		"capitals":                   strings.ToUpper(clean),
		"titles and empty rows":      "Run 7,2024\n\n# " + header + "\n# by a script\n,,,\n" + body + "\n\n",
		"a cut last row":             clean + body[:100],
		"an index of pandas":         "," + header + "\n" + lineStart.ReplaceAllString(body, "7,$1"),
		"a column of text":           "mode," + header + "\n" + lineStart.ReplaceAllString(body, "walk,$1"),
		"a comma after each row":     strings.ReplaceAll(clean, "\n", ",\n"),
		"dates":                      header + "\n" + lineStart.ReplaceAllString(body, "2024-05-01 10:00:0$1"),
		"lists in cells":             inLists,
	} {
		t.Run(name, func(t *testing.T) { wantTicks(t, openCSV(t, walker, text, "joints: motors"), ticks, busFields) })
	}
	rows := strings.SplitAfter(clean, "\n")
	for want, text := range map[string]string{
		"log.csv: it has no rows of numbers":            header,
		"log.csv:4: the row has 2 cells, and the table": strings.Join(slices.Insert(slices.Clone(rows), 3, "1,2\n"), ""),
		`log.csv:3: time is "0.02OO000"`:                strings.Replace(clean, "\n0.0200", "\n0.02OO", 1),
		"log.csv:3: row 2 has no time":                  strings.Replace(clean, "\n0.0200000", "\n", 1),
		"log.csv:22: time goes back from 0.38 to 0.2":   strings.Replace(clean, "\n0.4000", "\n0.2000", 1),
		`two columns have the name "qw"`:                strings.Replace(clean, "qx", "qw", 1),
		`it has no joint "fl_hip"`:                      strings.Replace(clean, "joint_pos.fl_hip", "other", 1),
		"Say which is what in a --map":                  "t,reset\n0,1\n0.02,0\n",
		`log.csv:2: time is "#DIV/0!"`:                  strings.Replace(clean, "\n0.0000000", "\n#DIV/0!", 1),
		"several environments":                          "env_id,q0\n0,1\n1,1\n",
		`nothing in it is known by its name`:            "a,b\n1,2\n",
		"may have at most 65536 columns":                strings.Repeat("1,", maxColumns+1),
	} {
		_, err := open(t, walker, testkit.WriteFile(t, "log.csv", text), "")
		testkit.WantError(t, err, want)
	}
}

func TestWithoutAContractTheNamesAndTheRateComeFromTheLog(t *testing.T) {
	moments := published()
	for _, columns := range []string{busColumns, strings.NewReplacer("joint_pos.@", "@_pos", "joint_vel.@", "@_vel").Replace(busColumns)} {
		log := openCSV(t, nil, csvOf(moments, columns+tensors), "")
		wantTicks(t, log, ticksOf(moments), busFields+" obs actions")
		if log.header.Dt != 0.02 {
			t.Errorf("a tick is %g s", log.header.Dt)
		}
	}
	log := confirmed(t, nil, testkit.WriteFile(t, "log.csv", csvOf(ticksOf(moments), "q=q# target=qdes#")), "names of the 8 joints")
	if len(allTicks(t, log)) != 40 || log.header.Joints[7] != "joint7" {
		t.Errorf("%+v", log.header)
	}
}

func archiveOf(t testing.TB, arrays map[string]any) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for key, array := range arrays {
		file, err := archive.Create(key + ".npy")
		testkit.Must(t, err)
		testkit.Must(t, npy.Write(file, array))
	}
	testkit.Must(t, archive.Close())
	return data.String()
}

func rowsOf[Row [3]float64 | [4]float64 | [8]float64 | [14]float64 | [15]float64 | [105]float64](moments []moment, fields ...string) []Row {
	return lists.Map(moments, func(m moment) Row { return Row(slices.Concat(lists.Map(fields, m.values)...)) })
}

func TestArchives(t *testing.T) {
	walker, moments := testkit.Walker(t), published()
	ticks := ticksOf(moments)
	timesOf := func(moments []moment) []float64 { return lists.Map(moments, func(m moment) float64 { return m.time }) }
	path := testkit.WriteFile(t, "log.npz", archiveOf(t, map[string]any{
		"dof_pos": rowsOf[[8]float64](ticks, "q"), "dof_vel": rowsOf[[8]float64](ticks, "dq"), "target_dof_pos": rowsOf[[8]float64](ticks, "target"),
		"commands": rowsOf[[3]float64](ticks, "command"), "obs": rowsOf[[105]float64](ticks, "obs"), "actions": rowsOf[[8]float64](ticks, "actions"),
		"t": timesOf(ticks), "reset": append([]bool{true}, make([]bool, 39)...), "joint_names": motors,
		// The IMU has a clock of its own.
		"imu_time": timesOf(moments), "imu_quat": rowsOf[[4]float64](moments, "xyzw"), "imu_gyro": rowsOf[[3]float64](moments, "gyro"),
	}))
	log, err := open(t, walker, path, "")
	testkit.Must(t, err)
	wantTicks(t, log, ticks, busFields+" obs actions")
	if report := replayed(t, walker, log); report.Findings != nil || !allTicks(t, log)[0].Has("reset") {
		t.Errorf("%+v", report)
	}

	path = testkit.WriteFile(t, "log.npz", archiveOf(t, map[string]any{
		"qpos": rowsOf[[15]float64](ticks, "gyro", "quat", "q"), "qvel": rowsOf[[14]float64](ticks, "command", "gyro", "dq"),
		"target": rowsOf[[8]float64](ticks, "target"), "fps": 50.0,
	}))
	wantTicks(t, confirmed(t, walker, path, "MuJoCo's state"), ticks, "q dq quat gyro target")

	_, err = open(t, walker, testkit.WriteFile(t, "log.npz", "PK"), "")
	testkit.WantError(t, err, "log.npz: it is not a whole NumPy archive")
}

// fuzzLog wants each file to be refused, or else to give ticks that can be read.
func fuzzLog(f *testing.F, name string) {
	walker := testkit.Walker(f)
	f.Fuzz(func(t *testing.T, text, mapText string) {
		path := filepath.Join(t.TempDir(), name)
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		log, _ := open(t, walker, path, mapText)
		bare, _ := open(t, nil, path, mapText)
		wantRisingTicks(t, log)
		wantRisingTicks(t, bare)
	})
}

// wantRisingTicks takes nil for a log that was refused.
func wantRisingTicks(t *testing.T, log *Log) {
	t.Helper()
	if log == nil {
		return
	}
	times := lists.Map(allTicks(t, log), func(tick *trace.Tick) float64 {
		time, _ := tick.Value("t").(float64)
		return time
	})
	if len(times) == 0 || !slices.IsSorted(times) || !(log.header.Dt > 0) {
		t.Errorf("ticks of %g s at %v", log.header.Dt, times)
	}
}

func FuzzTable(f *testing.F) {
	moments := port{ticks: 6, stepsPerTick: 3}.run()
	f.Add(csvOf(moments[:4], busColumns), "")
	f.Add(csvOf(moments, "t=t q=q# target=qdes# kp=kp#"), "joints: motors")
	f.Add(csvOf(interpolated(moments, 3), "t=t target=target.@ xyzw=quat# gyro=g$"), "")
	f.Add("t;a;b;reset\n0;1;[1 2];1\n0,01;2;[3 4];0\n0,02;2;;0\n0,03;3;[1 1];0\n", `{from: 0, joints: [x], keys: {target: a, command: [b.0, "b.{1..1}", 2], joint_pos: {columns: 1, scale: 2}}}`)
	fuzzLog(f, "log.csv")
}

func FuzzArchive(f *testing.F) {
	ticks := ticksOf(published())[:3]
	f.Add(archiveOf(f, map[string]any{"q": rowsOf[[8]float64](ticks, "q"), "joint_names": motors, "dt": 0.02}), "")
	fuzzLog(f, "log.npz")
}
