"""A robot that is a node of rclpy. It lists its joints backwards, after one that no contract has."""

import numpy as np
import rclpy
from body import serve
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

CHANNELS = ("position", "velocity", "torque", "kp", "kd")


class Bus:
    def __init__(self, settings):
        rclpy.init(domain_id=settings["domain"])
        self.node = node = rclpy.create_node("robot")
        self.joints, self.facts = settings["joints"], {}
        self.states, self.imu = node.create_publisher(JointState, "/joints", 1), node.create_publisher(Imu, "/imu", 1)
        self.twist = node.create_publisher(Twist, "/cmd_vel", 1)
        self.rival = node.create_publisher(Float64MultiArray, "/robot/kd", 1)
        self.arrays = [node.create_subscription(Float64MultiArray, f"/robot/{name}", print, 1) for name in CHANNELS]
        self.whole = node.create_subscription(JointState, "/robot/joints", print, 1)
        self.command = np.zeros((5, len(self.joints)))

    @staticmethod
    def take(subscription):
        """An executor would take longer than a step."""
        taken = subscription.handle.take_message(subscription.msg_type, False)
        return taken and taken[0]

    def receive(self, _):
        is_new = False
        for channel, message in enumerate(map(self.take, self.arrays)):
            if message and not message.layout.dim:
                self.command[channel], is_new = message.data, True
        whole = self.take(self.whole)
        if whole:
            order = [whole.name.index(joint) for joint in self.joints]
            self.command[:3] = np.array([whole.position, whole.velocity, whole.effort])[:, order]
            self.command[3], is_new = 1, True
        return self.command.copy() if is_new else None

    def publish(self, body, settings):
        state, imu = JointState(name=["fan", *self.joints[::-1]]), Imu()
        if not settings.get("frozen"):
            self.stamp = self.node.get_clock().now().to_msg()
        state.header.stamp = imu.header.stamp = self.stamp
        state.header.frame_id = imu.header.frame_id = "base"
        state.position, state.velocity = [9.0, *body.q[::-1].tolist()], [9.0, *body.dq[::-1].tolist()]
        turn, spin = imu.orientation, imu.angular_velocity
        turn.w, turn.x, turn.y, turn.z = body.quat.tolist()
        spin.x, spin.y, spin.z = body.gyro.tolist()
        self.states.publish(state)
        self.imu.publish(imu)
        if "forward" in settings:
            twist = Twist()
            twist.linear.x = settings["forward"]
            self.twist.publish(twist)
        if settings.get("rival"):
            other = Float64MultiArray(data=[0.0])
            other.layout.dim = [MultiArrayDimension(label="joints", size=1, stride=1)]
            self.rival.publish(other)


serve(Bus)
