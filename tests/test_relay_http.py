"""What the relay serves, and to whom."""

import base64
import contextlib
import json
import os
import select
import signal
import socket
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import background, fleet, pprof
from harness.background import TIMEOUT_SECONDS, wait_until
from harness.paths import JTALLY, fetch

MIB = 1 << 20
TILL_BYTES = 'allocated_bytes_total{pool="till-*",activity="java"}'


@pytest.fixture
def site():
    return fleet.Site(fleet.free_port())


def by_address(profile):
    """Allocation for each stack, told apart as Grafana Alloy does."""
    addresses = {location.id: location.address for location in profile.message.location}
    sums = {}
    for raw, sample in zip(profile.message.sample, profile.samples(), strict=True):
        key = (*map(addresses.get, raw.location_id), *sorted(sample.labels.items()))
        assert key not in sums
        sums[key] = sample.values["alloc_space"]
    return sums


def assert_none_shrank(before, after):
    assert not [key for key, value in before.items() if after.get(key, 0) < value]


def open_files(pid):
    names = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It was just being closed.
            names.append(descriptor.readlink().name)
    return names


def test_profiles_report_and_metrics(jvm, site, go_pprof, tmp_path, monkeypatch):
    monkeypatch.setenv("PPROF_TMPDIR", str(tmp_path / "pprof"))
    options = f"http={site.port},alloc=64k,cpu=1ms,httpgc=on,account=tenant,pushlabel=tenant"
    with fleet.shop(jvm, options) as shop:
        wait_until(site.is_up)
        shop.do('order a"b\\c|é', "keep 32768")
        heap = site.profile("/debug/pprof/heap?gc=1")
        assert heap.columns == ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]
        assert heap.default_column == "inuse_space"
        # 512 samples are expected, so a quarter is over five standard deviations.
        assert heap.total("inuse_space", frame="Resident.keep") == pytest.approx(32 * MIB, rel=0.25)
        assert {key for sample in heap.samples() for key in sample.labels} <= {
            "pool",
            "activity",
            "tenant",
        }
        before = site.metrics()
        account = 'account_%s_total{key="tenant",value="a\\"b\\\\c\\né"}'
        assert before[account % "scopes"] == 1
        assert 64 * MIB <= before[account % "allocated_bytes"] < 65 * MIB

        shop.do("late 102400", "drop")
        allocs = site.profile("/debug/pprof/allocs?gc=1")
        assert allocs.default_column == "alloc_space"
        assert allocs.total("inuse_space", frame="Resident.keep", leaf="byte[]") == 0
        assert_none_shrank(by_address(heap), by_address(allocs))
        whole = site.profile("/recording.pb.gz")
        for frame in "Resident.late", "Resident.keep":
            assert allocs.total("alloc_space", frame=frame) == whole.total(
                "alloc_space", frame=frame
            )
        after = site.metrics()
        assert 100 * MIB <= after[TILL_BYTES] - before[TILL_BYTES] < 101 * MIB
        assert_none_shrank({name: before[name] for name in before if "_total" in name}, after)
        assert after["agent_memory_bytes"] > 0 and after["lost_samples_total"] == 0
        assert site.get("/").startswith(b"<!DOCTYPE html>")

        shop.do("rename clerk-1")
        url = f"http://127.0.0.1:{site.port}/debug/pprof"
        with ThreadPoolExecutor() as pool:
            paths = ["profile?seconds=2", "profile?seconds=1", "allocs?seconds=1"]
            waits = [pool.submit(site.profile, f"/debug/pprof/{path}") for path in paths]
            by_go = pool.submit(go_pprof, "-top", "-seconds=1", f"{url}/profile")
            while not all(wait.done() for wait in waits):
                shop.do("late 102400")
        longer, shorter, recent = (wait.result() for wait in waits)
        assert "Type: cpu" in by_go.result()
        assert "Resident.keep" in go_pprof("-top", "-nodefraction=0", f"{url}/allocs")
        assert longer.message.duration_nanos >= 2e9 and shorter.message.duration_nanos >= 1e9
        for cpu in longer, shorter:
            assert cpu.columns == ["samples", "cpu"]
            assert cpu.total("cpu", pool="clerk-*") > 0 == cpu.total("cpu", frame="Shop.order")
        assert recent.total("alloc_space", pool="clerk-*") > 0
        assert recent.total("alloc_space", frame="Shop.order") == 0
        relay = fleet.relay_of(shop.pid)
        assert shop.finish() == ""
    assert fleet.has_ended(relay)
    assert not list(tmp_path.glob("*.pb.gz"))


def test_refusals_and_limits(jvm, site):
    with fleet.shop(jvm, f"http={site.port},cpu=off") as shop:
        wait_until(site.is_up)
        for path, headers, status, words in [
            ("/metrics", {"Host": "rebound.example"}, 403, "Host"),
            ("/metrics", {"Host": "localhost.example:80"}, 403, "Host"),
            ("/metrics", {"Host": "[::1]:1"}, 200, "jtally_"),
            ("/metrics", {"Sec-Fetch-Site": "cross-site"}, 403, "another site"),
            ("/metrics", {"Padding": "x" * 33000}, 431, ""),
            ("/debug/pprof/heap?gc=1", {}, 403, "httpgc=on"),
            ("/debug/pprof/heap?seconds=3601", {}, 400, "1 to 3600"),
            ("/debug/pprof/heap?seconds=-1", {}, 400, "1 to 3600"),
            ("/debug/pprof/profile", {}, 404, "does not sample CPU"),
            ("/debug/pprof/", {}, 404, "/debug/pprof/heap"),
        ]:
            answer = site.request(path, headers)
            assert answer[0] == status and words.encode() in answer[1], (path, answer)
        assert site.request("/", {"Content-Length": "1000000000"}, "POST")[0] == 405

        with contextlib.ExitStack() as stack:
            address = ("127.0.0.1", site.port)
            clients = [stack.enter_context(socket.create_connection(address)) for _ in range(9)]
            for client in clients:
                client.sendall(
                    b"GET /debug/pprof/heap?seconds=3600 HTTP/1.0\r\nHost: localhost\r\n\r\n"
                )
            [refused] = select.select(clients, [], [], TIMEOUT_SECONDS)[0]
            assert b" 429 " in refused.recv(100)
            assert site.request("/debug/pprof/profile")[0] == 429
            assert site.metrics()
        wait_until(lambda: site.request("/debug/pprof/profile")[0] == 404)

        relay = fleet.relay_of(shop.pid)
        assert not [name for name in open_files(relay) if name.endswith(("modules", ".jar"))]
        sockets = [line.split()[9] for line in Path("/proc/net/tcp").read_text().splitlines()]
        assert not {f"socket:[{inode}]" for inode in sockets} & {*open_files(shop.pid)}

        os.kill(shop.pid, signal.SIGKILL)
        wait_until(lambda: fleet.has_ended(relay))


def test_a_taken_port_and_a_token(jvm, site, tmp_path):
    def status(authorization):
        return site.request("/metrics", {"Host": "pod.example", "Authorization": authorization})[0]

    token = tmp_path / "token"
    token.write_bytes(b"\xef\xbb\xbfsesame\r\n")
    with (
        socket.create_server(("127.0.0.1", site.port)) as squatter,
        fleet.shop(jvm, f"http={site.port},httptoken=token,file=a.pb.gz") as shop,
    ):
        line = shop.process.stderr.readline()
        assert f"not serving http={site.port}" in line and "already in use" in line
        squatter.close()
        wait_until(site.is_up)
        assert site.request("/metrics")[0] == 401
        assert [status(f"Bearer {guess}") for guess in ("sesame", "sesam", "sesame2")] == [
            200,
            401,
            401,
        ]
        assert status("Basic " + base64.b64encode(b"anyone:sesame").decode()) == 200
        token.write_text("rotated")
        assert (status("Bearer sesame"), status("Bearer rotated")) == (401, 200)
        token.unlink()
        assert status("Bearer ") == 503
        assert shop.finish() == ""
    assert line.removeprefix("jtally: ").strip() in pprof.read(tmp_path / "a.pb.gz").notes


def test_serve_command(jvm, site, jtally, tmp_path):
    with fleet.shop(jvm, None) as shop:
        refusal = jtally("serve", shop.pid, "--http", f"0.0.0.0:{site.port}", status=1)
        assert "needs a token" in refusal.stderr
        with background.start([JTALLY, "serve", shop.pid, "--http", site.port], tmp_path) as serve:
            assert f"serving http://127.0.0.1:{site.port}/" in serve.stderr.readline()
            shop.do("late 102400")
            assert site.metrics()[TILL_BYTES] >= 100 * MIB
            os.killpg(serve.pid, signal.SIGINT)
            assert (background.finish(serve), serve.returncode) == (("", ""), 0)
        assert not site.is_up()
        assert not json.loads(jtally("status", shop.pid, "--json").stdout)["recording"]


@pytest.mark.matrix_only
def test_endless_stacks_stay_bounded(jvm, site, tmp_path):
    with (
        fleet.shop(jvm, "alloc=1k,cpu=off,live=off,memory=16m") as shop,
        background.start([JTALLY, "serve", shop.pid, "--http", site.port, "--memory=4m"], tmp_path),
    ):
        wait_until(site.is_up)
        before = {}
        for name in "abcdef":
            shop.do(f"rename {name}", "branch 8000")
            allocs = site.profile("/debug/pprof/allocs")
            assert_none_shrank(before, after := by_address(allocs))
            before = after
        shop.do("early 20000")
        allocs, metrics = site.profile("/debug/pprof/allocs"), site.metrics()
        assert metrics["relay_folded_bytes_total"] > 0
        assert metrics["relay_memory_bytes"] < 3 * 4 * MIB
        late_site = [s for s in allocs.samples() if {"Resident.early", "Shop.main"} <= {*s.names}]
        assert sum(s.values["alloc_space"] for s in late_site) == pytest.approx(
            20000 * 1024, rel=0.05
        )
        exact = sum(metrics[name] for name in metrics if name.startswith("allocated_bytes_total"))
        assert allocs.total("alloc_space") == pytest.approx(exact, rel=0.05)


@pytest.mark.matrix_only
def test_endless_thread_names_stay_bounded(jvm, site):
    with fleet.shop(jvm, f"http={site.port},loop=1s") as shop:
        wait_until(site.is_up)
        shop.do("hire 1000")
        site.metrics()
        shop.do("rename latecomer", "late 102400")
        pools = {
            name: n for name, n in site.metrics().items() if name.startswith("allocated_bytes")
        }
        assert len(pools) <= 510 and any("[other]" in name for name in pools)
        assert pools['allocated_bytes_total{pool="latecomer",activity="java"}'] >= 100 * MIB
        assert sum(pools.values()) >= 100 * MIB + 1000 * 16 * 1024


@pytest.mark.matrix_only
def test_prometheus_scrapes(jvm, site, tmp_path):
    prometheus = fleet.Site(fleet.free_port())
    job = {
        "job_name": "shop",
        "scrape_interval": "500ms",
        "authorization": {"credentials": "sesame"},
        "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    command = [fetch("prometheus"), f"--web.listen-address=127.0.0.1:{prometheus.port}"]

    def query(expression):
        status, body = prometheus.request("/api/v1/query?query=" + urllib.parse.quote(expression))
        return json.loads(body)["data"]["result"] if status == 200 else []

    with (
        background.start(command, tmp_path, fleet.DIRECT),
        fleet.shop(jvm, f"http={site.port},account=tenant", JTALLY_HTTP_TOKEN="sesame") as shop,
    ):
        shop.do('order a"b\\c|é')
        wait_until(lambda: prometheus.is_up() and query("jtally_account_scopes_total"))
        [account] = query("jtally_account_allocated_bytes_total")
        assert account["metric"]["value"] == 'a"b\\c\né'
        assert 64 * MIB <= float(account["value"][1]) < 65 * MIB
        assert query('jtally_cpu_seconds_total{pool="till-*",activity="java"} > 0')
        assert query("up == 1")
