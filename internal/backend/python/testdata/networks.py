import torch

import policy
from policy import training

ENVS = 2
trainer = training.Trainer(policy.JOINTS, "wxyz", ENVS, generator=torch.Generator().manual_seed(0))
signals = {
    "joint_pos": torch.zeros(ENVS, 12),
    "root_quat": torch.tensor([1.0, 0, 0, 0]).expand(ENVS, 4),
    "root_ang_vel": torch.zeros(ENVS, 3),
    "command": torch.tensor([[1.0, 0, 0], [0, 0, 0]]),
    "scan": torch.zeros(ENVS, 8),
}
for tick in range(4):
    seen = trainer.observe(signals)
    assert set(seen.actor) == {"encoder/heights", "encoder/noise", "stand/obs"}
    assert seen.actor["encoder/noise"].std() > 0
    outputs = {"encoder/latent": torch.full((ENVS, 4), tick + 1.0), "stand/actions": torch.zeros(ENVS, 12)}
    seen = trainer.feed(outputs)
    # The encoder runs on ticks 0 and 3.
    latent = 4.0 if tick == 3 else 1.0
    assert (seen.clean["walk/obs"][:, -4:] == latent).all() and (seen.critic["all"] == latent).all()
    assert 0 < (seen.actor["walk/obs"] - seen.clean["walk/obs"]).abs().max() <= 0.5
    command = trainer.act({**outputs, "walk/actions": torch.full((ENVS, 12), 4.0)})
    assert command.position[:, 0].tolist() == [1, 0]
    assert (trainer.score(signals).reward == -4 * latent).all()
