"""mjlab's cameras, rendered by MuJoCo Warp."""

import dataclasses
import re

import lockstep
import pytest
from helpers import by_name, named, refusal, resolved, ticks
from mjlab.managers import ObservationGroupCfg, ObservationTermCfg
from mjlab.tasks import registry
from mjlab.tasks.manipulation.mdp import camera_depth

TASK = "Mjlab-Lift-Cube-Yam-Rgb"


@pytest.fixture(scope="module")
def env():
    def with_depth(cfg):
        # Physics is most of the time, and none of what is tested.
        cfg.decimation = 1
        cfg.scene.sensors[-1].data_types = ("rgb", "depth")
        params = {"sensor_name": cfg.scene.sensors[-1].name}
        depth = ObservationTermCfg(func=camera_depth, params=params | {"cutoff_distance": 0.5}, scale=2.0)
        depth.delay_min_lag = depth.delay_max_lag = 1
        cfg.observations["depth"] = ObservationGroupCfg({"near": depth})

    return lockstep.load_task(TASK, edit=with_depth, num_envs=2)


@pytest.fixture(scope="module")
def contract(env, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cameras")
    assert not any("camera" in name for name in lockstep.capture(env, folder, steps=8).signals)
    return folder / "contract.cue"


def edited(contract, folder, *changes):
    text = contract.read_text()
    for pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, text)
        assert count, pattern
    (folder / "edited.cue").write_text(text)
    return folder / "edited.cue"


def test_the_trainers_export_takes_the_image(env, contract, tmp_path):
    (image,) = resolved(contract)["images"]
    assert (image["name"], image["layout"], image["range"]) == ("camera", "CHW", {"min": 0, "max": 1})
    assert all(tick["images"]["camera_d405"].startswith("data:image/png") for tick in ticks(contract.parent))
    runner = registry.load_runner_cls(TASK)(env, dataclasses.asdict(registry.load_rl_cfg(TASK)))
    runner.export_policy_to_onnx(str(tmp_path))
    files = tmp_path / "policy.onnx", tmp_path / "out.onnx"
    report = lockstep.verify_and_stamp(env, contract, *files, policy=runner.get_inference_policy(), steps=8)
    assert report.largest_output_error < 1e-5


def test_late_depth_beside_the_same_sensors_colours(env, tmp_path):
    groups = ["actor", "depth", "camera"]
    report = lockstep.capture(env, tmp_path, groups=groups, steps=8)
    images = by_name(resolved(tmp_path / "contract.cue")["images"])
    depth, colours = images["depth"], images["camera"]
    assert depth["steps"] == [{"clip": {"min": 0.01, "max": 0.5}}, {"scale": 2}, {"scale": 2}]
    assert depth["delay"] == "1" and depth["cameras"] != colours["cameras"]
    assert "saw nothing" not in str(report)
    nearer = edited(tmp_path / "contract.cue", tmp_path, (r"\[0.01, 0.5\]", "[0.01, 0.05]"))
    assert "depth" in str(refusal(lockstep.verify, env, nearer, groups=groups, steps=8))
    assert "no such image" in str(refusal(lockstep.verify, env, tmp_path / "contract.cue", groups=groups[:2], steps=8))


def test_a_real_camera_may_be_larger_and_have_another_name(env, contract, tmp_path):
    camera = [('"camera_d405", layout', '"wrist", layout'), ("camera_d405: {width: 32", "wrist: {width: 64")]
    resized = ('layout: "chw"', 'layout: "chw", size: {width: 32, height: 32}, resize: "bilinear"')
    assert "was not compared" in str(lockstep.verify(env, edited(contract, tmp_path, *camera, resized), steps=8))
    assert named(refusal(lockstep.verify, env, edited(contract, tmp_path, *camera), steps=8), "image-geometry")
    centred = edited(contract, tmp_path, *camera, resized, (r"range: +\[0, 1\]", "range: [-1, 1]"))
    assert named(refusal(lockstep.verify, env, centred, steps=8), "pixel-range")


def test_a_contract_that_takes_the_picture_as_a_signal_still_passes(env, tmp_path, monkeypatch):
    with monkeypatch.context() as before_images:
        before_images.setattr("lockstep.pictures.Picture.facts", lambda picture, cfg: None)
        lockstep.capture(env, tmp_path, steps=8)
    assert "camera_d405_rgb" in lockstep.verify(env, tmp_path / "contract.cue", steps=8).signals
