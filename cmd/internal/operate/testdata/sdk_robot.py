"""A robot on Unitree's bus, through the C++ SDK. Its states have no remote."""

import numpy as np
import unitree_interface as sdk
from body import serve


class Bus:
    def __init__(self, settings):
        is_hg = settings["family"] == "hg"
        kind = (sdk.RobotType.G1, sdk.MessageType.HG) if is_hg else (sdk.RobotType.GO2, sdk.MessageType.GO2)
        self.robot = sdk.UnitreeInterface("lo", *kind)
        self.robot.enable_motion_switcher_responder()
        self.state, self.facts = self.robot.read_low_state(), {}

    def receive(self, _):
        command = self.robot.read_incoming_command()
        channels = np.array([command.q_target, command.dq_target, command.tau_ff, command.kp, command.kd])
        return channels if channels.any() else None

    def publish(self, body, settings):
        state = self.state
        state.motor.q, state.motor.dq = body.q.tolist(), body.dq.tolist()
        state.imu.quat, state.imu.omega = body.quat.tolist(), body.gyro.tolist()
        state.tick, state.mode_machine = state.tick + 4, settings["variant"]
        self.robot.publish_low_state(state)


serve(Bus)
