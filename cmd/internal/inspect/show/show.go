// Package show prints a resolved contract as a data sheet.
package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/model/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Text returns the data sheet. With everyIndex, it lists each element of each input.
func Text(loaded *load.Loaded, everyIndex bool) string {
	var text strings.Builder
	s := &sheet{
		Controller: loaded.Controller,
		c:          loaded.Contract,
		baked:      loaded.Baked,
		provenance: loaded.Provenance,
		everyIndex: everyIndex,
		table:      tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0),
	}
	s.identity()
	s.timing()
	s.joints()
	s.scales()
	s.signals()
	s.networks()
	s.formulas()
	s.reference()
	for _, layout := range s.Inputs {
		s.layout("Input", layout)
	}
	s.images()
	s.action()
	s.chunk()
	s.normalization()
	s.data()
	s.otherSettings()
	s.deployment()
	if loaded.Trainer != nil {
		s.training(loaded.Trainer)
	}
	_ = s.table.Flush() // a strings.Builder takes every write
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

type sheet struct {
	*lower.Controller
	c          *pb.Contract
	table      *tabwriter.Writer
	everyIndex bool
	baked      *stamp.Baked
	provenance map[string]string
}

func (s *sheet) heading(format string, args ...any) {
	_, _ = fmt.Fprintf(s.table, "\n%s\n", words.OneLine(fmt.Sprintf(format, args...)))
}

func (s *sheet) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = words.OneLine(cell)
	}
	_, _ = fmt.Fprintf(s.table, "  %s\n", strings.Join(cells, "\t"))
}

// rowf gives a row of a title and one formatted cell.
func (s *sheet) rowf(title, format string, args ...any) { s.row(title, fmt.Sprintf(format, args...)) }

func hz(rate *pb.Fraction) string { return contract.RatText(contract.Rat(rate)) + " Hz" }

func number(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }

func optional(v *float64) string {
	if v == nil {
		return "unknown"
	}
	return number(*v)
}

func list[T any](items []T, word func(T) string) string {
	return strings.Join(lists.Map(items, word), ", ")
}

func (s *sheet) identity() {
	_, _ = fmt.Fprintln(s.table, strings.TrimSuffix(s.c.Name+": "+words.OneLine(s.c.Description), ": "))
	robot := s.c.Robot
	base := "floating"
	if robot.FixedBase {
		base = "fixed"
	}
	s.row("fingerprint", contract.Fingerprint(s.c))
	s.rowf("robot", "%s, %d joints, %s base %s", robot.Name, len(robot.Joints), base, robot.Root)
	if robot.Anchor != "" {
		s.row("anchor", robot.Anchor)
	}
	if s.provenance != nil {
		s.heading("Notes")
	}
	for _, key := range slices.Sorted(maps.Keys(s.provenance)) {
		s.row(key, s.provenance[key])
	}
}

func (s *sheet) timing() {
	c := s.c
	training := c.Training
	dt := contract.Float(contract.Dt(c))
	s.heading("Timing")
	s.rowf("control rate", "%s, control_dt %s s", hz(c.ControlHz), number(dt))
	if hz(c.ControlHz) != hz(training.TunedHz) {
		s.row("tuned rate", hz(training.TunedHz)+"; the values below are derived for the control rate")
		s.row("not rescaled", strings.Join(retime.WithoutRule(s.Controller), ", "))
	}
	if c.Deployment.PublishHz != nil {
		s.row("publish rate", hz(c.Deployment.PublishHz))
	}
	if len(s.Steps) > 0 {
		ticks := list(s.Steps, func(step int64) string { return fmt.Sprint(step) })
		milliseconds := list(s.Steps, func(step int64) string { return number(1000 * dt * float64(step)) })
		s.rowf("future steps", "%s (%s ms)", ticks, milliseconds)
	}
	for _, simulator := range training.Simulators {
		s.rowf(simulator.Name, "%s, decimation %d, substeps %d",
			hz(simulator.PhysicsHz), simulator.Decimation, simulator.Substeps)
	}
	if training.Gamma != nil {
		s.row("gamma", retime.Digits(*training.Gamma))
	}
	if training.GaeLambda != nil {
		s.row("GAE lambda", retime.Digits(*training.GaeLambda))
	}
	if training.EpisodeTicks > 0 {
		s.rowf("episode", "%d ticks (%s s)", training.EpisodeTicks, number(dt*float64(training.EpisodeTicks)))
	}
	if training.RewardsTimesDt != nil {
		s.row("rewards times dt", strconv.FormatBool(*training.RewardsTimesDt))
	}
}

func (s *sheet) signals() {
	signals := contract.ByName(s.c.Signals)
	s.heading("Signals that the caller supplies")
	for _, port := range s.Program.Observe().Inputs {
		source := contract.Word(signals[port.Name].Source)
		if port.Random != "" {
			source = "random"
		}
		s.row(port.Name, source, s.DescribeSignal(signals[port.Name]))
	}
}

func (s *sheet) formulas() {
	if len(s.c.Constants)+len(s.c.Values)+len(s.c.State) == 0 {
		return
	}
	s.heading("Constants, values and state")
	for _, constant := range s.c.Constants {
		s.row(constant.Name, list(constant.Values, number))
	}
	for _, value := range s.c.Values {
		s.row(value.Name, value.Formula)
	}
	for _, state := range s.c.State {
		when := strings.Replace(contract.Word(state.When), "_", " the ", 1)
		start := state.Initial
		if state.KeepOnReset {
			start += ", and is kept at a reset"
		}
		s.rowf(state.Name, "starts as %s; %s it becomes %s", start, when, state.Update)
	}
}

func (s *sheet) deployment() {
	d := s.c.Deployment
	s.heading("Deployment")
	s.row("fingerprint", contract.DeploymentFingerprint(s.c))
	if d.Description != "" {
		s.row("description", d.Description)
	}
	s.row("quaternions", cmp.Or(contract.Word(d.Quaternion), "not stated"))
	if len(d.Motors) == 0 {
		s.row("motors", "not stated, so no controller is built for the robot")
	}
	if d.Bus != nil {
		s.row("bus", contract.BusText(d.Bus))
	}
	s.hardware()
	for _, mount := range d.Mounts {
		s.rowf(mount.Sensor, "on %s, turned by wxyz (%s)", mount.Body, list(mount.QuatWxyz, number))
	}
	s.guards()
	departures := s.departures()
	if len(departures) == 0 {
		departures = []string{"in no gain, filter or delay"}
	}
	for _, text := range departures {
		s.row("departs from training", text)
	}
}

// hardware lists the joints that only the deployment has, and the motors with units of their own.
func (s *sheet) hardware() {
	motors := contract.Motors(s.c)
	for _, g := range groups(s.c.Robot.Joints, func(joint *pb.Joint) []string {
		if joint.OfDeployment {
			return []string{"held"}
		}
		return nil
	}) {
		s.row("held", s.label(g)+": the policy does not know them")
	}
	for _, g := range groups(s.c.Robot.Joints, func(joint *pb.Joint) []string {
		if scale := motors[joint.Name].GetScale(); scale != 0 {
			return []string{number(scale)}
		}
		return nil
	}) {
		s.row("motor scale", s.label(g)+": "+g.cells[0])
	}
}

// departures words each way in which the deployment differs from training on purpose.
func (s *sheet) departures() (all []string) {
	d := s.c.Deployment
	if d.SensorDelays == pb.Deployment_OMITTED {
		all = append(all, "terms that read a sensor are not delayed, as the sensors are late themselves")
	}
	if d.ActionDelay == pb.Deployment_OMITTED {
		all = append(all, "the action is not delayed, as the motors are late themselves")
	}
	if d.PublishEma != 0 {
		all = append(all, "each target that is sent is a moving average, with a weight of "+number(d.PublishEma))
	}
	joints := contract.ByName(s.c.Robot.Joints)
	gain := func(joint, name string, deployed, trained *float64) {
		if deployed != nil && !joints[joint].OfDeployment {
			text := fmt.Sprintf("%s: %s %s, trained with %s", joint, name, number(*deployed), optional(trained))
			all = append(all, text)
		} else if deployed != nil {
			all = append(
				all,
				fmt.Sprintf("%s: %s %s, in place of the held %s", joint, name, number(*deployed), optional(trained)),
			)
		}
	}
	for _, motor := range d.Motors {
		gain(motor.Joint, "Kp", motor.Kp, joints[motor.Joint].Kp)
		gain(motor.Joint, "Kd", motor.Kd, joints[motor.Joint].Kd)
	}
	return all
}
