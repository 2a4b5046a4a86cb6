"""What surrounds a relay: a client for its pages, and a server that takes its pushes."""

import contextlib
import gzip
import http.client
import http.server
import re
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harness import api, pprof, resident
from harness.background import wait_until
from harness.jvm import Jvm
from harness.process import TIMEOUT_SECONDS

# A developer's proxy must not come between a relay and a test.
DIRECT = {"no_proxy": "*", "NO_PROXY": "*"}


def shop(jvm: Jvm, agent: str | None, **env: str) -> Any:
    """Runs tests/api/Shop.java for the length of a block."""
    return resident.start(api.command(jvm, "Shop", agent=agent), jvm.folder, **DIRECT, **env)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def children(pid: int) -> list[int]:
    found: list[int] = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (task / "children").read_text().split())
    return found


def relay_of(pid: int, other_than: int = 0) -> int:
    wait_until(lambda: set(children(pid)) - {other_than})
    [relay] = children(pid)
    return relay


def has_ended(pid: int) -> bool:
    """An orphan stays a zombie where the first process reaps none."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@dataclass
class Site:
    port: int

    def request(
        self, path: str, headers: Mapping[str, str] | None = None, method: str = "GET"
    ) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        with contextlib.closing(connection):
            connection.request(method, path, headers=dict(headers or {}))
            response = connection.getresponse()
            return response.status, response.read()

    def is_up(self) -> bool:
        try:
            return bool(self.request("/nothing"))
        except ConnectionError:
            return False

    def get(self, path: str) -> bytes:
        status, body = self.request(path)
        assert status == 200, body
        return body

    def profile(self, path: str) -> pprof.Profile:
        return pprof.Profile(gzip.decompress(self.get(path)))

    def metrics(self) -> dict[str, float]:
        """By each series' name and labels, as they are written, without "jtally_"."""
        lines = self.get("/metrics").decode().splitlines()
        pairs = [line.removeprefix("jtally_").rsplit(" ", 1) for line in lines if line[0] != "#"]
        assert len(dict(pairs)) == len(pairs), "a series is there twice"
        return {series: float(value) for series, value in pairs}


@dataclass
class Push:
    path: str
    query: dict[str, str]
    headers: Message
    encoded: bytes
    profile: pprof.Profile


class Ingester(http.server.ThreadingHTTPServer):
    """Takes pprof files as Pyroscope's /ingest does. Set `status` to refuse, or None to stall."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _IngestHandler)
        self.status: int | None = 200
        self.attempts: list[Push] = []
        self.taken: list[Push] = []
        self.is_closing = False

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A relay that is killed breaks off its request."""

    def total(self, column: str, **filters: Any) -> int:
        profiles = [push.profile for push in self.taken if column in push.profile.columns]
        return sum(profile.total(column, **filters) for profile in profiles)


class _IngestHandler(http.server.BaseHTTPRequestHandler):
    server: Ingester

    def do_POST(self) -> None:
        server, url = self.server, urlsplit(self.path)
        encoded = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        push = Push(
            url.path, dict(parse_qsl(url.query)), self.headers, encoded, pprof.Profile(encoded)
        )
        assert re.fullmatch(r"[\w./-]+\{([\w.]+=[^,}]+,?)*\}", push.query["name"])
        status = server.status
        server.attempts.append(push)
        if status is None:
            wait_until(lambda: server.status or server.is_closing)
            return
        if status == 200:
            server.taken.append(push)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(str(self.headers).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


@contextlib.contextmanager
def ingester(port: int = 0, tls: ssl.SSLContext | None = None) -> Iterator[Ingester]:
    with Ingester(port) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.is_closing = True
            server.shutdown()
