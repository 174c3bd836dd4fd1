"""A stand-in for legged_gym's LeggedRobot and three descendants, with made-up physics in place of Isaac Gym's.

The names of the attributes and the methods, their shapes and the order of a step were checked against the source of
legged_gym, unitree_rl_gym, humanoid-gym and HIMLoco. None of the code is theirs.
"""

import math
from collections import deque
from types import SimpleNamespace as Section

import torch

JOINTS = [f"{side}_{part}" for side in ("left", "right") for part in ("hip_roll", "hip_pitch", "knee")]
POSE = [0.0, -0.1, 0.3, 0.0, -0.15, 0.35]


def config():
    return Section(
        asset=Section(file="{LEGGED_GYM_ROOT_DIR}/biped.urdf", fix_base_link=False),
        init_state=Section(default_joint_angles={name: POSE[place] for place, name in enumerate(JOINTS)}),
        control=Section(
            control_type="P",
            stiffness={"hip": 100, "knee": 150},
            damping={"hip": 2, "knee": 4},
            action_scale=0.25,
            decimation=4,
        ),
        normalization=Section(
            clip_actions=100,
            clip_observations=100,
            obs_scales=Section(lin_vel=2, ang_vel=0.25, dof_pos=1, dof_vel=0.05, height_measurements=5),
        ),
        noise=Section(add_noise=True),
        domain_rand=Section(push_robots=True),
        commands=Section(curriculum=True, heading_command=True),
        terrain=Section(curriculum=True, measure_heights=False),
    )


def rotations(xyzw):
    """Gives the matrices from the bodies' axes to the world's, by the exponential of each rotation vector."""
    size = xyzw[:, :3].double().norm(dim=1, keepdim=True)
    vector = xyzw[:, :3] / size * 2 * torch.atan2(size, xyzw[:, 3:].double())
    crossed = torch.linalg.cross(torch.eye(3, dtype=torch.double)[None], vector[:, None])
    return torch.linalg.matrix_exp(crossed).float()


class Legged:
    def __init__(self, cfg, num_envs=3):
        self.cfg, self.num_envs, self.device = cfg, num_envs, "cpu"
        self.dof_names, self.num_actions = JOINTS, len(JOINTS)
        self.sim_params = Section(dt=torch.tensor(0.005).item())
        self.dt = cfg.control.decimation * self.sim_params.dt
        self.obs_scales = cfg.normalization.obs_scales
        self.commands_scale = torch.tensor([self.obs_scales.lin_vel] * 2 + [self.obs_scales.ang_vel])
        self.p_gains, self.d_gains = self._by_part(cfg.control.stiffness), self._by_part(cfg.control.damping)
        self.default_dof_pos = torch.tensor([list(cfg.init_state.default_joint_angles.values())])
        self.torque_limits = torch.tensor([88.0, 88, 139] * 2)
        self.dof_pos, self.dof_vel, self.actions = torch.zeros(3, num_envs, len(JOINTS))
        self.root_states, self.commands = torch.zeros(num_envs, 13), torch.zeros(num_envs, 4)
        self.episode_length_buf = torch.zeros(num_envs, dtype=torch.long)
        self.reset_buf = torch.ones(num_envs, dtype=torch.long)
        self.common_step_counter = 0
        self.add_noise, self.noise_scale_vec = cfg.noise.add_noise, torch.tensor(0.05)
        self.obs_buf = torch.zeros(num_envs, 1)
        self.reset_idx(torch.arange(num_envs))
        self._derive()

    def _by_part(self, table):
        return torch.tensor([float(value) for name in JOINTS for part, value in table.items() if part in name])

    def reset_idx(self, env_ids):
        self.dof_pos[env_ids] = self.default_dof_pos[0] * (0.5 + torch.rand(len(env_ids), len(JOINTS)))
        self.dof_vel[env_ids] = 0
        self.root_states[env_ids] = torch.tensor([0, 0, 0.8, 0.01, 0, 0, 1] + [0] * 6)
        self.commands[env_ids] = torch.rand(len(env_ids), 4)
        self.episode_length_buf[env_ids] = 0

    def step(self, actions):
        limits = self.cfg.normalization
        self.actions = actions.clamp(-limits.clip_actions, limits.clip_actions)
        for _ in range(self.cfg.control.decimation):
            self.torques = self._compute_torques(self.actions)
            self.dof_vel += (5 * self.torques - self.dof_vel + torch.randn_like(self.dof_vel)) * self.sim_params.dt
            self.dof_pos += self.dof_vel * self.sim_params.dt
        self.root_states += 0.05 * torch.randn_like(self.root_states)
        self.root_states[:, 3:7] /= self.root_states[:, 3:7].norm(dim=1, keepdim=True)
        self.episode_length_buf += 1
        self.common_step_counter += 1
        self._derive()
        self.check_termination()
        self.reset_idx(self.reset_buf.nonzero().flatten())
        self.compute_observations()
        self.obs_buf = self.obs_buf.clamp(-limits.clip_observations, limits.clip_observations)
        return self.obs_buf, None, torch.zeros(self.num_envs), self.reset_buf, {}

    def _derive(self):
        axes = rotations(self.root_states[:, 3:7])
        self.base_lin_vel = (self.root_states[:, None, 7:10] @ axes)[:, 0]
        self.base_ang_vel = (self.root_states[:, None, 10:13] @ axes)[:, 0]
        self.projected_gravity = -axes[:, 2]
        self.base_euler_xyz = torch.stack(
            [axes[:, 2, 1].atan2(axes[:, 2, 2]), -axes[:, 2, 0].asin(), axes[:, 1, 0].atan2(axes[:, 0, 0])], dim=1
        )
        self.measured_heights = 0.1 * torch.rand(self.num_envs, 7)
        if self.cfg.commands.heading_command:
            self.commands[:, 2] = self.commands[:, 3] - self.base_euler_xyz[:, 2]

    def check_termination(self):
        self.reset_buf = self.projected_gravity[:, 2] > -0.9

    def _compute_torques(self, actions):
        torques = actions * self.cfg.control.action_scale
        if self.cfg.control.control_type == "P":
            torques = self._stiffness() * (self.default_dof_pos + torques - self.dof_pos) - self.d_gains * self.dof_vel
        return torques.clamp(-self.torque_limits, self.torque_limits)

    def _stiffness(self):
        return self.p_gains

    def _shared_terms(self):
        scales = self.obs_scales
        offsets = self.dof_pos - self.default_dof_pos
        command = self.commands[:, :3] * self.commands_scale
        return [command, offsets * scales.dof_pos, self.dof_vel * scales.dof_vel, self.actions]

    def _frame(self):
        scales = self.obs_scales
        terms = [self.base_lin_vel * scales.lin_vel, self.base_ang_vel * scales.ang_vel, self.projected_gravity]
        terms += self._shared_terms()
        if self.cfg.terrain.measure_heights:
            above = self.root_states[:, 2:3] - self.measured_heights
            terms.append((above - 0.5).clamp(-1, 1) * self.obs_scales.height_measurements)
        return terms

    def _noisy_frame(self):
        frame = torch.cat(self._frame(), dim=1)
        return frame + self.add_noise * self.noise_scale_vec * torch.randn_like(frame)

    def compute_observations(self):
        self.obs_buf = self._noisy_frame()

    def _clock(self, period):
        angle = 2 * math.pi * (self.episode_length_buf * self.dt % period / period)
        return torch.stack([angle.sin(), angle.cos()], dim=1)


class Clocked(Legged):
    """As unitree_rl_gym's humanoids are: blind to its speed, and with a gait clock."""

    def _frame(self):
        return [*super()._frame()[1:], self._clock(0.8)]


class Stacked(Legged):
    """As in humanoid-gym: a queue of frames that a reset zeroes, Euler angles, and a random blend of the actions."""

    def __init__(self, cfg):
        cfg.domain_rand.action_delay, cfg.domain_rand.action_noise = 0.5, 0.02
        cfg.normalization.clip_actions = cfg.normalization.clip_observations = 18
        self.obs_history = deque([torch.zeros(3, 29) for _ in range(15)], maxlen=15)
        super().__init__(cfg)

    def reset_idx(self, env_ids):
        super().reset_idx(env_ids)
        self.actions[env_ids] = 0
        for frame in self.obs_history:
            frame[env_ids] = 0

    def step(self, actions):
        random = self.cfg.domain_rand
        blended = actions.lerp(self.actions, torch.rand(self.num_envs, 1) * random.action_delay)
        return super().step(blended * (1 + random.action_noise * torch.randn_like(actions)))

    def _frame(self):
        return [self._clock(0.64), *self._shared_terms(), self.base_ang_vel, self.base_euler_xyz]

    def compute_observations(self):
        self.obs_history.append(self._noisy_frame())
        self.obs_buf = torch.cat(list(self.obs_history), dim=1)


class Shifted(Legged):
    """As in HIMLoco: a history in obs_buf that no reset clears, drawn gains, and further results of a step."""

    def __init__(self, cfg):
        cfg.domain_rand.randomize_kp = cfg.domain_rand.delay = True
        self.Kp_factors = 0.9 + 0.2 * torch.rand(3, 1)
        super().__init__(cfg)
        self.obs_buf = torch.zeros(self.num_envs, 6 * 30)

    def _stiffness(self):
        return self.p_gains * self.Kp_factors

    def step(self, actions):
        return *super().step(actions), None, None

    def compute_observations(self):
        frame = self._noisy_frame()
        self.obs_buf = torch.cat([frame, self.obs_buf[:, : -frame.shape[1]]], dim=1)
