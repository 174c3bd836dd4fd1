// Package term holds the standard observation terms. Each is only a name and a formula.
package term

import "lockstep.cue/schema"

// The root's angular velocity, in its own frame.
#BaseAngVel: schema.#Term & {
	name:    *"base_ang_vel" | _
	formula: "root_ang_vel"
}

// The root's linear velocity, in its own frame. A robot has to estimate it.
#BaseLinVel: schema.#Term & {
	name:    *"base_lin_vel" | _
	formula: "root_lin_vel"
}

// The root's orientation as a quaternion.
#BaseQuat: schema.#Term & {
	name:    *"base_quat" | _
	formula: "quat_as(root_quat, order)"
	params: {
		// The order of the quaternion in the tensor: "wxyz" or "xyzw".
		order!: _ @fault(quat-order)
	}
}

// The direction of gravity as a unit vector, in the root's frame.
#ProjectedGravity: schema.#Term & {
	name:    *"projected_gravity" | _
	formula: "rotate_inverse(root_quat, down)"
}

// The direction of gravity as a unit vector, in the anchor's frame.
#AnchorGravity: schema.#Term & {
	name:    *"anchor_gravity" | _
	formula: "rotate_inverse(anchor_quat, down)"
}

// The anchor's orientation as a quaternion, computed from the root's orientation and the joint positions.
#AnchorQuat: schema.#Term & {
	name:    *"anchor_quat" | _
	formula: "quat_as(anchor_quat, order)"
	params: {
		// The order of the quaternion in the tensor: "wxyz" or "xyzw".
		order!: _ @fault(quat-order)
	}
}

// The operator's command.
#Command: schema.#Term & {
	name:    *"command" | _
	formula: "command"
}

// Joint positions, as measured.
#JointPos: schema.#Term & {
	name:    *"joint_pos" | _
	formula: "joint_pos"
}

// Joint positions, minus the default pose.
#JointPosRel: schema.#Term & {
	name:    *"joint_pos_rel" | _
	formula: "joint_pos - q0"
}

// Joint positions, normalised with the statistics in `normalization.state`.
#NormalizedJointPos: schema.#Term & {
	name:    *"normalized_joint_pos" | _
	formula: "normalized(joint_pos)"
}

// Joint velocities.
#JointVel: schema.#Term & {
	name:    *"joint_vel" | _
	formula: "joint_vel"
}

// Measured joint torques.
#JointTorque: schema.#Term & {
	name:    *"joint_torque" | _
	formula: "torque"
}

// An earlier action. Set its `stage`, and its `age` and `initial` where they apply.
#PreviousAction: schema.#Term & {
	name:    *"previous_action" | _
	formula: "previous_action"
}

// The sine of a gait clock, once per offset.
#ClockSin: schema.#Term & {
	name:    *"clock_sin" | _
	formula: "sin(2 * pi * (cycle(clock, period) + offsets))"
	params: {
		// The clock's time in seconds. "time" starts at 0 after a reset, and "time + dt" is one tick ahead of that. You can also name a state of your own.
		clock!: _ @fault(phase)
		// Seconds per cycle.
		period!: _ @fault(phase)
		// Fractions of a cycle to add, not radians: [0, 0.5] for two legs. Unless stated, 0.
		offsets: *0 | _
	}
}

// The cosine of a gait clock, once per offset.
#ClockCos: schema.#Term & {
	name:    *"clock_cos" | _
	formula: "cos(2 * pi * (cycle(clock, period) + offsets))"
	params: {
		// The clock's time in seconds. "time" starts at 0 after a reset, and "time + dt" is one tick ahead of that. You can also name a state of your own.
		clock!: _ @fault(phase)
		// Seconds per cycle.
		period!: _ @fault(phase)
		// Fractions of a cycle to add, not radians: [0, 0.5] for two legs. Unless stated, 0.
		offsets: *0 | _
	}
}

// The reference's joint positions, per future step.
#RefJointPos: schema.#Term & {
	name:    *"ref_joint_pos" | _
	formula: "ref.joint_pos"
}

// The reference's joint velocities, per future step.
#RefJointVel: schema.#Term & {
	name:    *"ref_joint_vel" | _
	formula: "ref.joint_vel"
}

// The orientation of the reference's anchor as a quaternion, per future step.
#RefAnchorQuat: schema.#Term & {
	name:    *"ref_anchor_quat" | _
	formula: "quat_as(ref.anchor_quat, order)"
	params: {
		// The order of the quaternion in the tensor: "wxyz" or "xyzw".
		order!: _ @fault(quat-order)
	}
}

// The rotation of the reference's anchor in the robot's anchor frame, as six matrix entries per future step.
#RefAnchorRot6D: schema.#Term & {
	name:    *"ref_anchor_rot6d" | _
	formula: "rot6d(quat_mul(conj(anchor_quat), ref.anchor_quat), layout)"
	params: {
		// Which entries, in which order: "xy_rows", "xy_columns" or "xz_columns". See the function `rot6d`.
		layout!: _ @fault(rot6d-layout)
	}
}

// The position of the reference's anchor in the robot's anchor frame, per future step. It needs `root_pos`.
#RefAnchorPos: schema.#Term & {
	name:    *"ref_anchor_pos" | _
	formula: "rotate_inverse(anchor_quat, ref.anchor_pos - anchor_pos)"
}
