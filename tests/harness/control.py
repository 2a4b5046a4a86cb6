"""A client of a JVM's control socket that shares no code with jtally's."""

import contextlib
import gzip
import os
import re
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import pprof
from harness.process import TIMEOUT_SECONDS

MAX_MESSAGE_BYTES = 64 << 10


@dataclass
class Message:
    verb: str
    fields: dict[str, str]
    profile: pprof.Profile | None


@dataclass
class Client:
    channel: socket.socket

    def send(self, verb: str, **fields: str) -> None:
        texts = ["jtally-1", verb, *(text for field in fields.items() for text in field)]
        self.channel.send("".join(f"{text}\0" for text in texts).encode())

    def receive(self) -> Message:
        data, descriptors, _, _ = socket.recv_fds(self.channel, MAX_MESSAGE_BYTES, 1)
        _, verb, *texts, _ = data.decode().split("\0")
        profile = None
        for descriptor in descriptors:
            encoded = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
            os.close(descriptor)
            profile = pprof.Profile(gzip.decompress(encoded))
        return Message(verb, dict(zip(texts[::2], texts[1::2], strict=True)), profile)

    def ask(self, verb: str, **fields: str) -> Message:
        self.send(verb, **fields)
        return self.receive()


@contextlib.contextmanager
def connect(pid: int) -> Iterator[Client]:
    [name] = set(re.findall(rf"@(jtally-{pid}-\w+)", Path(f"/proc/{pid}/net/unix").read_text()))
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as channel:
        channel.settimeout(TIMEOUT_SECONDS)
        channel.connect(f"\0{name}")
        client = Client(channel)
        assert client.receive().verb == "done"
        yield client
