package report

import (
	"math"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// quantity is something that is measured on a tick or in an episode.
type quantity int

const (
	interval quantity = iota
	latency
	inference
	action
	pastLimits
	saturated
	targetSpeed
	targetJerk
	torqueChange
	jointError
	localError
	globalError
	orientationError
	slip
	succeeded
	firstContact
	contactError
	firstEdge
	edgeLag
	quantities
)

const anchorNeeds = ", and an anchor in the contract"

// needs says what each quantity is measured from.
var needs = [quantities]string{
	interval:         "stamps.sent, on two ticks in a row",
	latency:          "stamps.sampled and stamps.sent",
	inference:        "stamps.sampled and stamps.inferred",
	action:           "the action's tensor in outputs",
	pastLimits:       "target, and limits in the contract",
	saturated:        "torque, and actuators.effort in the contract",
	targetSpeed:      "target, on two ticks in a row",
	targetJerk:       "target, on four ticks in a row",
	torqueChange:     "torque, on two ticks in a row",
	jointError:       "joint_pos and ref.joint_pos",
	localError:       "joint_pos and ref.joint_pos, and bodies in the contract",
	globalError:      "root_pos, root_quat, joint_pos and ref.anchor_pos" + anchorNeeds,
	orientationError: "root_quat, joint_pos and ref.anchor_quat" + anchorNeeds,
	slip: "foot_contact with one of the contract's bodies on two ticks in a row, " +
		"and root_pos, root_quat and joint_pos",
	succeeded:    "success or failure_stage",
	firstContact: "a tick with contact",
	contactError: "a tick with contact, and one with contact_due",
	firstEdge:    "a joint of training.data.grippers whose joint_pos passes the middle of its limits",
	edgeLag: "a joint of training.data.grippers whose target, and then its joint_pos, " +
		"pass the middle of its limits",
}

// appliesTo reports whether it is worth saying that a robot's trace lacks a quantity.
func (q quantity) appliesTo(c *pb.Contract) bool {
	signals := contract.ByName(c.Signals)
	hasGripper := len(c.Training.GetData().GetGrippers()) > 0
	switch q {
	case jointError, localError:
		return signals[contract.RefJointPos] != nil
	case globalError:
		return signals[contract.RefAnchorPos] != nil || !c.Robot.FixedBase && signals[contract.RefAnchorQuat] != nil
	case orientationError:
		return signals[contract.RefAnchorQuat] != nil
	case slip:
		return !c.Robot.FixedBase
	case firstContact, contactError:
		return c.Robot.FixedBase || hasGripper
	case firstEdge, edgeLag:
		return hasGripper
	}
	return true
}

// Figure is one number about a run.
type Figure struct {
	ID, Label, Unit string

	of        quantity
	statistic func(*tally) float64
	factor    float64
}

// These take a quantity from SI units to a figure's.
const (
	milli   = 1000
	percent = 100
	degrees = 180 / math.Pi
)

// Figures lists them all, in the order that they are shown.
var Figures = []Figure{
	{"success_percent", "success rate", "%", succeeded, (*tally).mean, percent},
	{"rate_hz", "real rate", "Hz", interval, func(t *tally) float64 { return 1 / t.mean() }, 1},
	{"jitter_ms", "jitter", "ms", interval, (*tally).deviation, milli},
	{"longest_interval_ms", "longest interval", "ms", interval, (*tally).peak, milli},
	{"latency_p50_ms", "latency, p50", "ms", latency, quantile(0.5), milli},
	{"latency_p95_ms", "latency, p95", "ms", latency, quantile(0.95), milli},
	{"inference_p50_ms", "time to the network's answer, p50", "ms", inference, quantile(0.5), milli},
	{"inference_p95_ms", "time to the network's answer, p95", "ms", inference, quantile(0.95), milli},
	{"action_p1", "action, p1", "", action, quantile(0.01), 1},
	{"action_p5", "action, p5", "", action, quantile(0.05), 1},
	{"action_p50", "action, p50", "", action, quantile(0.5), 1},
	{"action_p95", "action, p95", "", action, quantile(0.95), 1},
	{"action_p99", "action, p99", "", action, quantile(0.99), 1},
	{"targets_past_limits_percent", "targets past their limits", "%", pastLimits, (*tally).mean, percent},
	{"torques_saturated_percent", "torques at saturation", "%", saturated, (*tally).mean, percent},
	{"target_velocity_rms", "target velocity, RMS", "rad/s", targetSpeed, (*tally).rms, 1},
	{"target_velocity_peak", "target velocity, peak", "rad/s", targetSpeed, (*tally).peak, 1},
	{"target_jerk_rms", "target jerk, RMS", "rad/s³", targetJerk, (*tally).rms, 1},
	{"torque_change_rms", "torque change, RMS", "N·m/s", torqueChange, (*tally).rms, 1},
	{"joint_error_rms", "joint tracking error, RMS", "rad", jointError, (*tally).rms, 1},
	{"local_error_mm", "local tracking error, mean", "mm", localError, (*tally).mean, milli},
	{"global_error_mm", "global tracking error, mean", "mm", globalError, (*tally).mean, milli},
	{"global_error_peak_mm", "global tracking error, peak", "mm", globalError, (*tally).peak, milli},
	{"orientation_error_deg", "anchor orientation error, mean", "°", orientationError, (*tally).mean, degrees},
	{"foot_slip_mm_s", "foot slip, mean", "mm/s", slip, (*tally).mean, milli},
	{"first_contact_s", "first contact, mean", "s", firstContact, (*tally).mean, 1},
	{"first_contact_error_ms", "first contact after it was due, mean", "ms", contactError, (*tally).mean, milli},
	{"first_gripper_edge_s", "first gripper edge, mean", "s", firstEdge, (*tally).mean, 1},
	{"gripper_lag_ms", "gripper edge after its command, mean", "ms", edgeLag, (*tally).mean, milli},
}

// plotted lists what the page draws against time. Each point is the largest value of its tick.
var plotted = []Figure{
	{Label: "Interval between commands", Unit: "ms", of: interval, factor: milli},
	{Label: "Latency", Unit: "ms", of: latency, factor: milli},
	{Label: "Largest action", of: action, factor: 1},
	{Label: "Fastest target", Unit: "rad/s", of: targetSpeed, factor: 1},
	{Label: "Fastest torque change", Unit: "N·m/s", of: torqueChange, factor: 1},
	{Label: "Foot slip", Unit: "mm/s", of: slip, factor: milli},
	{Label: "Local tracking error", Unit: "mm", of: localError, factor: milli},
	{Label: "Global tracking error", Unit: "mm", of: globalError, factor: milli},
}
