"""Writes a bag from JSON lines on the standard input: write_bag.py PATH ros1|sqlite|mcap [bare].

A line has "topic", "type", "at" in seconds, and "fields", of which those left out are zero, or else "hex".
A bare SQLite bag has no message definitions, as those of ROS 2 Humble.
"""

import json
import sqlite3
import sys
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

MOTOR = "uint8 mode, float32 q, float32 dq"
IMU = "float32[4] quaternion, float32[3] gyroscope, float32[3] accelerometer, float32[3] rpy"
HEAD = "uint8[2] head, uint8 level_flag, uint8 frame_reserve, uint32[2] sn, uint32[2] version, uint16 bandwidth"
TYPES = {
    "unitree_hg/msg/IMUState": f"{IMU}, int16 temperature",
    "unitree_hg/msg/MotorState": f"{MOTOR}, float32 ddq, float32 tau_est, int16[2] temperature, float32 vol, "
    "uint32[2] sensor, uint32 motorstate, uint32[4] reserve",
    "unitree_hg/msg/MotorCmd": f"{MOTOR}, float32 tau, float32 kp, float32 kd, uint32 reserve",
    "unitree_hg/msg/LowState": "uint32[2] version, uint8 mode_pr, uint8 mode_machine, uint32 tick, IMUState imu_state, "
    "MotorState[35] motor_state, uint8[40] wireless_remote, uint32[4] reserve, uint32 crc",
    "unitree_hg/msg/LowCmd": "uint8 mode_pr, uint8 mode_machine, MotorCmd[35] motor_cmd, uint32[4] reserve, uint32 crc",
    "unitree_go/msg/IMUState": f"{IMU}, int8 temperature",
    "unitree_go/msg/MotorState": f"{MOTOR}, float32 ddq, float32 tau_est, float32[3] raw, int8 temperature, "
    "uint32 lost, uint32[2] reserve",
    "unitree_go/msg/MotorCmd": f"{MOTOR}, float32 tau, float32 kp, float32 kd, uint32[3] reserve",
    "unitree_go/msg/BmsState": "uint8[4] status, int32 current, uint16 cycle, int8[4] ntc, uint16[15] cell_vol",
    "unitree_go/msg/LowState": f"{HEAD}, IMUState imu_state, MotorState[20] motor_state, BmsState bms_state, "
    "int16[8] foot_force, uint32 tick, uint8[40] wireless_remote, uint8 bit_flag, float32 adc_reel, int8[2] ntc, "
    "float32[2] power, uint16[4] fan_frequency, uint32 reserve, uint32 crc",
    "unitree_go/msg/LowCmd": f"{HEAD}, MotorCmd[20] motor_cmd, uint8[4] bms_cmd, uint8[40] wireless_remote, "
    "uint8[15] lights, uint32 reserve, uint32 crc",
    "lab_msgs/msg/Policy": "float32[] seen, float32[] chosen",
}


def build(store, node, given):
    kind, detail = node
    if kind == Nodetype.BASE:
        return given or ("" if detail[0] == "string" else 0)
    if kind == Nodetype.NAME:
        fields = store.fielddefs[detail][1]
        return store.types[detail](**{name: build(store, field, (given or {}).get(name)) for name, field in fields})
    element, length = detail
    items = list(given or [])
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.array(items + [0] * (length - len(items)), dtype=element[1][0])
    return [build(store, element, item) for item in items + [None] * (length - len(items))]


def write(path, storage, messages, bare=False):
    store = get_typestore(Stores.ROS1_NOETIC if storage == "ros1" else Stores.ROS2_HUMBLE)
    for name, fields in TYPES.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    if storage == "ros1":
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer, serialize = rosbag2.Writer(path, version=8, storage_plugin=plugin), store.serialize_cdr
    connections = {}
    with writer:
        for message in sorted(messages, key=lambda message: message["at"]):
            topic, name = message["topic"], message["type"]
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            data = bytes.fromhex(message.get("hex") or "")
            data = data or serialize(build(store, (Nodetype.NAME, name), message["fields"]), name)
            writer.write(connections[topic], 1_700_000_000 * 10**9 + round(message["at"] * 1e9), data)
    if bare:
        with sqlite3.connect(next(Path(path).glob("*.db3"))) as database:
            database.execute("DROP TABLE message_definitions")
            database.execute("UPDATE schema SET schema_version = 3")


if __name__ == "__main__":
    write(sys.argv[1], sys.argv[2], map(json.loads, sys.stdin), bare="bare" in sys.argv[3:])
