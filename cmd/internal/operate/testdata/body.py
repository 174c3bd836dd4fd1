"""What every stand-in robot shares: a body, and a line of JSON in and out through which a test controls it."""

import json
import os
import queue
import sys
import threading
import time

import numpy as np

STEP = 0.004


class Puppet:
    """Its joints go wherever a stiff command says, and the test may place them and tilt it."""

    def __init__(self, settings):
        self.q = np.array(settings["pose"], float)
        self.dq = np.zeros_like(self.q)
        self.quat, self.gyro = np.array([1.0, 0, 0, 0]), np.zeros(3)
        self.x = 0.0

    def step(self, command, settings):
        if settings.get("placed"):
            self.q[:] = settings["placed"]
        elif command is not None:
            self.q = np.where(command[3] > 0, command[0], self.q)
        self.turn(np.array(settings.get("quat", self.quat), float), settings.get("gyro_scale", 1))

    def turn(self, wanted, gyro_scale):
        import mujoco

        rest = np.zeros(3)
        mujoco.mju_subQuat(rest, wanted, self.quat)
        rate = rest / max(np.linalg.norm(rest) / 4, STEP)
        mujoco.mju_quatIntegrate(self.quat, rate, STEP)
        self.gyro = rate * gyro_scale

    def is_there(self, settings):
        return bool(abs(self.quat @ settings.get("quat", self.quat)) > 1 - 1e-9)


class Hanging:
    """A robot in MuJoCo. A hoist holds its root upright at a height, until the test lets go."""

    def __init__(self, settings):
        import mujoco

        self.mujoco = mujoco
        self.model = mujoco.MjModel.from_xml_path(settings["scene"])
        self.model.opt.timestep = STEP / 2
        self.model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        self.data = mujoco.MjData(self.model)
        self.data.qpos[2] = self.height = settings["hoist"]
        joints = [self.model.joint(name) for name in settings["joints"]]
        self.places, self.dofs = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
        self.weight = 9.81 * self.model.body_subtreemass[1]
        self.passive = self.model.dof_damping[self.dofs]
        self.read()

    def read(self):
        data = self.data
        self.q, self.dq = data.qpos[self.places], data.qvel[self.dofs]
        self.quat, self.gyro, self.x = data.qpos[3:7], data.qvel[3:6], float(np.hypot(*data.qpos[:2]))

    def step(self, command, settings):
        data = self.data
        for _ in range(2):
            data.qfrc_applied[:6] = 0
            if settings["hoist"]:
                self.height += np.clip(settings["hoist"] - self.height, -2e-4, 2e-4)
                lift = self.weight + 2e4 * (self.height - data.qpos[2]) - 800 * data.qvel[2]
                data.qfrc_applied[:3] = [*(-2e3 * data.qpos[:2] - 300 * data.qvel[:2]), max(lift, 0)]
                data.qfrc_applied[3:6] = -1200 * data.qpos[4:7] - 15 * data.qvel[3:6]
            if command is not None:
                position, velocity, torque, kp, kd = command
                data.qfrc_applied[self.dofs] = kp * (position - self.q) + kd * velocity + torque
                self.model.dof_damping[self.dofs] = self.passive + kd
            self.mujoco.mj_step(self.model, data)
            self.read()

    def is_there(self, settings):
        return bool(not settings["hoist"] or abs(settings["hoist"] - self.height) < 1e-6)


def serve(bus_type):
    """The first argument has the settings. Each line of input changes some, and is answered with the robot's state."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    settings = json.loads(sys.argv[1])
    body = (Hanging if "scene" in settings else Puppet)(settings)
    bus, lines = bus_type(settings), queue.SimpleQueue()

    def listen():
        for line in sys.stdin:
            lines.put(json.loads(line))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    command, count, damped_since, last_at, due = None, 0, None, 0.0, time.monotonic()
    while True:
        now = time.monotonic()
        received = bus.receive(settings)
        if received is not None:
            command, count, last_at = received, count + 1, now
            damped_since = None if command[3].any() else damped_since or now
        # A busy computer may hold the controller up. Then the robot waits for it, so that it falls only for cause.
        if isinstance(body, Puppet) or command is None or now - last_at < settings["patience"]:
            body.step(command, settings)
        if not settings.get("silent"):
            bus.publish(body, settings)
        if not lines.empty():
            settings.update(lines.get())
            state = {
                "commands": count,
                "command": [] if command is None else command.tolist(),
                "damped_for": last_at - damped_since if damped_since else 0,
                "quiet_for": now - last_at,
                "distance": body.x,
                "tilt": float(2 * np.arctan2(np.hypot(*body.quat[1:3]), np.hypot(body.quat[0], body.quat[3]))),
                "is_there": body.is_there(settings),
            }
            print(json.dumps(state | bus.facts), file=answers, flush=True)
        due = max(due + STEP, now - STEP)
        time.sleep(max(0, due - time.monotonic()))
