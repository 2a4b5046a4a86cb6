"""What acts on a round's JVM from outside. Each runs on a thread until `is_over` is set."""

import contextlib
import http.client
import random
import re
import socket
import struct
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

from chaos.launch import agent_options
from chaos.plan import Round
from harness import fleet
from harness.paths import JTALLY

JDWP_HANDSHAKE = b"JDWP-Handshake"
JDWP_HEADER = struct.Struct(">IIBBB")
JDWP_VIRTUAL_MACHINE, JDWP_SUSPEND, JDWP_RESUME = 1, 8, 9
PAGES = {
    "/": "page.html",
    "/recording.pb.gz": "served.pb.gz",
    "/debug/pprof/heap?gc=1": "heap.pprof",
    "/debug/pprof/allocs?seconds=1": "allocs.pprof",
    "/debug/pprof/profile?seconds=1": "cpu.pprof",
    "/metrics": "metrics.txt",
}


@dataclass
class Meddling:
    round: Round
    folder: Path
    pid: int
    is_over: threading.Event = field(default_factory=threading.Event)
    faults: list[str] = field(default_factory=list)

    def command(self, verb: str, *arguments: object) -> bool:
        """A refusal is no fault: commands race each other and the JVM's end."""
        words = [str(word) for word in (JTALLY, verb, self.pid, *arguments)]
        result = subprocess.run(words, cwd=self.folder, capture_output=True, errors="replace")
        with (self.folder / "commands.log").open("a") as log:
            log.write(f"{verb}: {result.returncode} {result.stderr[:300]}\n")
        if result.returncode < 0:
            self.faults.append(f"jtally {verb} died of signal {-result.returncode}")
        return result.returncode == 0

    def start_recording(self, name: str) -> bool:
        flags = [f"--{option}" for option in agent_options(self.round)]
        return self.command("start", *flags, "-o", self.folder / f"{name}{self.round.file_ending}")


def attach(meddling: Meddling) -> None:
    while not meddling.start_recording("attached") and not meddling.is_over.wait(0.5):
        continue


def send_commands(meddling: Meddling) -> None:
    chance = random.Random(meddling.round.seed)
    count = 0
    while not meddling.is_over.wait(chance.random() / 2):
        count += 1
        file = f"fetched-{count % 4}.pb.gz"
        match chance.choice(["status", "dump", "dump --gc", "record", "restart"]).split():
            case ["status"]:
                meddling.command("status")
            case ["dump", *flags]:
                meddling.command("dump", *flags, "-o", file)
            case ["record"]:
                meddling.command("record", "-d", "200ms", "--cpu=1ms", "-o", f"span-{file}")
            case _:
                meddling.command("stop", "-o", file)
                meddling.start_recording(f"commanded-{count}")


def is_listening(pid: int, port: int) -> bool:
    """Whether a child of the JVM has the port, which anyone may take between two recordings."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    sockets = {
        f"socket:[{row[9]}]" for row in rows if row[1] == f"0100007F:{port:04X}" and row[3] == "0A"
    }
    return any(
        str(descriptor.readlink()) in sockets
        for child in fleet.children(pid)
        for descriptor in Path(f"/proc/{child}/fd").iterdir()
    )


def scrape(meddling: Meddling) -> None:
    chance = random.Random(meddling.round.seed)
    site = fleet.Site(meddling.round.http_port)
    while not meddling.is_over.wait(chance.random()):
        page = chance.choice(list(PAGES))
        with contextlib.suppress(OSError, http.client.HTTPException):  # the recording has ended
            if is_listening(meddling.pid, site.port):
                status, body = site.request(page)
                if status == http.HTTPStatus.OK:
                    (meddling.folder / f"dump-{PAGES[page]}").write_bytes(body)


def debug(meddling: Meddling) -> None:
    """Suspends all threads now and then, wherever they are, as a breakpoint does."""
    output = (meddling.folder / "output.txt").read_text(errors="replace")
    port = int(re.findall(r"dt_socket at address: (\d+)", output)[0])
    chance = random.Random(meddling.round.seed)
    with (
        contextlib.suppress(OSError, struct.error),  # the JVM has ended
        socket.create_connection(("127.0.0.1", port)) as connection,
        connection.makefile("rb") as replies,
    ):

        def ask(command: int) -> None:
            connection.sendall(
                JDWP_HEADER.pack(JDWP_HEADER.size, 1, 0, JDWP_VIRTUAL_MACHINE, command)
            )
            length, *_ = JDWP_HEADER.unpack(replies.read(JDWP_HEADER.size))
            replies.read(length - JDWP_HEADER.size)

        connection.sendall(JDWP_HANDSHAKE)
        replies.read(len(JDWP_HANDSHAKE))
        while not meddling.is_over.wait(chance.random()):
            ask(JDWP_SUSPEND)
            meddling.is_over.wait(chance.random() / 4)
            ask(JDWP_RESUME)
