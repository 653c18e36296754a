"""Relays the protocol to a working program, and spoils the answer to one case.

Arguments: the program, how to spoil, and the case's id.
"""

import os
import struct
import subprocess
import sys
import time

program, how, victim = sys.argv[1:]
device = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def read_frame(stream):
    header = stream.read(8)
    return header and header + stream.read(struct.unpack("<I", header[4:])[0])


def spoil(reply):
    print("sensor 7 is too hot", file=sys.stderr, flush=True)
    if how == "crash":
        os.abort()
    if how == "hang":
        time.sleep(60)
    if how == "half":
        os.write(1, reply[:20])
        sys.exit(3)
    return {
        "stray": b"debug: launching kernel\n" + reply,
        "garbage": reply[:8] + b"\xff" * (len(reply) - 8),
        "huge": b"OPSW\xff\xff\xff\xff",
        "empty": b"OPSW\0\0\0\0",
        "other_case": reply.replace(victim.encode(), victim.upper().encode()),
        "wrong_size": reply.replace(b"\7float32", b"\7float64"),
        "wrong_type": reply.replace(b"\7float32", b"\7float33"),
    }[how]


while request := read_frame(sys.stdin.buffer):
    device.stdin.write(request)
    device.stdin.flush()
    reply = read_frame(device.stdout)
    sys.stdout.buffer.write(spoil(reply) if victim.encode() in request else reply)
    sys.stdout.flush()
