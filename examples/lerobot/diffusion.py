"""LeRobot's Diffusion policy as one ONNX graph: the encoders, and then a loop over the denoising steps.

A loop keeps one copy of the U-Net, where tracing the policy would write it out for each of its 100 steps.
"""

from unittest import mock

import onnx
import torch
from lerobot.policies.diffusion.modeling_diffusion import DiffusionPolicy
from onnx import TensorProto, helper
from tracing import to_onnx


class Encoder(torch.nn.Module):
    """Takes each feature's frames, resizes and crops the images as in evaluation, and gives the U-Net's condition."""

    def __init__(self, policy: DiffusionPolicy) -> None:
        super().__init__()
        self.model = policy.diffusion
        config = policy.config
        self.features = {"observation.state": config.robot_state_feature, **config.image_features}
        if config.env_state_feature:
            self.features["observation.environment_state"] = config.env_state_feature

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        config = self.model.config
        batch = {
            name: tensor.reshape(1, config.n_obs_steps, *feature.shape)
            for (name, feature), tensor in zip(self.features.items(), tensors, strict=True)
        }
        if config.image_features:
            batch["observation.images"] = torch.stack([batch[name] for name in config.image_features], dim=-4)
        condition: torch.Tensor = self.model._prepare_global_conditioning(batch)
        return condition


class Step(torch.nn.Module):
    """One denoising step, by its index. It does the scheduler's arithmetic with a table of that step's factors."""

    def __init__(self, policy: DiffusionPolicy) -> None:
        super().__init__()
        model, self.config = policy.diffusion, policy.config
        # With compile_model, the U-Net is wrapped by torch.compile.
        self.unet = getattr(model.unet, "_orig_mod", model.unet)
        scheduler = model.noise_scheduler
        scheduler.set_timesteps(model.num_inference_steps)
        self.timesteps = scheduler.timesteps
        # The share of the signal in the sample, before and after each step.
        now = scheduler.alphas_cumprod[self.timesteps]
        after = torch.cat([now[1:], torch.ones(1)])
        beta = 1 - now / after
        if self.config.noise_scheduler_type == "DDPM":
            of_clean = after**0.5 * beta / (1 - now)
            of_other = (now / after) ** 0.5 * (1 - after) / (1 - now)
        else:
            of_clean, of_other = after**0.5, (1 - after) ** 0.5
        deviation = ((1 - after) / (1 - now) * beta) ** 0.5
        self.factors = torch.stack([now**0.5, (1 - now) ** 0.5, of_clean, of_other, deviation], dim=1)

    def forward(
        self, index: torch.Tensor, sample: torch.Tensor, condition: torch.Tensor, noise: torch.Tensor | None = None
    ) -> torch.Tensor:
        index = index.reshape(1)
        factors = self.factors.index_select(0, index)
        signal, spread, of_clean, of_other, deviation = (factors[0, i] for i in range(5))
        predicted = self.unet(sample, self.timesteps.index_select(0, index), global_cond=condition)
        if self.config.prediction_type == "epsilon":
            clean, epsilon = (sample - spread * predicted) / signal, predicted
        else:
            clean, epsilon = predicted, (sample - signal * predicted) / spread
        if self.config.clip_sample:
            clean = clean.clamp(-self.config.clip_sample_range, self.config.clip_sample_range)
        other = sample if self.config.noise_scheduler_type == "DDPM" else epsilon
        denoised: torch.Tensor = of_clean * clean + of_other * other
        if noise is None:
            return denoised
        # The last step has no noise of its own, and its deviation is 0.
        return denoised + deviation * noise.index_select(1, index.clamp(max=noise.shape[1] - 1))[:, 0]


class Sampler(torch.nn.Module):
    """Takes normalised features and noise, and gives all rows of a normalised chunk."""

    def __init__(self, policy: DiffusionPolicy) -> None:
        super().__init__()
        self.encoder, self.step = Encoder(policy), Step(policy)
        config, self.steps = policy.config, len(self.step.timesteps)
        frames = (config.n_obs_steps,) if config.n_obs_steps > 1 else ()
        chunk = (config.horizon, config.action_feature.shape[0])
        self.shapes = {name: (1, *frames, *feature.shape) for name, feature in self.encoder.features.items()}
        self.shapes["noise"] = (1, *chunk)
        if config.noise_scheduler_type == "DDPM" and self.steps > 1:
            self.shapes["step_noise"] = (1, self.steps - 1, *chunk)

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        """Runs LeRobot's own loop and scheduler, which the export is checked against."""
        inputs = dict(zip(self.shapes, tensors, strict=True))
        condition = self.encoder(*(inputs[name] for name in self.encoder.features))
        draws = inputs["step_noise"].unbind(1) if "step_noise" in inputs else ()
        with (
            mock.patch("diffusers.schedulers.scheduling_ddpm.randn_tensor", side_effect=draws),
            torch.compiler.set_stance("force_eager"),
        ):
            chunk: torch.Tensor = self.encoder.model.conditional_sample(1, condition, noise=inputs["noise"])
        return chunk

    def export(self, example: dict[str, torch.Tensor]) -> onnx.ModelProto:
        features = {name: example[name] for name in self.encoder.features}
        model = to_onnx(self.encoder, features, ["condition"])
        tensors = {"index": torch.tensor(0), "sample": example["noise"], "condition": self.encoder(*features.values())}
        if "step_noise" in example:
            tensors["step_noise"] = example["step_noise"]
        body = to_onnx(self.step, tensors, ["denoised"]).graph
        onnx.compose.add_prefix_graph(body, "step/", inplace=True)
        self.add_loop(model.graph, body, [name for name in tensors if name not in ("index", "sample")])
        return model

    def add_loop(self, graph: onnx.GraphProto, step: onnx.GraphProto, shared: list[str]) -> None:
        """Ends the encoder's graph with a loop over the step's, which reads the shared tensors from outside."""
        proceeds, next_proceeds = (helper.make_tensor_value_info(name, TensorProto.BOOL, []) for name in ("go", "next"))
        nodes = [helper.make_node("Identity", [name], ["step/" + name]) for name in shared]
        nodes += [*step.node, helper.make_node("Identity", ["go"], ["next"])]
        index, sample = step.input[:2]
        body = helper.make_graph(nodes, "step", [index, proceeds, sample], [next_proceeds, step.output[0]])
        graph.initializer.extend(step.initializer)
        graph.initializer.append(helper.make_tensor("steps", TensorProto.INT64, [], [self.steps]))
        graph.node.append(helper.make_node("Loop", ["steps", "", "noise"], ["action"], body=body))
        for name, shape in self.shapes.items():
            if name not in self.encoder.features:
                graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        graph.output[0].CopyFrom(helper.make_tensor_value_info("action", TensorProto.FLOAT, self.shapes["noise"]))
