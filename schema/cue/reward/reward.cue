// Package reward holds the standard rewards and terminations of a tracker. Each is only a formula.
package reward

import "lockstep.cue/schema"

// Tracks the reference's anchor orientation in the world frame.
#GlobalAnchorOri: schema.#Reward & {
	formula: "exp(-sqnorm(angle(body_quat_w.anchor, ref.body_quat_w.anchor)) / (sigma * sigma))"
	params: {
		// The error, in rad, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// Tracks the body positions relative to the anchor. The robot's heading and the reference's are each removed first. The squared errors are averaged inside one exponential.
#RelativeBodyPos: schema.#Reward & {
	formula: "exp(-mean(sqnorm(rotate(about_z(-yaw(body_quat_w.anchor)), body_pos_w - body_pos_w.anchor) - rotate(about_z(-yaw(ref.body_quat_w.anchor)), ref.body_pos_w - ref.body_pos_w.anchor))) / (sigma * sigma))"
	params: {
		// The error, in m, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// Tracks the body orientations. The robot's heading and the reference's are each removed first.
#RelativeBodyOri: schema.#Reward & {
	formula: "exp(-mean(sqnorm(angle(quat_mul(about_z(-yaw(body_quat_w.anchor)), body_quat_w), quat_mul(about_z(-yaw(ref.body_quat_w.anchor)), ref.body_quat_w)))) / (sigma * sigma))"
	params: {
		// The error, in rad, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// Tracks the bodies' linear velocities in the world frame.
#BodyLinVel: schema.#Reward & {
	formula: "exp(-mean(sqnorm(body_lin_vel_w - ref.body_lin_vel_w)) / (sigma * sigma))"
	params: {
		// The error, in m/s, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// Tracks the bodies' angular velocities in the world frame.
#BodyAngVel: schema.#Reward & {
	formula: "exp(-mean(sqnorm(body_ang_vel_w - ref.body_ang_vel_w)) / (sigma * sigma))"
	params: {
		// The error, in rad/s, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// The norm of the target's change since the previous tick, not squared. Set `initial` to say what the first target of an episode is compared with.
#ActionRate: schema.#Reward & {
	formula: "norm(target - previous_action)"
	stage:   "filtered"
}

// How far the joints are past their limits, summed and not capped.
#LimitsDofPos: schema.#Reward & {
	formula: "sum(max(lower - joint_pos, 0) + max(joint_pos - upper, 0))"
}

// A termination: the anchor is too far above or below the reference's.
#AnchorHeight: schema.#Termination & {
	formula: "abs(body_pos_w.anchor.z - ref.body_pos_w.anchor.z) > threshold"
	params: {
		// The largest difference, in m.
		threshold!: _
	}
}
