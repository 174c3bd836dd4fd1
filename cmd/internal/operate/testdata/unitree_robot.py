"""A robot on Unitree's bus, through Python's cyclonedds. It ignores a command with a wrong CRC, variant or mode."""

import json
import struct
import zlib

import numpy as np
from body import serve
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct
from cyclonedds.idl.types import array, float32, int16, int32, int64, sequence, uint8, uint16, uint32
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

CONFIG = """<CycloneDDS><Domain Id="any">
  <General><Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces></General>
  <Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>
</Domain></CycloneDDS>"""
SCALARS = {"B": uint8, "H": uint16, "h": int16, "I": uint32, "i": int32, "f": float32}
REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Layout:
    """One struct, from fields such as "q:f", "reserve:4I" or ("motor_cmd", LAYOUT, 35)."""

    def __init__(self, name, *fields):
        self.fields, types, self.format = [], {}, ""
        for field in [part for some in fields for part in (some.split() if isinstance(some, str) else [some])]:
            if isinstance(field, str):
                key, _, code = field.partition(":")
                inner, count, element = None, int(code[:-1] or 0), SCALARS[code[-1]]
            else:
                key, inner, count = field
                element, code = inner.type, inner.alignment + inner.format * max(count, 1)
            types[key] = array[element, count] if count else element
            self.fields.append((key, inner, count))
            self.format += code
        self.alignment = "0I" if set(self.format) & set("Iif") else ""
        self.format += self.alignment
        self.type = make_idl_struct(name.rpartition(".")[2], name, types)

    def zero(self):
        def value(inner):
            return inner.zero() if inner else 0

        return self.type(*([value(inner) for _ in range(n)] if n else value(inner) for _, inner, n in self.fields))

    def flatten(self, message, values):
        for key, inner, count in self.fields:
            items = getattr(message, key) if count else (getattr(message, key),)
            if inner:
                for item in items:
                    inner.flatten(item, values)
            else:
                values += items
        return values

    def crc(self, message):
        memory = struct.pack(self.format, *self.flatten(message, []))[:-4]
        mirrored = np.frombuffer(memory, "<u4").byteswap().tobytes().translate(REVERSED)
        return int(f"{zlib.crc32(mirrored) ^ 0xFFFFFFFF:032b}"[::-1], 2)


def family(name):
    def layout(own, *fields):
        return Layout(f"unitree_{name}.msg.dds_.{own}_", *fields)

    target, reading = "mode:B q:f dq:f tau:f kp:f kd:f", "mode:B q:f dq:f ddq:f tau_est:f"
    imu = "quaternion:4f gyroscope:3f accelerometer:3f rpy:3f"
    if name == "hg":
        motors = layout("MotorState", reading, "temperature:2h vol:f sensor:2I motorstate:I reserve:4I")
        targets, end = ("motor_cmd", layout("MotorCmd", target, "reserve:I"), 35), "reserve:4I crc:I"
        imu_state = ("imu_state", layout("IMUState", imu, "temperature:h"), 0)
        start = "version:2I mode_pr:B mode_machine:B tick:I"
        state = layout("LowState", start, imu_state, ("motor_state", motors, 35), "wireless_remote:40B", end)
        return state, layout("LowCmd", "mode_pr:B mode_machine:B", targets, end)
    start = "head:2B level_flag:B frame_reserve:B sn:2I version:2I bandwidth:H"
    motors = layout("MotorState", reading, "q_raw:f dq_raw:f ddq_raw:f temperature:B lost:I reserve:2I")
    cells = "version_high:B version_low:B status:B soc:B current:i cycle:H bq_ntc:2B mcu_ntc:2B cell_vol:15H"
    state = layout(
        "LowState",
        start,
        ("imu_state", layout("IMUState", imu, "temperature:B"), 0),
        ("motor_state", motors, 20),
        ("bms_state", layout("BmsState", cells), 0),
        "foot_force:4h foot_force_est:4h tick:I wireless_remote:40B bit_flag:B adc_reel:f",
        "temperature_ntc1:B temperature_ntc2:B power_v:f power_a:f fan_frequency:4H reserve:I crc:I",
    )
    targets = ("motor_cmd", layout("MotorCmd", target, "reserve:3I"), 20)
    battery = ("bms_cmd", layout("BmsCmd", "off:B reserve:3B"), 0)
    end = "wireless_remote:40B led:12B fan:2B gpio:B reserve:I crc:I"
    return state, layout("LowCmd", start, targets, battery, end)


CALL = {"id": int64, "api": int64}
REQUEST = CALL | {"lease": int64, "priority": int32, "noreply": bool, "parameter": str, "binary": sequence[uint8]}
Request = make_idl_struct("Request_", "unitree_api.msg.dds_.Request_", REQUEST)
RESPONSE = CALL | {"status": int32, "data": str, "binary": sequence[uint8]}
Response = make_idl_struct("Response_", "unitree_api.msg.dds_.Response_", RESPONSE)


class Bus:
    def __init__(self, settings):
        self.domain = Domain(settings["domain"], CONFIG)
        self.participant = participant = DomainParticipant(settings["domain"])
        self.states, self.commands = family(settings["family"])
        self.state, self.is_hg, self.slots = self.states.zero(), settings["family"] == "hg", settings["slots"]
        self.writer = DataWriter(participant, Topic(participant, "rt/lowstate", self.states.type))
        self.topic = Topic(participant, "rt/lowcmd", self.commands.type)
        self.reader, self.rival = DataReader(participant, self.topic), None
        self.requests = DataReader(participant, Topic(participant, "rt/api/motion_switcher/request", Request))
        self.responses = DataWriter(participant, Topic(participant, "rt/api/motion_switcher/response", Response))
        self.facts = {"rejected": 0, "service": settings.get("service", "")}

    def is_right(self, command, settings):
        modes = {slot: motor.mode for slot, motor in enumerate(command.motor_cmd) if motor.mode or motor.kp or motor.kd}
        if self.is_hg:
            has_header = (command.mode_pr, command.mode_machine) == (0, settings["variant"])
        else:
            has_header = (list(command.head), command.level_flag) == ([0xFE, 0xEF], 0xFF)
        wanted = dict(zip(self.slots, settings.get("modes", [1] * len(self.slots)), strict=True))
        return has_header and modes == wanted and command.crc == self.commands.crc(command)

    def receive(self, settings):
        for request in filter(lambda request: isinstance(request, Request), self.requests.take()):
            if request.api == 1003:
                self.facts["service"] = ""
            self.responses.write(Response(request.id, request.api, 0, json.dumps({"name": self.facts["service"]}), []))
        for command in self.reader.take():
            if not isinstance(command, self.commands.type) or not command.crc:
                continue
            if self.is_right(command, settings):
                motors = [command.motor_cmd[slot] for slot in self.slots]
                return np.array([(motor.q, motor.dq, motor.tau, motor.kp, motor.kd) for motor in motors]).T
            self.facts["rejected"] += 1
        return None

    def publish(self, body, settings):
        state = self.state
        for slot, q, dq in zip(self.slots, body.q.tolist(), body.dq.tolist(), strict=True):
            state.motor_state[slot].q, state.motor_state[slot].dq = q, dq
        state.imu_state.quaternion, state.imu_state.gyroscope = body.quat.tolist(), body.gyro.tolist()
        last, heat = state.motor_state[self.slots[-1]], settings.get("heat", 30)
        last.temperature = [30, heat] if self.is_hg else heat
        if "further_motor" in settings:
            state.motor_state[settings["further_motor"]].temperature = last.temperature
        if self.is_hg:
            last.motorstate, state.mode_pr = settings.get("error", 0), settings.get("mode_pr", 0)
            state.mode_machine = settings["variant"]
        remote = struct.pack("<2BH5f16x", 0x55, 0x51, settings.get("buttons", 0), *settings.get("sticks", [0] * 5))
        state.wireless_remote = bytes(40) if settings.get("remote_off") else remote
        state.tick = settings.pop("tick", state.tick) + (0 if settings.get("frozen") else 4)
        state.crc = 0 if settings.get("no_crc") else self.states.crc(state)
        self.writer.write(state)
        if settings.get("rival"):
            self.rival = self.rival or DataWriter(self.participant, self.topic)
            self.rival.write(self.commands.zero())


serve(Bus)
