package replay

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The omissions that a caller may know better about.
const (
	TheDeployment = "the deployment"
	TheGains      = "the gains"
)

// wantedKeys lists the inputs, and each channel that is more than a constant.
func (c *comparison) wantedKeys() (inputs, channels []string) {
	for _, layout := range c.Inputs {
		inputs = append(inputs, "inputs."+layout.Name)
	}
	for _, image := range c.Contract.Images {
		inputs = append(inputs, "inputs."+image.Name)
	}
	for _, output := range c.Program.Act().Outputs {
		channel := slices.Index(contract.Channels, output.Port.Name)
		if channel < 0 || slices.ContainsFunc(c.Contract.Robot.Joints, func(joint *pb.Joint) bool {
			formula := *contract.ChannelFormulas(joint.Command)[channel]
			return formula != "0" && formula != "kp" && formula != "kd"
		}) {
			channels = append(channels, trace.ChannelKey(output.Port.Name))
		}
	}
	return inputs, channels
}

// comparedNothing does not count gains that are constant, which would agree under any policy.
func (c *comparison) comparedNothing() bool {
	inputs, channels := c.wantedKeys()
	if c.report.StoppedTicks > 0 && len(c.seen) > 0 {
		return false
	}
	wasSeen := func(key string) bool { return c.seen[key] > 0 }
	return !slices.ContainsFunc(slices.Concat(inputs, channels, []string{networkKey}), wasSeen)
}

// gaps lists the wanted keys that some ticks lack. A stopped robot's network is given nothing.
func (c *comparison) gaps() (gaps []Gap) {
	inputs, channels := c.wantedKeys()
	for i, key := range inputs {
		// Images are large, so a log may well hold few.
		isImage := i >= len(c.Inputs)
		wanted := min(c.networkTicks, c.report.Ticks-c.report.StoppedTicks)
		if c.seen[key] < wanted && (!isImage || c.seen[key] == 0) {
			gaps = append(gaps, Gap{key, c.seen[key]})
		}
	}
	for _, key := range channels {
		if c.seen[key] < c.report.Ticks-c.report.StoppedTicks {
			gaps = append(gaps, Gap{key, c.seen[key]})
		}
	}
	return gaps
}

// omissions words all that was not compared.
func (c *comparison) omissions() []string {
	all := []string{}
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	some := func(what string, compared, wanted int) {
		if compared == 0 && wanted > 0 {
			add("%s", what)
		} else if compared < wanted {
			add("%s on %d of %d ticks", what, wanted-compared, wanted)
		}
	}
	report, running := c.report, c.report.Ticks-c.report.StoppedTicks
	if report.Skipped > 0 {
		add("the ticks after dropped ones (%d)", report.Skipped)
	}
	if running == 0 {
		add("the policy, as the robot is stopped throughout")
	}
	inputs, channels := c.wantedKeys()
	lacksInputs := false
	for _, key := range inputs {
		some(key, c.seen[key], min(running, c.networkTicks))
		lacksInputs = lacksInputs || c.seen[key] == 0
	}
	for _, key := range channels {
		some(key, c.seen[key], running)
	}
	if c.lacksGains(channels) {
		add(TheGains)
	}
	if c.unknownStops > 0 {
		add("what the stop holds on %d of %d stopped ticks", c.unknownStops, report.StoppedTicks)
	}
	switch {
	case c.networkFailure != nil && c.seen[networkKey] == 0:
		add("the network (%v)", c.networkFailure)
	case (c.options.Network != nil || report.Executor != "") && c.seen[networkKey] == 0:
		add("outputs")
	case c.options.Network != nil || c.options.OwnNetwork != nil || lacksInputs:
		some("the network", c.seen[networkKey], c.networkTicks)
	}
	if !report.OnRobot && hasDeployment(c.Contract) {
		add(TheDeployment)
	}
	return all
}

// lacksGains reports whether the command has constant gains that no tick records.
func (c *comparison) lacksGains(channels []string) bool {
	for _, output := range c.Program.Act().Outputs {
		key := output.Port.Name
		if (key == "kp" || key == "kd") && c.seen[key] == 0 && !slices.Contains(channels, key) {
			return true
		}
	}
	return false
}

// hasDeployment reports whether the robot's values are other than a simulator's.
func hasDeployment(c *pb.Contract) bool {
	d := c.Deployment
	differs := func(m *pb.Motor) bool { return m.Sign != 1 || m.Zero != 0 || m.Kp != nil || m.Kd != nil }
	return len(d.Mounts) > 0 || d.PublishEma != 0 || d.SensorDelays == pb.Deployment_OMITTED ||
		slices.ContainsFunc(d.Motors, differs)
}
