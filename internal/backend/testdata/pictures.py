"""Prints two random pictures, and the tensors that torch makes of them."""

import json

import torch
from torch.nn.functional import interpolate

torch.manual_seed(0)
top, wrist = torch.randint(256, (40, 50, 3)), torch.randint(256, (24, 32, 3))
planes = top.permute(2, 0, 1)[None] / 255
mean, std = torch.tensor([0.485, 0.456, 0.406])[:, None, None], torch.tensor([0.229, 0.224, 0.225])[:, None, None]
stack = torch.cat([interpolate(planes, (24, 32), mode="bilinear"), wrist.flip(2).permute(2, 0, 1)[None] / 255])
tensors = {
    "image": (stack - mean) / std,
    "hwc": wrist / 127.5 - 1,
    "bilinear": interpolate(planes, (47, 17), mode="bilinear"),
    "bilinear_antialias": interpolate(planes, (47, 17), mode="bilinear", antialias=True),
    "nearest": interpolate(planes, (47, 17), mode="nearest"),
    "center_crop": planes[..., round(7.5) :, round(16.5) :][..., :25, :17],
}
groups = {"Pictures": {"top": top, "wrist": wrist}, "Tensors": tensors}
print(
    json.dumps(
        {key: {name: value.flatten().tolist() for name, value in group.items()} for key, group in groups.items()}
    )
)
