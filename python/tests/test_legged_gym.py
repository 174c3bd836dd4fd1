"""The adapter for legged_gym's family, on a stand-in."""

import legged_gym_stand_in as gym
import lockstep
import pytest
import torch
from helpers import by_name, extend, named, refusal, resolved


def built(kind=gym.Legged, section="", **settings):
    cfg = gym.config()
    cfg.terrain.measure_heights = kind is gym.Legged
    for key, value in settings.items():
        setattr(cfg.normalization.obs_scales if section == "scales" else getattr(cfg, section), key, value)
    return kind(cfg)


def captured(env, folder, **options):
    report = lockstep.capture(env, folder, **options)
    assert not [name for name in report.signals if name.startswith("obs_")]
    return resolved(folder / "contract.cue")


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rough")
    report = lockstep.capture(built(), folder, steps=24)
    assert "the columns 30:37 of compute_observations" in report.signals["obs_30_37"]
    return folder / "contract.cue"


def test_the_contract_has_the_config(rough):
    contract = resolved(rough)
    knee = by_name(contract["robot"]["joints"])["right_knee"]
    assert (knee["q0"], knee["kp"], knee["kd"], knee["effort"]) == (0.35, 150, 4, 139)
    assert contract["action"]["joints"][0]["clip"] == {"min": -100, "max": 100}
    terms = by_name(contract["inputs"][0]["terms"])
    assert terms["command"]["scale"] == [2, 2, 0.25]
    assert terms["previous_action"]["feedback"]["stage"] == "CLIPPED"


def test_a_trained_environment_is_stamped_and_left_as_it_was(rough, tmp_path):
    env = built()
    env.p_gains = env.p_gains * (0.5 + torch.rand(env.num_envs, 1))
    drawn = env.p_gains.clone()
    with torch.inference_mode():
        env.step(torch.zeros(env.num_envs, env.num_actions))
    torch.jit.script(torch.nn.Linear(37, 6)).save(str(tmp_path / "policy.pt"))
    random = torch.get_rng_state()
    lockstep.verify_and_stamp(env, rough, tmp_path / "policy.pt", tmp_path / "stamped.pt", steps=16, seed=1)
    assert (tmp_path / "stamped.pt").exists()
    assert env.add_noise and env.cfg.domain_rand.push_robots and env.cfg.terrain.curriculum
    assert env.common_step_counter == 1
    assert torch.equal(env.p_gains, drawn) and torch.equal(torch.get_rng_state(), random)


@pytest.mark.parametrize(
    ("section", "setting", "kind", "words"),
    [
        ("scales", {"dof_vel": 0.1}, "term-scale", "joint_vel"),
        ("scales", {"height_measurements": 4}, "term-set", "obs_30_37 was"),
        ("control", {"stiffness": {"hip": 100, "knee": 120}}, "gains", "Kp 150 to 120"),
        ("normalization", {"clip_observations": 200}, "clip", "200"),
    ],
)
def test_an_edit_to_the_config_is_named(rough, section, setting, kind, words):
    assert words in named(refusal(lockstep.verify, built(section=section, **setting), rough, steps=16), kind)


@pytest.mark.parametrize(("kind", "frames", "order"), [(gym.Stacked, 15, "OLDEST"), (gym.Shifted, 6, "NEWEST")])
def test_a_descendant_with_a_history_and_random_motors(kind, frames, order, tmp_path):
    history = captured(built(kind), tmp_path, steps=40)["inputs"][0]["terms"][0]["history"]
    assert (int(history["frames"]), history["order"], history["fill"]) == (frames, f"{order}_FIRST", "ZEROS")


class Feeling(gym.Clocked):
    def compute_observations(self):
        self.felt = [self.measured_heights, *getattr(self, "felt", [self.measured_heights] * 3)[:2]]
        self.obs_buf = torch.cat([*self._frame(), *self.felt], dim=1)


def test_a_history_of_unknown_columns_is_one_signal(tmp_path):
    assert "obs_29_50" in lockstep.capture(built(Feeling), tmp_path, steps=24).signals


class Late(gym.Clocked):
    def _frame(self):
        angle = 2 * torch.pi * (self.episode_length_buf - 2).clamp(min=0) * self.dt / 0.5
        return [*super()._frame(), angle.sin()[:, None]]


def test_clocks_that_start_ahead_and_late(tmp_path):
    ahead, late = captured(built(Late), tmp_path, steps=24)["state"]
    assert ahead["when"] == "BEFORE_READ"
    assert late["update"].startswith("select(tick > 0")


class Resting(gym.Legged):
    def _frame(self):
        walks = self.commands[:, :2].norm(dim=1, keepdim=True) >= 0.1
        return [*super()._frame(), self._clock(0.8) * walks]


def test_a_threshold_is_a_hole_and_the_check_passes_once_it_is_filled(tmp_path):
    env = built(Resting)
    assert "write when the robot stands" in str(refusal(lockstep.capture, env, tmp_path))
    lockstep.verify(env, extend(tmp_path, 'values: standing: "norm(command[0:2]) < 0.1"'))
    mismatch = refusal(lockstep.verify, env, extend(tmp_path, 'values: standing: "norm(command[0:2]) < 0.3"'))
    assert "clock_sin" in str(mismatch) and "becomes" not in str(mismatch)


def test_a_signal_of_the_users_gives_columns_a_formula(tmp_path):
    signals = {"ground": lambda env: env.root_states[:, 2:3] - env.measured_heights}
    contract = captured(built(), tmp_path, steps=24, signals=signals)
    assert by_name(contract["inputs"][0]["terms"])["ground"]["scale"] == [5]


class Remembering(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.memory_a = torch.nn.Module()
        self.memory_a.rnn = torch.nn.GRU(29, 6)


def test_torque_control_by_a_recurrent_network(tmp_path):
    env = built(gym.Clocked, "control", control_type="T", action_scale=10)
    contract = captured(env, tmp_path, steps=24, policy=Remembering())
    assert [state["input"] for state in contract["recurrent"]] == ["h_in"]
    knee = by_name(contract["action"]["joints"])["left_knee"]
    assert (knee["scale"], knee["target_clip"]["max"]) == (10, 139)


class Cautious(gym.Clocked):
    def _compute_torques(self, actions):
        return super()._compute_torques(actions).clamp(-self.torque_limits / 2, self.torque_limits / 2)


def test_the_limits_are_the_robots_files_and_the_effort_is_the_one_that_acts(tmp_path, monkeypatch):
    parts = [
        f'<link name="{name}_link"/><joint name="{name}" type="revolute"><parent link="pelvis"/>'
        f'<child link="{name}_link"/><axis xyz="0 1 0"/><limit lower="-1" upper="2" effort="88"/></joint>'
        for name in gym.JOINTS
    ]
    (tmp_path / "biped.urdf").write_text(f'<robot name="biped"><link name="pelvis"/>{"".join(parts)}</robot>')
    monkeypatch.setattr(gym, "LEGGED_GYM_ROOT_DIR", str(tmp_path), raising=False)
    robot = captured(built(Cautious), tmp_path, steps=24)["robot"]
    assert robot["root"] == "pelvis"
    assert (robot["joints"][0]["limits"], robot["joints"][0]["effort"]) == ({"min": -1, "max": 2}, 44)


class Weak(gym.Clocked):
    def _stiffness(self):
        return 0.9 * self.p_gains


def test_gains_that_are_not_the_stated_ones_leave_the_action_a_hole(tmp_path):
    assert "write the action" in str(refusal(lockstep.capture, built(Weak), tmp_path, steps=16))


class ScalarFirst(gym.Legged):
    def _derive(self):
        super()._derive()
        self.projected_gravity = -gym.rotations(self.root_states[:, [4, 5, 6, 3]])[:, 2]


def test_what_cannot_be_captured_is_refused(tmp_path):
    nameless = built()
    del nameless.dof_names
    for env, words in (
        (built(ScalarFirst), "projected_gravity does not fit root_states"),
        (built(section="control", control_type="V"), "control_type is 'V'"),
        (built(section="control", stiffness={"hip": 100, "knee": 0}), "left_knee has no stiffness"),
        (nameless, "lacks dof_names"),
    ):
        with pytest.raises(lockstep.CaptureError, match=words):
            lockstep.capture(env, tmp_path)
        assert env.add_noise
