package explain

import "github.com/lockstep/lockstep/internal/base/finding"

// tips are for one kind of fault: how to fix it, and what to do in a run so that it shows in the log.
type tips struct{ fix, reveal string }

var advice = map[finding.Kind]tips{
	finding.JointOrder: {
		fix:    "bind the joints by name, in the order that lockstep show lists",
		reveal: "move one joint at a time",
	},
	finding.DoubleMapping: {
		fix:    "apply the joint map once on the way in, and its inverse once on the way out",
		reveal: "move one joint at a time",
	},
	finding.QuatOrder: {
		fix:    "reorder the quaternion where it is read",
		reveal: "tilt the robot and turn it",
	},
	finding.TermOrder: {
		fix:    "join the terms in the order that lockstep show lists",
		reveal: "change the command and move the joints",
	},
	finding.TermSet: {
		fix:    "fill in the terms and joints that lockstep show lists, and no others",
		reveal: "move every joint, and change the command",
	},
	finding.TermScale: {
		fix:    "use the contract's scale for that term",
		reveal: "have that term take several values",
	},
	finding.Frame: {
		fix:    "use the axes of the contract's body, and rotate once. State an IMU on another body in deployment.mounts",
		reveal: "turn the robot by a quarter turn, and tilt it",
	},
	finding.Anchor: {
		fix:    "take the pose of the contract's anchor, and align the reference's heading at each reset",
		reveal: "turn the waist, and start at another heading",
	},
	finding.Rot6dLayout: {
		fix:    "flatten the rotation as the contract's layout says",
		reveal: "turn and tilt the robot away from its reference",
	},
	finding.Sign: {
		fix:    "turn the sign. If a motor runs that way or a sensor is mounted so, state that in the deployment",
		reveal: "move that joint both ways",
	},
	finding.Units: {
		fix:    "convert to radians and SI units",
		reveal: "move the joints",
	},
	finding.DefaultPose: {
		fix:    "use the contract's q0, which is the pose before any randomisation, or a held joint's held.position",
		reveal: "move the joints",
	},
	finding.Normalization: {
		fix:    "apply the contract's statistics, once",
		reveal: "have the values vary",
	},
	finding.Clip: {
		fix:    "clip only where the contract does, to its limits and on the same side of the scale",
		reveal: "have the values pass the limit, and stay inside it",
	},
	finding.ActionScale: {
		fix:    "use the contract's scale for each joint",
		reveal: "have the actions vary",
	},
	finding.OutputSemantics: {
		fix:    "scale and offset the output once in all, counting what the network does",
		reveal: "have the actions vary",
	},
	finding.ActionMode: {
		fix:    "add the action to what the contract's offset says",
		reveal: "push the joints away from their targets",
	},
	finding.LastAction: {
		fix:    "feed back the stage, the age and the order that the contract states",
		reveal: "have the actions change quickly, across a reset",
	},
	finding.Filter: {
		fix:    "filter as training did, or state the filter and train with it",
		reveal: "have the targets change quickly",
	},
	finding.Gains: {
		fix:    "send the contract's gains, or state the robot's in the deployment",
		reveal: "record the torque while the joints move",
	},
	finding.HistoryLayout: {
		fix:    "group the frames as the contract's layout says",
		reveal: "keep moving for the history's length",
	},
	finding.HistoryOrder: {
		fix:    "put the frames in the contract's order",
		reveal: "keep moving for the history's length",
	},
	finding.HistoryFill: {
		fix:    "fill the history at a reset as the contract says",
		reveal: "record from a reset",
	},
	finding.StaleReset: {
		fix:    "clear that at each reset",
		reveal: "reset in the middle of a motion",
	},
	finding.RecurrentState: {
		fix:    "feed each recurrent output to its own input on the next tick",
		reveal: "record the recurrent inputs",
	},
	finding.Delay: {
		fix:    "take the delay out, or train with it",
		reveal: "move quickly",
	},
	finding.Rate: {
		fix:    "run at the contract's rate, or move the contract with lockstep retime and train again",
		reveal: "record the time of each tick",
	},
	finding.Phase: {
		fix:    "use the contract's period, start and standing rule",
		reveal: "walk for some cycles, and stand",
	},
	finding.Lookahead: {
		fix:    "sample the reference at the contract's steps, from the clip's first frame",
		reveal: "follow a quick part of the clip",
	},
	finding.NetworkChoice: {
		fix:    "choose the network by the conditions that lockstep show lists, in their order",
		reveal: "make each condition hold for a while",
	},
	finding.NetworkTiming: {
		fix:    "run each network on the ticks and in the order that lockstep show lists, and keep its outputs in between",
		reveal: "keep moving for several runs of the slowest network",
	},
	finding.ChunkWeights: {
		fix:    "blend the chunks as the contract says",
		reveal: "run for a whole horizon",
	},
	finding.ChunkTiming: {
		fix:    "run the network at the contract's interval, and play each chunk from the row that the contract says",
		reveal: "run for two chunks",
	},
	finding.CameraOrder: {
		fix:    "give each camera to the input that has its name",
		reveal: "cover one camera",
	},
	finding.PixelRange: {
		fix:    "give the camera's bytes to the generated code, or scale them to the contract's range once",
		reveal: "show a bright scene",
	},
	finding.ChannelOrder: {
		fix:    "order the channels and the axes as the contract says",
		reveal: "show something red",
	},
	finding.ImageGeometry: {
		fix:    "crop, pad, resize and flip as the contract's steps say",
		reveal: "show a pattern",
	},
	finding.HistoryShift: {
		fix:    "move the history on by one frame, once on each tick",
		reveal: "keep moving for the history's length",
	},
	finding.AngleRange: {
		fix:    "wrap the angle to the range that the contract has",
		reveal: "tilt and turn the robot both ways",
	},
	finding.TermSource: {
		fix:    "fill that term from the formula that lockstep show lists",
		reveal: "move and turn the robot",
	},
	finding.Network: {
		fix: "check that the model is the checkpoint that made the log, and that its export kept every part, " +
			"such as the observation normaliser",
		reveal: "record the network's inputs and outputs",
	},
	finding.Precision: {
		fix:    "export the constants with all of their digits",
		reveal: "log more decimals",
	},
}
