// The Universal Manipulation Interface (commit d095ba9) with one arm, as eval_real.py runs it.
// The pictures are those of a small recording. The real policy takes 224 by 224: use your camera's and your model's sizes.
import "lockstep.cue/schema"

let TwoFrames = {frames: 2, layout: "per_term", order: "oldest_first", fill: "before_reset"}

contract: schema.#Contract & {
	name:        "umi"
	description: "Moves an end effector and its gripper by chunks of relative poses, from a camera on the wrist."
	// The policy never sees the arm's joints. The arm's own controller follows the channel eef_target.
	robot: {name: "umi_arm", base: "fixed", root: "base", joints: gripper: {type: "prismatic", limits: "unknown"}}
	joints: ["gripper"]
	time: {control_hz: 10, tuned_hz: 10}
	actuators: {kp: "unknown", kd: "unknown", effort: "unknown"}
	signals: {
		eef_pos: {description: "the end effector's position", type: "vector", unit: "m", frame: "world", source: "measured"}
		eef_quat: {description: "the end effector's orientation", type: "quaternion", frame: "tool", source: "measured"}
	}
	inputs: [string]: history: TwoFrames
	inputs: {
		robot0_eef_pos: {
			shape: [1, 2, 3]
			terms: [{name: "position", formula: "rotate_inverse(eef_quat, frames(eef_pos) - eef_pos)"}]
		}
		// In spite of their names, these two hold six entries of a matrix.
		robot0_eef_rot_axis_angle: {
			shape: [1, 2, 6]
			terms: [{name: "rotation", formula: "rot6d(quat_mul(conj(eef_quat), frames(eef_quat)), top_rows)"}]
		}
		robot0_eef_rot_axis_angle_wrt_start: {
			shape: [1, 2, 6]
			terms: [{name: "since_start", formula: "rot6d(quat_mul(conj(at_reset(eef_quat)), frames(eef_quat)), top_rows)"}]
		}
		robot0_gripper_width: {shape: [1, 2, 1], terms: [{name: "opening", formula: "joint_pos"}]}
	}
	cameras: camera0: {width: 24, height: 18, colors: "rgb"}
	images: camera0_rgb: {
		camera: "camera0", layout: "chw", colors: "rgb", range: [0, 1]
		steps: [{resize: {width: 12, height: 12, filter: "area", library: "opencv", fit: "crop", anchor: "center"}}]
		history: {frames: 2, order: "oldest_first", fill: "before_reset"}
	}
	constants: {table_height: 0.006, half_finger: 0.01275}
	outputs: action_pred: shape: [1, 16, 10]
	// A row has a position, a rotation and the gripper's opening.
	action: {
		output: "action_pred", semantics: "target", first_column: 9
		chunk: {horizon: 16, mode: "queue", replan_ticks: 6}
		from_row: {
			position:    "eef_pos + rotate(eef_quat, action.row[0:3])"
			orientation: "quat_mul(eef_quat, quat_from_rot6d(action.row[3:9], top_rows))"
		}
		channels: eef_target: "vec(action.position + vec(0, 0, lift), rotvec(action.orientation))"
	}
	// The pose is raised until no corner of a finger is below the table.
	values: {
		axes: "matrix(action.orientation)"
		dip:  "abs(axes.M20 * target.gripper / 2) + abs(axes.M21 * half_finger)"
		lift: "max(table_height + dip - action.position.z, 0)"
	}
}
