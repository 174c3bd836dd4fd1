"""Exports the network of a LeRobot ACT checkpoint, without its processors, for its imported contract.

python export.py CHECKPOINT_DIR OUT.onnx
"""

import argparse

import torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.act.modeling_act import ACTPolicy


class Network(torch.nn.Module):
    """Takes normalised tensors in the order of names, and gives a normalised chunk."""

    def __init__(self, policy: ACTPolicy) -> None:
        super().__init__()
        self.policy = policy
        self.names = list(policy.config.input_features)

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        chunk: torch.Tensor = self.policy.predict_action_chunk(dict(zip(self.names, tensors, strict=True)))
        return chunk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("out")
    args = parser.parse_args()
    # The checkpoint has the backbone's weights, so ImageNet's need not be fetched.
    config = PreTrainedConfig.from_pretrained(args.checkpoint)
    config.pretrained_backbone_weights, config.device = None, "cpu"
    network = Network(ACTPolicy.from_pretrained(args.checkpoint, config=config)).eval()
    example = tuple(torch.zeros(1, *feature.shape) for feature in config.input_features.values())
    torch.onnx.export(
        network, example, args.out, input_names=network.names, output_names=["action"], external_data=False
    )


if __name__ == "__main__":
    main()
