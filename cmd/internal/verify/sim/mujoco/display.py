"""Draws the poses that Go sends: for a camera, for a video, or in MuJoCo's viewer. See display.go for the messages."""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import sys
from typing import IO, Any

import mujoco
import numpy as np

Json = dict[str, Any]

MARK = "lockstep sim"


def follow(camera: Any, model: Any, data: Any, body: int) -> None:
    """Aims a camera at the robot, from a distance that suits its size."""
    own = model.body_rootid[model.geom_bodyid] == model.body_rootid[body]
    reach = np.linalg.norm(data.geom_xpos[own] - data.subtree_com[body], axis=1) + model.geom_rbound[own]
    camera.type, camera.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, body
    camera.distance, camera.azimuth, camera.elevation = 3.6 * reach.max(initial=0.1), 125, -15
    camera.lookat = data.subtree_com[body]


class Film:
    """Writes a GIF with Pillow, or an MP4 with ffmpeg."""

    def __init__(self, settings: Json) -> None:
        self.path, self.rate = settings["path"], settings["rate"]
        self.frames: list[Any] = []
        self.encoder: subprocess.Popen[bytes] | None = None
        if settings["ffmpeg"]:
            source = f"-f rawvideo -pix_fmt rgb24 -s {settings['width']}x{settings['height']} -r {self.rate} -i -"
            result = ["-pix_fmt", "yuv420p", "-movflags", "+faststart", "-metadata", f"comment={MARK}", self.path]
            command = [settings["ffmpeg"], "-loglevel", "error", *source.split(), *result]
            self.encoder = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def add(self, pixels: Any) -> None:
        if self.encoder and self.encoder.stdin:
            self.encoder.stdin.write(pixels.tobytes())
            return
        from PIL import Image

        # One palette keeps still parts the same, so that they are stored once.
        palette = self.frames[0] if self.frames else None
        self.frames.append(Image.fromarray(pixels).quantize(64, palette=palette, dither=Image.Dither.NONE))

    def finish(self) -> None:
        if not self.encoder:
            first, *rest = self.frames
            first.save(self.path, save_all=True, append_images=rest, duration=1000 / self.rate, loop=0, comment=MARK)
            return
        self.encoder.communicate()
        if self.encoder.returncode:
            sys.exit("ffmpeg has failed")


class Display:
    def __init__(self, replies: IO[bytes]) -> None:
        self.replies = replies
        self.model = mujoco.MjModel.from_binary_path("scene.mjb")
        self.data = mujoco.MjData(self.model)
        self.renderers: dict[tuple[int, int], Any] = {}
        self.view = mujoco.MjvCamera()
        self.keys: queue.SimpleQueue[int] = queue.SimpleQueue()

    def renderer(self, width: int, height: int) -> Any:
        if (width, height) not in self.renderers:
            buffer = self.model.vis.global_
            buffer.offwidth, buffer.offheight = width, height
            self.renderers[width, height] = mujoco.Renderer(self.model, height, width)
        return self.renderers[width, height]

    def take(self, message: Json) -> None:
        self.data.qpos = message["qpos"]
        mujoco.mj_fwdPosition(self.model, self.data)
        reply = getattr(self, message["do"])(message)
        self.replies.write(len(reply).to_bytes(4, "little") + reply)
        self.replies.flush()

    def probe(self, _: Json) -> bytes:
        self.renderer(16, 16).render()
        return b""

    def picture(self, message: Json) -> bytes:
        renderer = self.renderer(message["width"], message["height"])
        if message["is_depth"]:
            renderer.enable_depth_rendering()
        renderer.update_scene(self.data, message["camera"])
        pixels = renderer.render()
        renderer.disable_depth_rendering()
        return bytes(pixels.tobytes())

    def start_film(self, message: Json) -> bytes:
        self.film, self.film_size = Film(message), (message["width"], message["height"])
        follow(self.view, self.model, self.data, message["body"])
        return b""

    def add_frame(self, _: Json) -> bytes:
        renderer = self.renderer(*self.film_size)
        renderer.update_scene(self.data, self.view)
        self.film.add(renderer.render())
        return b""

    def end_film(self, _: Json) -> bytes:
        self.film.finish()
        return b""

    def open_window(self, message: Json) -> bytes:
        from mujoco import viewer

        self.window = viewer.launch_passive(
            self.model, self.data, key_callback=self.keys.put, show_left_ui=False, show_right_ui=False
        )
        with self.window.lock():
            follow(self.window.cam, self.model, self.data, message["body"])
        return b""

    def show(self, message: Json) -> bytes:
        self.window.set_texts((None, None, message["labels"], message["values"]))
        # This also turns a drag of the mouse into a force.
        self.window.sync()
        keys = [self.keys.get() for _ in range(self.keys.qsize())]
        forces = self.data.xfrc_applied.ravel().tolist()
        return json.dumps({"is_open": self.window.is_running(), "keys": keys, "forces": forces}).encode()


def main() -> None:
    # Ctrl-C reaches this process too, and Go may still want the video.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Libraries print too, so the replies get a stream of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    mujoco.set_mju_user_warning(lambda _: None)
    display = Display(replies)
    for line in sys.stdin:
        display.take(json.loads(line))
    # The viewer's thread and some drivers hang or crash when Python tidies up.
    os._exit(0)


if __name__ == "__main__":
    main()
