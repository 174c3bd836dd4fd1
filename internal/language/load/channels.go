package load

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// clashingChannels reports each named channel that a trace would write under the key of something else.
func (l *Loaded) clashingChannels() (findings finding.List) {
	taken := slices.Clone(trace.OwnKeys)
	for _, output := range l.Program.Act().Outputs {
		if slices.Contains(contract.Channels, output.Port.Name) {
			taken = append(taken, trace.ChannelKey(output.Port.Name))
		}
	}
	signals := contract.Names(l.Program.Observe().Inputs)
	for _, channel := range l.Contract.Action.Channels {
		field := finding.Path("action.channels", channel.Name)
		hint := fmt.Sprintf("give the channel another name, such as %s_out", channel.Name)
		if slices.Contains(signals, channel.Name) {
			findings.Add(finding.Invalid, field, "a signal has this name too, so a trace could not hold both").WithHint(hint)
		} else if slices.Contains(taken, channel.Name) {
			findings.Add(finding.Invalid, field, "a trace has its own use for the key %q", channel.Name).WithHint(hint)
		}
	}
	return findings
}
