"""What the relay pushes, and what happens when the server or the relay is in trouble."""

import base64
import json
import os
import signal
import ssl
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import background, fleet, pprof, process
from harness.background import wait_until
from harness.paths import JTALLY, ROOT

MIB = 1 << 20
SECRET = "opensesame"


def assert_all_arrived_once(server, path):
    recording = pprof.read(path)
    for column in "alloc_space", "alloc_objects", "samples":
        assert server.total(column) == recording.total(column) > 0, column


def test_pushes_add_up_through_an_outage(jvm, jtally, tmp_path):
    port, site = fleet.free_port(), fleet.Site(fleet.free_port())
    options = (
        f"push=http://127.0.0.1:{port}/base/,pushperiod=100ms,http={site.port},file=a.pb.gz,"
        "cpu=1ms,pushlabel=tenant,pushtenant=team,label=zone:a,label=host:x\\,y}&é,label=zone:b"
    )
    with fleet.shop(jvm, options, JTALLY_PUSH_SECRET=SECRET) as shop:
        wait_until(site.is_up)
        shop.do("order acme", "child")
        wait_until(lambda: site.metrics()["push_failures_total"] >= 2)
        with fleet.ingester(port) as server:
            for status in 503, 429, None:
                count = len(server.attempts)
                server.status = status
                wait_until(lambda count=count: len(server.attempts) > count)
                shop.do("late 10240")
            assert site.metrics()["push_queued"] > 1
            server.status = 200
            wait_until(lambda: server.total("alloc_space", tenant="acme"))
            seen = Path(f"/proc/{fleet.relay_of(shop.pid)}/cmdline").read_text()
            seen += jtally("status", shop.pid).stdout
            shop.do("early 1024000")
            stderr = shop.finish()
    assert_all_arrived_once(server, tmp_path / "a.pb.gz")
    assert "answered 429" in stderr and "not pushed" not in stderr
    assert SECRET not in seen + stderr + str(pprof.read(tmp_path / "a.pb.gz").strings)
    for push in server.taken:
        assert (push.path, push.query["format"]) == ("/base/ingest", "pprof")
        assert push.query["name"] == "Shop{host=x_y_&é,zone=b}"
        assert push.headers["Authorization"] == f"Bearer {SECRET}"
        assert push.headers["X-Scope-OrgID"] == "team"
        assert push.profile.columns[0] in ("alloc_objects", "samples")
        assert abs(push.profile.message.time_nanos / 1e9 - time.time()) < process.TIMEOUT_SECONDS
        assert not {"private", "card", "thread", "till-7"} & {*push.profile.strings}
    assert server.total("alloc_space", pool="till-*", tenant="acme") > 32 * MIB


def test_a_killed_relay_is_replaced_and_repeats_nothing(jvm, tmp_path):
    with fleet.ingester() as server:
        options = f"push=http://127.0.0.1:{server.server_port},pushperiod=100ms,file=a.pb.gz"
        with fleet.shop(jvm, options) as shop:
            relay = fleet.relay_of(shop.pid)
            shop.do("early 102400", "keep 20480")
            wait_until(lambda: server.total("alloc_space", frame="Resident.keep"))
            os.kill(relay, signal.SIGKILL)
            wait_until(lambda: fleet.has_ended(relay))
            shop.do("late 102400", "child")
            successor = fleet.relay_of(shop.pid, other_than=relay)
            wait_until(lambda: server.total("alloc_space", frame="Resident.late"))
            shop.do("order acme")
            os.killpg(shop.pid, signal.SIGINT)  # as a terminal's Ctrl-C
            shop.process.wait(process.TIMEOUT_SECONDS)
            [line] = shop.process.stderr.readlines()
            wait_until(lambda: fleet.has_ended(successor))
    assert "the relay was killed by signal 9" in line
    recording = pprof.read(tmp_path / "a.pb.gz")
    for frame in "Resident.early", "Resident.late", "Shop.order":
        assert server.total("alloc_space", frame=frame) == recording.total(
            "alloc_space", frame=frame
        )


def test_a_short_program_is_pushed_with_its_password(jvm, tmp_path):
    (tmp_path / "secret").write_text(f"{SECRET}\n")
    with fleet.ingester() as server:
        options = f"push=http://127.0.0.1:{server.server_port},pushuser=me,pushsecret=secret"
        with fleet.shop(jvm, f"{options},file=a.pb.gz,cpu=1ms") as shop:
            shop.do("late 1024000")
            assert shop.finish() == ""
        assert_all_arrived_once(server, tmp_path / "a.pb.gz")
        password = base64.b64encode(f"me:{SECRET}".encode()).decode()
        assert server.taken[0].headers["Authorization"] == f"Basic {password}"

        server.status = 307
        with fleet.shop(jvm, f"{options},alloc=4k") as shop:
            stderr = shop.finish()
        assert "redirects are not followed" in stderr and "profiles were not pushed" in stderr
        assert password not in stderr
        assert {push.path for push in server.attempts} == {"/ingest"}


def test_a_url_with_a_password_is_refused_unquoted(jvm, jtally):
    url = f"https://me:{SECRET}@127.0.0.1:1"
    for result in (
        jvm.run("Resident", agent=f"push={url}", status=1),
        jtally("push", os.getpid(), url, status=2),
    ):
        assert "pushsecret=FILE" in result.stderr
        assert SECRET not in result.stdout + result.stderr


def test_a_missing_relay_is_one_line(jvm):
    with fleet.shop(jvm, "push=http://127.0.0.1:1,relay=absent") as shop:
        [line] = shop.finish().splitlines()
    assert "cannot run absent" in line


def test_push_command_over_https(jvm, jtally, tmp_path):
    for name in "good", "other":
        command = (
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        )
        process.run(command.split(), tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "good.pem", tmp_path / "good.key")

    with fleet.ingester(tls=tls) as server, fleet.shop(jvm, "file=a.pb.gz") as shop:

        def push(host, *flags):
            url = f"https://{host}:{server.server_port}"
            command = [JTALLY, "push", shop.pid, url, *flags]
            with background.start(command, tmp_path, fleet.DIRECT) as pushing:
                assert "already recording" in pushing.stderr.readline()
                assert "pushing to" in pushing.stderr.readline()
                shop.do("late 20480")
                os.killpg(pushing.pid, signal.SIGINT)
                return background.finish(pushing)[1], pushing.returncode

        shop.do("early 20480")
        for host, *flags in [
            ("127.0.0.1",),
            ("127.0.0.1", "--pushca", "other.pem"),
            ("localhost", "--pushca", "good.pem"),
        ]:
            stderr, code = push(host, *flags)
            assert "certificate" in stderr and code == 1
        assert not server.attempts
        assert push("127.0.0.1", "--pushca", "good.pem", "--service", "web/shop") == ("", 0)
        assert server.taken[0].query["name"].startswith("web/shop{host=")
        assert server.total("alloc_space", frame="Resident.late") > 0
        assert server.total("alloc_space", frame="Resident.early") == 0
        assert json.loads(jtally("status", shop.pid, "--json").stdout)["recording"]


@pytest.mark.matrix_only
def test_a_stalled_server_fills_the_queue_and_holds_up_nothing(jvm, tmp_path):
    site = fleet.Site(fleet.free_port())
    with fleet.ingester() as server:
        server.status = None
        url = f"http://127.0.0.1:{server.server_port}"
        flags = ["--pushperiod=100ms", "--memory=4m", f"--http={site.port}"]
        with (
            fleet.shop(jvm, f"push={url},pushperiod=1s,alloc=1k,live=off") as shop,
            background.start(
                [JTALLY, "push", shop.pid, url, *flags], tmp_path, fleet.DIRECT
            ) as push,
        ):
            wait_until(site.is_up)

            def has_dropped():
                shop.do("branch 10000")
                metrics = site.metrics()
                assert metrics["push_queued_bytes"] <= MIB
                return metrics['push_dropped_total{reason="full"}']

            wait_until(has_dropped)
            relay = fleet.relay_of(shop.pid)
            assert "no longer waiting for the relay" in shop.finish()
            stderr = background.finish(push)[1]
            assert "their queue is full" in stderr and "were not pushed" in stderr
            assert push.returncode == 1
            wait_until(lambda: fleet.has_ended(relay))


@pytest.mark.matrix_only
def test_a_large_period_is_folded_to_pyroscopes_limits(jvm, tmp_path):
    with fleet.ingester() as server:
        options = f"push=http://127.0.0.1:{server.server_port},pushperiod=30m,file=a.pb.gz"
        with fleet.shop(jvm, f"{options},alloc=1k,cpu=1ms,memory=128m") as shop:
            relay = fleet.relay_of(shop.pid)
            shop.do("branch 100000", "late 1000")
            shop.finish()
        wait_until(lambda: fleet.has_ended(relay))
    assert_all_arrived_once(server, tmp_path / "a.pb.gz")
    for push in server.taken:
        assert len(push.encoded) <= 1.5 * MIB and len(push.profile.message.sample) <= 16000
    assert server.total("alloc_space", frame="[folded]") > 0
    stacks = [sample.names for push in server.taken for sample in push.profile.samples()]
    assert [names for names in stacks if {"Resident.late", "Shop.main"} <= {*names}]


@pytest.mark.matrix_only
def test_opentelemetry_receiver(jvm, tmp_path):
    process.run(
        ["go", "build", "-buildvcs=false", "-o", tmp_path / "otlp"], ROOT / "tests" / "otlp"
    )
    with ThreadPoolExecutor() as pool, background.start([tmp_path / "otlp"], tmp_path) as receiver:
        url = f"http://{receiver.stdout.readline().strip()}/v1development/profiles"
        lines = pool.submit(receiver.stdout.readlines)
        options = f"push={url},pushperiod=100ms,service=shop,label=zone:é,pushlabel=tenant"
        with fleet.shop(jvm, f"{options},file=a.pb.gz") as shop:
            shop.do("order acme", "keep 20480", "late 1024000")
            stderr = shop.finish()
        receiver.kill()
        assert (receiver.stderr.read(), stderr) == ("", "")
        profiles = [json.loads(line) for line in lines.result()]

    recording = pprof.read(tmp_path / "a.pb.gz")
    for column in "alloc_space", "alloc_objects", "samples":
        stacks = Counter()
        for profile in profiles:
            for sample in profile["samples"] if profile["type"] == column else ():
                stacks[(*sample["frames"], sample["labels"].get("tenant"))] += sample["value"]
        assert stacks == recording.sum_by(column, lambda s: (*s.names, s.labels.get("tenant")))
    assert {"inuse_space", "cpu"} <= {profile["type"] for profile in profiles}
    for profile in profiles:
        assert profile["unit"] == recording.units[profile["type"]]
        assert profile["resource"].items() >= {"service.name": "shop", "zone": "é"}.items()
        assert abs(profile["time"] / 1e9 - time.time()) < process.TIMEOUT_SECONDS
        assert profile["duration"] > 0
