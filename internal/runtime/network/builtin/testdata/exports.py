"""Networks of the kinds that people export, with seeded weights. As a script, it writes them into a folder."""

import itertools
import sys
import warnings
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional


def perceptron(*widths, activation=nn.ELU):
    layers = [module for a, b in itertools.pairwise(widths) for module in (nn.Linear(a, b), activation())]
    return nn.Sequential(*layers[:-1])


class Transformer(nn.Module):
    """Takes each frame of a history as a token."""

    def __init__(self, frames=10, width=64, activation="relu", causal=False):
        super().__init__()
        self.frames, self.causal, self.inputs = frames, causal, 48 * frames
        self.embed, self.head = nn.Linear(48, width), nn.Linear(width, 12)
        self.places = nn.Parameter(torch.randn(frames, width))
        layer = nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, activation, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, obs):
        tokens = self.embed(obs.reshape(1, self.frames, -1)) + self.places
        mask = nn.Transformer.generate_square_subsequent_mask(self.frames) if self.causal else None
        return self.head(self.encoder(tokens, mask, is_causal=self.causal)[:, -1])


class HistoryEncoder(nn.Module):
    inputs = 48 * 50

    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(48, 30), perceptron(48 + 30, 256, 128, 12)
        layers = (nn.Conv1d(30, 20, 8, 4), nn.Conv1d(20, 10, 5), nn.Conv1d(10, 10, 5))
        self.encoder = nn.Sequential(*(module for layer in layers for module in (layer, nn.ELU())), nn.Flatten())

    def forward(self, obs):
        latent = self.encoder(self.embed(obs.reshape(1, 50, 48)).permute(0, 2, 1))
        return self.head(torch.cat([obs[:, -48:], latent], -1))


class CausalConvolution(nn.Module):
    inputs = 48 * 32

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(48, 48, 3, dilation=dilation) for dilation in (1, 2, 4))
        self.head = nn.Linear(48, 12)

    def forward(self, obs):
        x = obs.reshape(1, 48, 32)
        for layer in self.layers:
            x = x + torch.relu(layer(functional.pad(x, (2 * layer.dilation[0], 0))))
        return self.head(x[..., -1])


class DepthEncoder(nn.Module):
    inputs = 48 * 64

    def __init__(self):
        super().__init__()
        layers = (nn.Conv2d(1, 16, 5, 2, 2), nn.Conv2d(16, 32, 3, 2, 1), nn.Conv2d(32, 32, 3, 2, 1))
        self.encoder = nn.Sequential(*(module for layer in layers for module in (layer, nn.ELU())), nn.Flatten())
        self.head = perceptron(32 * 6 * 8, 128, 12)

    def forward(self, obs):
        return self.head(self.encoder(obs.reshape(1, 1, 48, 64)))


class UnitLatent(nn.Module):
    inputs = 270

    def __init__(self):
        super().__init__()
        self.encoder, self.head = perceptron(270, 128, 64, 16), perceptron(45 + 16, 512, 256, 128, 12)

    def forward(self, obs):
        return self.head(torch.cat([obs[:, :45], functional.normalize(self.encoder(obs), dim=-1)], -1))


class Experts(nn.Module):
    inputs = 96

    def __init__(self):
        super().__init__()
        self.gate = perceptron(96, 64, 4)
        self.experts = nn.ModuleList(perceptron(96, 256, 128, 12) for _ in range(4))

    def forward(self, obs):
        actions = torch.stack([expert(obs) for expert in self.experts], 1)
        return torch.bmm(self.gate(obs).softmax(-1).unsqueeze(1), actions).squeeze(1)


class BlendedExperts(nn.Module):
    """Mixes the weights of its experts, and not their actions."""

    inputs = 240

    def __init__(self):
        super().__init__()
        self.gate = nn.Linear(240, 4)
        self.weights = nn.Parameter(torch.randn(4, 240 * 128) / 16)
        self.head = perceptron(128, 64, 12)

    def forward(self, obs):
        weights = (self.gate(obs).softmax(-1) @ self.weights).view(-1, 240, 128)
        return self.head(functional.elu(torch.bmm(obs.unsqueeze(1), weights).squeeze(1)))


class Gated(nn.Module):
    """Has a phase, and stands still without a command."""

    inputs = 48

    def __init__(self):
        super().__init__()
        self.head = perceptron(49, 256, 128, 12)

    def forward(self, obs):
        phase = torch.remainder(obs[:, :1], 0.8) + torch.fmod(obs[:, 1:2], 0.5)
        moves = (obs[:, 2:5].norm(dim=-1, keepdim=True) > 0.1) & ~(obs[:, 5:6] <= -5)
        return torch.where(moves, self.head(torch.cat([obs, phase], -1)), 0.0)


NETWORKS = {
    "transformer": Transformer,
    "causal_transformer": lambda: Transformer(32, 128, "gelu", causal=True),
    "history_encoder": HistoryEncoder,
    "causal_convolution": CausalConvolution,
    "depth_encoder": DepthEncoder,
    "unit_latent": UnitLatent,
    "experts": Experts,
    "blended_experts": BlendedExperts,
    "gated": Gated,
}


def export(folder):
    """Gives the paths, from both of PyTorch's exporters."""
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    for name, build in NETWORKS.items():
        network = build().eval()
        for exporter in ("script", "dynamo"):
            path = Path(folder) / f"{name}_{exporter}.onnx"
            example = (torch.zeros(1, network.inputs),)
            torch.onnx.export(network, example, path, dynamo=exporter == "dynamo", external_data=False, verbose=False)
            yield path


if __name__ == "__main__":
    print(*export(sys.argv[1]), sep="\n")
