package schema

// Settings for the trainer, stated at the tuned rate.
#Training: {
	// The discount per tick.
	gamma?: number & >0 & <=1
	// The lambda of generalised advantage estimation.
	gae_lambda?: number & >=0 & <=1
	// The length of an episode in seconds: a whole number of ticks.
	episode_seconds?: number & >0
	// The bodies that per-body signals cover, in order. Unless stated, the root and then the robot's other bodies, sorted by name.
	bodies?: [...string]
	// The critic's input tensors, by name. Their terms may use privileged signals.
	critic?: [string]: #Input
	// The terms of the reward, by name. The package `lockstep.cue/reward` has ready-made ones.
	rewards?: [string]: #Reward
	// Whether each tick's reward is multiplied by `control_dt`. Required where there are rewards.
	rewards_times_dt?: bool
	// The conditions that end an episode as a failure, by name.
	terminations?: [string]: #Termination
	// Random offsets to the robot's state at the start of an episode.
	reset_noise?: #ResetNoise
	// Sudden changes of the root's velocity during an episode.
	pushes?: #Pushes
	// The learning algorithm's settings.
	ppo?: #PPO
	// The dataset, for a policy that learns from demonstrations.
	data?: #Data
}

// One term of the reward. Its formula gives one number, from the signals after the simulator's step.
#Reward: {
	// Free text.
	description?: string
	// What the term computes.
	formula!: string
	// The term's weight in the total reward. A penalty has a negative weight.
	weight!: number
	// Parameters of the formula. Each name is replaced by its value: a number, a list or a formula.
	params?: [string]: number | [...number] | string
	// The joints that per-joint values cover. Unless stated, the policy's joints, or the action's joints if the term has a `stage`.
	joints?: [...string]
	// The bodies that per-body values cover. Unless stated, `training.bodies`.
	bodies?: [...string]
	// Which stage of the action `previous_action` is, as in a [Term](#term).
	stage?: "raw" | "clipped" | "scaled" | "target" | "filtered"
	// How many ticks older `previous_action` is than this tick's action. Unless stated, 1.
	age?: int & >0
	// The value of `previous_action` after a reset, before there is an earlier action.
	initial?: #Start | {[string]: #Start}
}

// One reason to end an episode. Its formula gives one condition, from the signals after the simulator's step.
#Termination: {
	// Free text.
	description?: string
	// The condition.
	formula!: string
	// Parameters of the formula. Each name is replaced by its value: a number, a list or a formula.
	params?: [string]: number | [...number] | string
	// The joints that per-joint values cover. Unless stated, the policy's joints.
	joints?: [...string]
	// The bodies that per-body values cover. Unless stated, `training.bodies`.
	bodies?: [...string]
}

// Random offsets at a reset. A value x draws an offset uniformly between -x and x.
#ResetNoise: {
	// For the policy's joints, in rad.
	joint_pos?: number & >=0 | {[string]: number & >=0}
	// For the policy's joints, in rad/s.
	joint_vel?: number & >=0 | {[string]: number & >=0}
	// Along the world's axes, in m.
	root_pos?: #PerAxis
	// About the world's axes, in rad.
	root_rpy?: #PerAxis
	// Along the world's axes, in m/s.
	root_lin_vel?: #PerAxis
	// About the world's axes, in rad/s.
	root_ang_vel?: #PerAxis
}

// A push adds a random offset to the root's velocity. A value x draws it uniformly between -x and x.
#Pushes: {
	// The shortest and the longest time between two pushes.
	every_seconds!: [number & >0, number & >0]
	// The largest change of linear velocity along the world's axes, in m/s.
	lin_vel!: #PerAxis
	// The largest change of angular velocity about the world's axes, in rad/s.
	ang_vel!: #PerAxis
}

#PerAxis: number & >=0 | [number & >=0, number & >=0, number & >=0]

// Each field that is stated becomes a constant, such as `PPO_CLIP`, of the generated `training` module.
#PPO: {
	// PPO's clip range: how far the probability ratio may move from 1, and a clipped value estimate from the old estimate.
	clip?: number & >0
	// Whether the critic's loss is the clipped one.
	clip_value_loss?: bool
	// The weight of the entropy bonus.
	entropy_weight?: number & >=0
	// The weight of L2C2 in the actor's loss. 0 turns it off.
	l2c2_weight?: number & >=0
	// Ticks that each environment takes between two updates.
	rollout_ticks?: int & >0
	// Passes over each rollout.
	epochs?: int & >0
	// Samples in one step of the optimiser.
	minibatch_size?: int & >0
	// The actor's learning rate.
	actor_learning_rate?: number & >0
	// The critic's learning rate.
	critic_learning_rate?: number & >0
	// The norm that a gradient is clipped to.
	max_gradient_norm?: number & >0
	// The standard deviation of the raw action at the start.
	initial_std?: number & >0
	// The widths of the actor's hidden layers.
	actor_layers?: [...int & >0]
	// The widths of the critic's hidden layers.
	critic_layers?: [...int & >0]
}
