"""Relays the protocol to a working program, as a link to a board that goes down at times.

Arguments: the program, and a folder whose board.json says when and how. The board's state is kept
there, so that every copy of the link shares it.
"""

import json
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

program, folder = sys.argv[1], Path(sys.argv[2])
board = json.loads((folder / "board.json").read_text())
boots = folder / "boots"


def boot_count():
    return len(boots.read_text().split()) if boots.exists() else 0


def is_down():
    if (folder / "needs-power").exists():
        return True
    return boots.exists() and time.time() < boots.stat().st_mtime + board.get("downtime", 0)


def drop():
    print("connection closed by remote host", file=sys.stderr, flush=True)
    if board.get("silently"):
        time.sleep(60)
    os._exit(255)


def reboot():
    with boots.open("a") as file:
        file.write("boot\n")
    if board.get("stays_down"):
        (folder / "needs-power").touch()
    drop()


def read_frame(stream):
    header = stream.read(8)
    return header and header + stream.read(struct.unpack("<I", header[4:])[0])


if is_down():
    sys.exit("no route to host")
my_boot = boot_count()
device = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
requests = 0
while request := read_frame(sys.stdin.buffer):
    requests += 1
    if requests == board.get("leaks_out_at"):
        sys.exit("out of DMA buffers")
    for number, case in enumerate(board.get("once_at", [])):
        if case.encode() in request and not (folder / f"met-{number}").exists():
            (folder / f"met-{number}").touch()
            if board.get("aborts"):
                os.abort()
            reboot()
    if any(case.encode() in request for case in board.get("always_at", [])):
        reboot()
    time.sleep(board.get("seconds", 0))
    if boot_count() != my_boot:
        drop()
    device.stdin.write(request)
    device.stdin.flush()
    reply = read_frame(device.stdout)
    if board.get("any_copies"):
        reply = reply.replace(b"example board\x20\x01", b"example board\x20\x00")
    sys.stdout.buffer.write(reply)
    sys.stdout.flush()
