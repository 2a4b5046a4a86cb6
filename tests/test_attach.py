"""record, start, dump, stop, status and list, on JVMs that these tests start."""

import contextlib
import gzip
import json
import os
import re
import signal
import socket
import subprocess
import zipfile
from pathlib import Path

import pytest

from harness import background, pprof, process, resident, sampling
from harness.paths import AGENT, BUILD, JTALLY

KIB = 1024


def serve(jvm, **options):
    return resident.start(jvm.command("Resident", **options), jvm.folder)


def status(jtally, pid):
    return json.loads(jtally("status", pid, "--json").stdout)


@contextlib.contextmanager
def recorder(folder, pid, *flags):
    """Enters once it is recording."""
    with background.start([JTALLY, "record", pid, "-d", "off", *flags], folder) as command:
        command.said = ""
        while "Ctrl-C" not in command.said:
            line = command.stderr.readline()
            assert line, command.said
            command.said += line
        yield command


def interrupt(command):
    command.send_signal(signal.SIGINT)
    _, stderr = background.finish(command)
    assert command.returncode == 0, stderr
    return stderr


def assert_estimate(profile, site, objects, interval_bytes):
    truth = objects * KIB
    sigma = sampling.relative_sigma(truth, KIB, interval_bytes)
    estimate = profile.total("alloc_space", frame=f"Resident.{site}")
    sampling.assert_within(0.03, {site: (estimate, truth, sigma)})


def test_a_thread_older_than_the_agent_is_estimated_well(jvm_per_jdk, jtally, tmp_path):
    with serve(jvm_per_jdk) as app:
        app.do("early 100000")
        assert status(jtally, app.pid)["jvm"]["state"] == "no agent"
        assert "is not recording" in jtally("dump", app.pid, status=1).stderr
        flags = ["--alloc", "32k", "-o", "%p.pb.gz", "-o", "a.txt"]
        with recorder(tmp_path, app.pid, *flags) as command:
            app.do("late 1500000")
            assert status(jtally, app.pid)["owned"]
            assert "Resident.late" in interrupt(command)
        assert status(jtally, app.pid)["jvm"]["state"] == "idle"
        assert not Path(f"/tmp/.attach_pid{app.pid}").exists()
        assert "jtally:" not in app.finish()
    profile = pprof.read(tmp_path / f"{app.pid}.pb.gz")
    assert_estimate(profile, "late", 1_500_000, 32 * KIB)
    assert profile.total("alloc_space", frame="Resident.early") == 0
    assert 0 <= profile.total("exact_alloc_space", thread="old") - 1_500_000 * KIB < 1024 * KIB
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"{app.pid}.pb.gz", "a.txt"]


def resources(pid):
    def count_lines(name, start):
        return len(re.findall(f"^{start}", Path(f"/proc/{pid}/{name}").read_text(), re.M))

    names = (task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/comm"))
    with contextlib.suppress(OSError):  # A thread was just ending.
        return {
            "threads": sum(name.startswith("jtally") for name in names),
            "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
            "timers": count_lines("timers", "ID:"),
        }


def resident_kib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_two_hundred_cycles_leave_nothing_behind(jvm_per_jdk, jtally):
    """The heap is touched beforehand and nothing is compiled, so that any growth is the agent's."""
    flags = ["-Xint", "-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"]
    command = jvm_per_jdk.command("Resident", flags=flags)
    with resident.start(command, jvm_per_jdk.folder, MALLOC_ARENA_MAX="1") as app:

        def cycle(count):
            for _ in range(count):
                jtally("start", app.pid, "--alloc", "16k", "--cpu", "1ms", "--account", "key")
                app.do("late 500")
                jtally("stop", app.pid, "-o", "cycle.pb.gz")
            return status(jtally, app.pid)["heap_bytes"], resident_kib(app.pid)

        descriptors = resources(app.pid)["descriptors"]
        heap_bytes, memory_kib = cycle(20)
        later_heap_bytes, later_memory_kib = cycle(200)
        assert later_heap_bytes - heap_bytes < 200 * 16, "less than one block for each cycle"
        assert later_memory_kib - memory_kib < 200 * 4, "less than one page for each cycle"
        # The two descriptors are HotSpot's listener and ours.
        expected = {"threads": 1, "descriptors": descriptors + 2, "timers": 0}
        background.wait_until(lambda: resources(app.pid) == expected)
        app.finish()
    assert pprof.read(jvm_per_jdk.folder / "cycle.pb.gz").total("alloc_space", thread="old") > 0


def test_attach_while_threads_come_and_go(jvm_per_jdk, jtally, tmp_path):
    for _ in range(3):
        with serve(jvm_per_jdk) as app:
            app.do(*["churn"] * 8)
            for _ in range(2):
                with recorder(tmp_path, app.pid, "--alloc", "4k", "-o", "a.pb.gz") as command:
                    app.do("late 20000")
                    interrupt(command)
                assert pprof.read(tmp_path / "a.pb.gz").total("alloc_space", thread="old") > 0
            app.finish()


def test_jcmd_loads_the_agent(jvm_per_jdk, jtally, tmp_path):
    with serve(jvm_per_jdk) as app:

        def load(options):
            jcmd = [jvm_per_jdk.jdk.tool("jcmd"), app.pid, "JVMTI.agent_load", AGENT, options]
            return process.run(jcmd, tmp_path).stdout

        assert "return code: 1" in load('"aloc=64k"')
        assert "return code: 0" in load('"alloc=64k,file=a.pb.gz"')
        assert status(jtally, app.pid)["files"] == [str(tmp_path / "a.pb.gz")]
        app.do("late 10000")
        assert "did you mean 'alloc'?" in app.finish()
    assert pprof.read(tmp_path / "a.pb.gz").total("alloc_space", frame="Resident.late") > 0


def test_a_running_recording_is_read_and_left_alone(jvm, jtally, tmp_path):
    with serve(jvm, agent="alloc=32k,file=own.pb.gz") as app:
        app.do("early 1500000")
        assert "already recording" in jtally("start", app.pid, status=1).stderr
        flags = ["--alloc", "auto", "--cpu", "10ms", "-o", "part.pb.gz"]
        with recorder(tmp_path, app.pid, *flags) as command:
            app.do("rename new", "late 1500000")
            interrupt(command)
        assert "--alloc auto does not apply: the running recording has 32k" in command.said
        assert "--cpu" not in command.said
        assert app.finish() == "", "the socket was there from launch"
    whole, part = (pprof.read(tmp_path / f"{name}.pb.gz") for name in ("own", "part"))
    assert_estimate(whole, "early", 1_500_000, 32 * KIB)
    late = whole.total("alloc_space", frame="Resident.late")
    assert part.total("alloc_space", frame="Resident.late") == late > 0
    assert part.total("alloc_space", frame="Resident.early") == 0
    assert 0 <= part.total("exact_alloc_space", thread="new") - 1_499_000 * KIB < 2048 * KIB
    assert 0 < part.count("alloc_events") < 0.6 * whole.count("alloc_events")
    assert part.message.time_nanos > whole.message.time_nanos
    ends = [each.message.time_nanos + each.message.duration_nanos for each in (part, whole)]
    assert ends == sorted(ends)


def test_folding_between_snapshots_changes_no_total(jvm, jtally, tmp_path):
    def dump():
        jtally("dump", app.pid, "-o", "dump.pb.gz")
        return pprof.read(tmp_path / "dump.pb.gz")

    def work_of(profile):
        return [profile.total(column, thread="old") for column in ("alloc_space", "alloc_samples")]

    with serve(jvm, agent="alloc=4k,memory=4m,threads=old,file=own.pb.gz") as app:
        app.do("branch 30000")
        before = dump()
        with recorder(tmp_path, app.pid, "-o", "part.pb.gz") as command:
            app.do("branch 60000", "late 50000")
            interrupt(command)
        after = dump()
    part = pprof.read(tmp_path / "part.pb.gz")
    folds_outside = after.count("folds") - before.count("folds") - part.count("folds")
    assert part.count("folds") > 0
    assert folds_outside in (0, 1), "marking where the period starts may take one"
    assert min(min(sample.value) for sample in part.message.sample) == 0
    assert work_of(part) == [b - a for a, b in zip(work_of(before), work_of(after), strict=True)]
    assert part.by_site("alloc_space")["Resident.late"] > 0.9 * 50000 * KIB


def test_the_live_heap_of_a_recording_that_the_java_api_started(jvm, jtally, tmp_path):
    def live_bytes():
        jtally("dump", app.pid, "--gc", "-o", "dump.pb.gz")
        return pprof.read(tmp_path / "dump.pb.gz").total("inuse_space", frame="Resident.keep")

    with serve(jvm, jars=[BUILD / "jtally.jar"]) as app:
        (tmp_path / "gone").mkdir()
        app.do("api alloc=16k,file=gone/own.pb.gz", "keep 100000")
        sigma = sampling.relative_sigma(100_000 * KIB, KIB, 16 * KIB)
        sampling.assert_within(0.1, {"live": (live_bytes(), 100_000 * KIB, sigma)})
        shown = jtally("top", app.pid, "--sort", "live", "-d", "0.05").stdout
        assert re.search(r"\*LIVE.*\n +- +[\d.]+ MiB .* old$", shown, re.M), shown
        app.do("drop")
        assert live_bytes() < 1024 * KIB, "only the list's own array is left"

        (tmp_path / "gone").rmdir()
        (tmp_path / "gone").touch()  # so that the agent cannot make the folder again
        rescued = Path(re.search(r"wrote (.*)", jtally("stop", app.pid, status=1).stderr)[1])
        assert pprof.read(rescued).total("alloc_space", frame="Resident.keep") > 0
        rescued.unlink()


def test_who_ends_a_recording(jvm, jtally, tmp_path):
    with serve(jvm) as app:
        with recorder(tmp_path, app.pid) as command:
            command.kill()
        background.wait_until(lambda: not status(jtally, app.pid)["recording"])

        with recorder(tmp_path, app.pid, "-o", "stopped.pb.gz") as command:
            app.do("late 20000")
            jtally("stop", app.pid, "-o", "stopper.pb.gz")
            assert "ended early" in background.finish(command)[1]

        timed = json.loads(jtally("record", app.pid, "-d", "50ms", "--json").stdout)
        assert timed["format"] == 1

        with recorder(tmp_path, app.pid, "-o", "exited.pb.gz") as command:
            app.do("late 20000")
            app.finish()
            assert "ended early" in background.finish(command)[1]
    assert len(list(tmp_path.iterdir())) == 3
    for name in ("stopped", "stopper", "exited"):
        assert pprof.read(tmp_path / f"{name}.pb.gz").total("alloc_space", thread="old") > 0


def test_start_dump_and_stop_by_name(jvm, jtally, tmp_path):
    *java, _, class_path, _ = jvm.command("Resident")
    name = f"my app {os.getpid()}.jar"
    folders = " ".join(Path(folder).as_uri() + "/" for folder in class_path.split(os.pathsep)[:1])
    with zipfile.ZipFile(tmp_path / name, "w") as jar:
        manifest = f"Main-Class: Resident\nClass-Path: {folders}\n"
        jar.writestr("META-INF/MANIFEST.MF", manifest)
    (tmp_path / "elsewhere").mkdir()
    command = [*java, "-jar", tmp_path / name, "a secret"]
    with resident.start(command, tmp_path / "elsewhere") as app:
        assert "cannot" in jtally("start", name, "-o", "absent/a.pb.gz", status=1).stderr
        jtally("start", name, "--alloc", "64k", "-o", "own.pb.gz")
        assert re.search(rf"^ *{app.pid} .* recording +{name}$", jtally("list").stdout, re.M)
        listed = json.loads(jtally("list", "--json").stdout)["jvms"]
        assert [each["main"] for each in listed if each["pid"] == app.pid] == [name]
        assert "alloc=64k" in jtally("status", name).stdout
        app.do("late 20000")
        piped = subprocess.check_output([JTALLY, "dump", name, "-o", "-"], cwd=tmp_path)
        assert pprof.Profile(gzip.decompress(piped)).total("alloc_space", thread="old") > 0
        jtally("stop", name, "-o", "absent/a.pb.gz", status=1)
        assert status(jtally, name)["recording"], "a bad path must not cost the recording"
        with resident.start(command, tmp_path) as twin:
            assert f"{twin.pid}" in jtally("stop", name, status=1).stderr
        assert "own.pb.gz" in jtally("stop", app.pid).stderr
        app.finish()
    assert [path.name for path in tmp_path.rglob("*.pb.gz")] == ["own.pb.gz"]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["-XX:+DisableAttachMechanism"], "DisableAttachMechanism"),
        (["-XX:-UsePerfData", "@flags"], "DisableAttachMechanism"),
        (["-XX:-EnableDynamicAgentLoading"], "-XX:+EnableDynamicAgentLoading"),
    ],
)
def test_a_jvm_that_forbids_attach_is_left_alone(jvm, jtally, tmp_path, flags, reason):
    (tmp_path / "flags").write_text("-XX:+DisableAttachMechanism")
    with serve(jvm, flags=flags) as app:
        assert reason in jtally("start", app.pid, status=1).stderr
        app.finish()


def test_sigquit_is_never_sent_where_it_would_kill(jvm, jtally, tmp_path):
    with background.start(["cat"], tmp_path, stdin=subprocess.PIPE) as cat:
        assert "(cat) is not a HotSpot JVM" in jtally("record", cat.pid, status=1).stderr
        background.finish(cat)
        assert cat.returncode == 0
    with serve(jvm, flags=["-Xrs"]) as app:
        listener = Path(f"/tmp/.java_pid{app.pid}")
        background.wait_until(listener.exists)
        hidden = listener.rename(f"{listener}.hidden")
        assert "-Xrs" in jtally("start", app.pid, status=1).stderr
        hidden.rename(listener)
        os.kill(app.pid, signal.SIGSTOP)
        background.wait_until(lambda: "stopped" in Path(f"/proc/{app.pid}/status").read_text())
        assert "kill -CONT" in jtally("start", app.pid, status=1).stderr
        os.kill(app.pid, signal.SIGCONT)
        jtally("start", app.pid)
        app.finish()


def test_a_disabled_agent_stays_off(jvm, jtally):
    with resident.start(jvm.command("Resident"), jvm.folder, JTALLY_DISABLE="1") as app:
        assert "JTALLY_DISABLE" in jtally("start", app.pid, status=1).stderr


def test_bad_clients_hold_nothing_up(jvm, jtally, tmp_path):
    def connect():
        client = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        client.settimeout(process.TIMEOUT_SECONDS)
        client.connect("\0" + name)
        assert client.recv(1000) == b"jtally-1\0done\0"
        return client

    with serve(jvm, agent="file=own.pb.gz") as app, contextlib.ExitStack() as stack:
        sockets = Path(f"/proc/{app.pid}/net/unix").read_text()
        name = re.search(rf"@(jtally-{app.pid}-\w+)", sockets)[1]
        impostor = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        impostor.bind(f"\0jtally-{app.pid}-0")
        impostor.listen(0)
        for request, reason in [(b"junk", b"malformed"), (bytes(100_000), b"over 64 KiB")]:
            client = connect()
            client.send(request)
            assert reason in client.recv(1000)
        deaf = connect()
        with pytest.raises(ConnectionError):
            for _ in range(100_000):
                deaf.send(b"jtally-1\0snapshot\0")
        connect().send(b"jtally-1\0snapshot\0")
        for _ in range(40):
            connect()
        assert status(jtally, app.pid)["recording"]
        assert app.finish() == ""
    assert pprof.read(tmp_path / "own.pb.gz").facts["end"] == "exit"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("record", "name a JVM"),
        ("record no.such.Main -d soon", "--duration takes a time"),
        ("record no.such.Main --aloc 1k", "did you mean '--alloc'"),
        ("record no.such.Main -o a.png", "cannot tell the format"),
        ("dump no.such.Main --alloc 1k", "has no option"),
        ("dump no.such.Main -o - --json", "standard output"),
        ("top no.such.Main --sort size", "alloc|live|cpu"),
    ],
)
def test_bad_usage(jtally, arguments, reason):
    assert reason in jtally(*arguments.split(), status=2).stderr
