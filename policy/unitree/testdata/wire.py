"""Sends each reference message as its bytes, and prints the bytes of each that comes back. It decodes nothing."""

import json
import sys
import time

from cyclonedds._clayer import ddspy_take, ddspy_write
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct
from cyclonedds.idl.types import uint8
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

CONFIG = """<CycloneDDS><Domain>
  <General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>
</Domain></CycloneDDS>"""

domain = Domain(0, CONFIG)
participant = DomainParticipant(0)
received = {}
with open(sys.argv[1]) as file:
    for message in json.load(file)["messages"]:
        opaque = make_idl_struct("Opaque", message["type"].replace("::", "."), {"first": uint8})
        writer = DataWriter(participant, Topic(participant, "given/" + message["name"], opaque))
        reader = DataReader(participant, Topic(participant, "made/" + message["name"], opaque))
        for _ in range(2000):
            ddspy_write(writer._ref, bytes.fromhex(message["cdr_hex"]))
            time.sleep(0.01)
            taken = ddspy_take(reader._ref, 1)
            if taken:
                received[message["name"]] = taken[0][0].hex()
                break
print(json.dumps(received))
