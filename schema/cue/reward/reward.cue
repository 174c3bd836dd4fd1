// Package reward holds the standard rewards and terminations of a tracker. Each is only a formula.
package reward

import "lockstep.cue/schema"

// The anchor's orientation in the world against the reference's.
#GlobalAnchorOri: schema.#Reward & {
	formula: "exp(-sqnorm(angle(body_quat_w.anchor, ref.body_quat_w.anchor)) / (sigma * sigma))"
	params: {
		// The error, in rad, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// Where the bodies are about the anchor, each side with its own heading taken out. One exponential covers the mean.
#RelativeBodyPos: schema.#Reward & {
	formula: "exp(-mean(sqnorm(rotate(about_z(-yaw(body_quat_w.anchor)), body_pos_w - body_pos_w.anchor) - rotate(about_z(-yaw(ref.body_quat_w.anchor)), ref.body_pos_w - ref.body_pos_w.anchor))) / (sigma * sigma))"
	params: {
		// The error, in m, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// How the bodies are turned, each side with its own heading taken out.
#RelativeBodyOri: schema.#Reward & {
	formula: "exp(-mean(sqnorm(angle(quat_mul(about_z(-yaw(body_quat_w.anchor)), body_quat_w), quat_mul(about_z(-yaw(ref.body_quat_w.anchor)), ref.body_quat_w)))) / (sigma * sigma))"
	params: {
		// The error, in rad, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// The bodies' linear velocities in the world.
#BodyLinVel: schema.#Reward & {
	formula: "exp(-mean(sqnorm(body_lin_vel_w - ref.body_lin_vel_w)) / (sigma * sigma))"
	params: {
		// The error, in m/s, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// The bodies' angular velocities in the world.
#BodyAngVel: schema.#Reward & {
	formula: "exp(-mean(sqnorm(body_ang_vel_w - ref.body_ang_vel_w)) / (sigma * sigma))"
	params: {
		// The error, in rad/s, at which the term has fallen to 1/e.
		sigma!: _
	}
}

// The length of the target's change, and not its square. State `initial`: what an episode's first target is compared with.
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
