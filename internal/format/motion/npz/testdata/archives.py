"""Checks with NumPy an archive that lockstep wrote, and saves it again in other ways."""

import sys
from pathlib import Path

import numpy as np

path = Path(sys.argv[1])
clip = dict(np.load(path))
assert (clip["fps"], clip["quaternion_order"], clip["end"], list(clip["body_names"])) == (
    50,
    "wxyz",
    "hold",
    ["hand", "胴"],
)
assert (clip["joint_pos"].shape, clip["joint_vel"].shape, clip["body_quat_w"].shape) == ((3, 8), (3, 7), (3, 2, 4))


def save(name, **changes):
    np.savez_compressed(
        path.with_name(name), **{key: value for key, value in {**clip, **changes}.items() if value is not None}
    )


save("fortran", **{key: np.asfortranarray(value) for key, value in clip.items() if value.ndim > 1})
save("narrow", fps=50.0, joint_pos=clip["joint_pos"].astype(">f4"), joint_names=clip["joint_names"].astype("S"))
save("pickled", joint_names=clip["joint_names"].astype(object))
save("no_rate", fps=None)
save("no_bodies", body_names=None)
save("short", body_pos_w=clip["body_pos_w"][:2])
save("flat", joint_pos=clip["joint_pos"].ravel())
# The root is on its side, and so its own axes are not the world's.
save("own_axes", joint_vel=clip["joint_vel"][:, [0, 1, 2, 3, 5, 4, 6]])
