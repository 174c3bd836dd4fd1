"""Exports the network of a LeRobot ACT or Diffusion checkpoint, without its processors, for its imported contract.

python export.py CHECKPOINT_DIR OUT.onnx
"""

import argparse
import sys
from pathlib import Path

import diffusion
import numpy as np
import onnx
import onnxruntime
import torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.act.modeling_act import ACTPolicy
from lerobot.policies.diffusion.modeling_diffusion import DiffusionPolicy
from lerobot.policies.pretrained import PreTrainedPolicy
from safetensors.torch import load_model
from tracing import to_onnx

# How far the exported network's normalised actions may be from the policy's.
TOLERANCE = 1e-3


class ACT(torch.nn.Module):
    """Takes normalised features, and gives a normalised chunk."""

    def __init__(self, policy: ACTPolicy) -> None:
        super().__init__()
        self.policy = policy
        self.shapes = {name: (1, *feature.shape) for name, feature in policy.config.input_features.items()}

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        chunk: torch.Tensor = self.policy.predict_action_chunk(dict(zip(self.shapes, tensors, strict=True)))
        return chunk

    def export(self, example: dict[str, torch.Tensor]) -> onnx.ModelProto:
        return to_onnx(self, example, ["action"])


def load(checkpoint: Path) -> PreTrainedPolicy:
    config = PreTrainedConfig.from_pretrained(checkpoint)
    known = {"act": ACTPolicy, "diffusion": DiffusionPolicy}
    if config.type not in known:
        sys.exit(f"this script exports {' and '.join(known)}, and the checkpoint is {config.type}")
    # The checkpoint has the backbone's weights, so ImageNet's need not be fetched.
    config.pretrained_backbone_weights, config.device = None, "cpu"
    policy = known[config.type](config)
    # LeRobot's own loader only warns of missing weights. Older checkpoints have their statistics as further ones.
    missing, _ = load_model(policy, checkpoint / "model.safetensors", strict=False)
    if missing:
        sys.exit(f"the checkpoint lacks {len(missing)} weights, such as {min(missing)}")
    return policy.eval()


def export(checkpoint: Path, out: Path) -> None:
    policy = load(checkpoint)
    network = ACT(policy) if isinstance(policy, ACTPolicy) else diffusion.Sampler(policy)
    generator = torch.Generator().manual_seed(0)
    example = {name: torch.randn(shape, generator=generator) for name, shape in network.shapes.items()}
    with torch.no_grad():
        wanted = network(*example.values()).numpy()
        model = network.eval().export(example).SerializeToString()
    (got,) = onnxruntime.InferenceSession(model).run(None, {name: x.numpy() for name, x in example.items()})
    error = np.abs(got - wanted).max()
    if not error <= TOLERANCE:
        sys.exit(f"the exported network differs from the policy by {error:.2g}, so it was not written")
    out.write_bytes(model)
    print(f"wrote {out}, which differs from the policy by {error:.2g} on random inputs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    export(args.checkpoint, args.out)


if __name__ == "__main__":
    main()
