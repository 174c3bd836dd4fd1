"""Has LeRobot write a dataset and three checkpoints, records what its select_action sends, and exports them.

python lerobot_run.py OUT_DIR EXPORT_SCRIPT
"""

import json
import runpy
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.act.modeling_act import ACTPolicy
from lerobot.policies.diffusion.configuration_diffusion import DiffusionConfig
from lerobot.policies.diffusion.modeling_diffusion import DiffusionPolicy
from lerobot.policies.factory import make_pre_post_processors
from lerobot.policies.utils import prepare_observation_for_inference
from PIL import Image

out, random = Path(sys.argv[1]), np.random.default_rng(0)
JOINTS, CAMERAS, SHAPE = [f"joint_{i}" for i in range(4)], ["wrist", "top"], (48, 64, 3)


def picture():
    return (random.random(SHAPE) * random.uniform(20, 255, 3)).astype(np.uint8)


vector = {"dtype": "float32", "shape": (4,), "names": [f"{joint}.pos" for joint in JOINTS]}
image = {"dtype": "image", "shape": SHAPE, "names": ["height", "width", "channels"]}
features = {"observation.state": vector, "action": vector, **{f"observation.images.{name}": image for name in CAMERAS}}
dataset = LeRobotDataset.create("local/arm", 30, features, root=out / "dataset", use_videos=False)
states, actions = [], []
for length in (24, 30, 27):
    action = np.cumsum(random.normal(0, 0.1, (length, 4)), 0).astype(np.float32)
    action[:, 3] = np.arange(length) // 8 % 2
    state = action[np.maximum(np.arange(length) - 2, 0)]
    states, actions = [*states, state], [*actions, action]
    for t in range(length):
        pictures = {f"observation.images.{name}": picture() for name in CAMERAS}
        dataset.add_frame({"observation.state": state[t], "action": action[t], "task": "wave", **pictures})
    dataset.save_episode()
dataset.finalize()
moments = {
    name: {
        "mean": np.concatenate(rows).mean(0, np.float64).tolist(),
        "std": np.concatenate(rows).std(0, np.float64, ddof=1).tolist(),
    }
    for name, rows in (("state", states), ("action", actions))
}
(out / "moments.json").write_text(json.dumps(moments))

FEATURES = {
    "input_features": {
        **{f"observation.images.{name}": PolicyFeature(FeatureType.VISUAL, (3, *SHAPE[:2])) for name in CAMERAS},
        "observation.state": PolicyFeature(FeatureType.STATE, (4,)),
    },
    "output_features": {"action": PolicyFeature(FeatureType.ACTION, (4,))},
    "pretrained_backbone_weights": None,
    "device": "cpu",
}
ACT = {
    "chunk_size": 6,
    "dim_model": 32,
    "n_heads": 2,
    "dim_feedforward": 64,
    "n_encoder_layers": 1,
    "n_vae_encoder_layers": 1,
}
DIFFUSION = {
    "n_obs_steps": 2,
    "horizon": 8,
    "n_action_steps": 4,
    "resize_shape": (44, 56),
    "crop_ratio": 0.9,
    "use_separate_rgb_encoder_per_camera": False,
    "down_dims": (16,),
    "diffusion_step_embed_dim": 16,
    "num_inference_steps": 5,
}


def select_action(policy, batch):
    """Also returns the noise that the policy drew, under the names of the contract's signals."""
    drawn, randn = [], torch.randn

    def draw(*args, **options):
        drawn.append(randn(*args, **options))
        return drawn[-1]

    with mock.patch("torch.randn", draw):
        action = policy.select_action(batch)
    parts = {"noise": drawn[:1], "step_noise": drawn[1:]}
    return action, {name: torch.cat(part).flatten().tolist() for name, part in parts.items() if part}


def record(name, kind, config):
    torch.manual_seed(0)
    policy = kind(config).eval()
    before, after = make_pre_post_processors(config, dataset_stats=dataset.meta.stats)
    for part in (policy, before, after):
        part.save_pretrained(out / name)
    lines = [{"trace": 1, "dt": 1 / 30, "joints": JOINTS}]
    for tick in range(19):
        if reset := tick in (0, 10):
            policy.reset()
        position, pictures = random.normal(0, 0.5, 4).astype(np.float32), {camera: picture() for camera in CAMERAS}
        files = {camera: f"{camera}{tick}.png" for camera in CAMERAS}
        for camera in CAMERAS:
            Image.fromarray(pictures[camera]).save(out / name / files[camera])
        observation = {"observation.state": position, **{f"observation.images.{k}": v for k, v in pictures.items()}}
        batch = before(prepare_observation_for_inference(observation, torch.device("cpu")))
        action, noise = select_action(policy, batch)
        line = {"t": tick / 30, "reset": reset, "joint_pos": position.tolist(), "images": files, **noise}
        lines.append({**line, "target": after(action)[0].tolist()})
    (out / name / "trace.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


record("ensemble", ACTPolicy, ACTConfig(**FEATURES, **ACT, n_action_steps=1, temporal_ensemble_coeff=0.2))
record("queue", ACTPolicy, ACTConfig(**FEATURES, **ACT, n_action_steps=4))
record("diffusion", DiffusionPolicy, DiffusionConfig(**FEATURES, **DIFFUSION))

# The script runs as it does from a shell, but without another start of Python.
script = Path(sys.argv[2])
sys.path.insert(0, str(script.parent))
for name in ("queue", "diffusion"):
    sys.argv = [str(script), str(out / name), str(out / f"{name}.onnx")]
    runpy.run_path(str(script), run_name="__main__")
