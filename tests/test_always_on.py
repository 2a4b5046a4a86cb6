"""Periods, pruning, failures and the memory cap. `make soak` has the long forms."""

import contextlib
import json
import os
import random
import shutil
import socket
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest

from harness import background, control, endless, pprof, process, resident
from harness.api import JAR, KIB, MIB
from harness.endless import OTHER_ENDINGS, OTHER_FILES, total

FLOWS = ["alloc_space", "alloc_samples", "exact_alloc_space", "cpu", "samples", "exact_cpu"]


def serve(jvm, agent, prefix=()):
    return resident.start([*prefix, *jvm.command("Resident", agent=agent)], jvm.folder)


def status(jtally, app):
    return json.loads(jtally("status", app.pid, "--json").stdout)


def await_new_period(jtally, app):
    files = status(jtally, app)["files"]
    background.wait_until(lambda: status(jtally, app)["files"][0] != files[0])


def names(folder):
    return {path.name for path in folder.iterdir()}


def assert_no_negative(profile):
    assert all(min(sample.value) >= 0 for sample in profile.message.sample)


def test_readers_get_everything_once_through_folds_loops_and_restarts(jvm, jtally, tmp_path):
    def read(client, name):
        periods[name].append(client.ask("snapshot", wants_period=name).profile)

    periods = {"": [], "relay": []}
    agent = "alloc=4k,memory=6m,loop=1s,file=app.pb.gz"
    with serve(jvm, agent) as app, control.connect(app.pid) as steady:
        read(steady, "")
        for step in range(4):
            with control.connect(app.pid) as brief:
                read(brief, "relay")
                app.do("branch 20000", f"rename name-{step}", "keep 1000")
                brief.channel.shutdown(socket.SHUT_RD)
                brief.send("snapshot", wants_period="relay")  # The reply cannot be sent.
            read(steady, "")
        await_new_period(jtally, app)
        app.do("late 20000")
        assert app.finish() == ""
        ended = steady.receive()
    assert (ended.verb, ended.profile.facts["end"]) == ("ended", "exit")
    steady_periods = endless.in_order([*periods[""], ended.profile])
    files = endless.read_periods(tmp_path.glob("app.*.pb.gz"))
    for profile in [*steady_periods, *endless.in_order(periods["relay"]), *files]:
        assert_no_negative(profile)

    # A new reader starts with the period of the loop that is under way.
    since = [
        file for file in files if file.message.time_nanos >= steady_periods[0].message.time_nanos
    ]
    for column in FLOWS:
        assert total(steady_periods, column) == total(since, column) > 0, column
    assert sum(each.count("folds") for each in steady_periods) > 3
    events = [sum(each.count("alloc_events") for each in some) for some in (steady_periods, since)]
    assert events[0] == events[1] > 0
    assert total(periods["relay"][1:], "exact_alloc_space") == pytest.approx(63_000 * KIB, rel=0.02)
    assert ended.profile.total("alloc_space", frame="Resident.late") == pytest.approx(
        20_000 * KIB, rel=0.1
    )


def test_readers_are_bounded_and_one_that_left_gives_way(jvm):
    with serve(jvm, "file=app.pb.gz") as app, contextlib.ExitStack() as stack:
        *clients, last = [stack.enter_context(control.connect(app.pid)) for _ in range(9)]
        assert "at most 63 bytes" in last.ask("snapshot", wants_period="x" * 64).fields["reason"]
        for number, client in enumerate(clients):
            assert client.ask("snapshot", wants_period=f"reader-{number}").verb == "done"
        assert "8 readers already" in last.ask("snapshot", wants_period="").fields["reason"]
        clients[0].channel.close()
        assert last.ask("snapshot", wants_period="").verb == "done"


def test_each_period_is_a_recording_and_they_merge_to_the_run(jvm_per_jdk, jtally, tmp_path):
    options = "alloc=4k,loop=1s,flush=200ms,account=request:2000,file=app-%t.pb.gz,file=app.txt"
    flags = ["--enable-native-access=ALL-UNNAMED"] if jvm_per_jdk.jdk.version >= 24 else []
    arguments = [2000, 2.5, "threads", "labels"]
    jvm_per_jdk.run("Endless", *arguments, agent=options, jars=[JAR], flags=[*flags, "-Xmn16m"])
    paths = sorted(tmp_path.glob("app-*.pb.gz"))
    periods = endless.read_periods(paths)
    assert len(periods) == len(list(tmp_path.glob("app.*.txt"))) >= 3
    assert [period.facts["end"] for period in periods] == ["loop"] * (len(paths) - 1) + ["exit"]
    start = datetime.fromtimestamp(periods[0].message.time_nanos // 10**9, timezone.utc)
    assert paths[0].name == f"app-{start:%Y%m%d-%H%M%S}.pb.gz"
    for period in periods:
        exact = period.total("exact_alloc_space")
        sigma = KIB * period.total("alloc_space_variance") ** 0.5
        assert abs(period.total("alloc_space") - exact) < 6 * sigma + MIB
        assert_no_negative(period)

    jtally("report", *paths, "-o", "merged.pb.gz")
    merged = pprof.read(tmp_path / "merged.pb.gz")
    assert not merged.notes
    for column in FLOWS:
        assert merged.total(column) == total(periods, column), column
    truth = int(jvm_per_jdk.truth()["allocated"])
    assert merged.total("exact_alloc_space") == pytest.approx(truth, rel=0.02)
    assert merged.total("exact_cpu") == pytest.approx(merged.count("process_cpu_nanos"), rel=0.01)
    assert list(merged.by_label("account_scopes", "request").values()) == [1] * 2000

    # The program keeps the last 64 MiB of these arrays, of which the last period made fewer.
    made, kept = (
        periods[-1].total(column, frame="Endless.allocate")
        for column in ("alloc_space", "inuse_space")
    )
    assert kept > max(made, 60 * MIB)
    assert (
        int(periods[-1].facts["live.timeline.millis"].split()[0])
        < periods[0].message.duration_nanos / 1e6
    )


def test_pruning_takes_its_own_files_and_no_others(jvm, jtally, tmp_path):
    def run(limits):
        before = names(out)
        jvm.run("Steps", agent=f"cpu=off,{files},{limits}")
        return names(out) - before

    out = tmp_path / "out"
    out.mkdir()
    endings = ["pb.gz", *OTHER_ENDINGS]
    files = ",".join(["file=out/a[1].txt", *(f"file=out/%h-%p.{ending}" for ending in endings)])
    first = run("file=out/other-1.txt") - {"other-1.txt", "a[1].txt"}
    [recording] = out.glob("*.pb.gz")
    for ending in endings:
        (out / f"foreign-1.{ending}").write_text("precious")
    shutil.copy2(recording, out / "copy-1.pb.gz")
    (out / "link-1.pb.gz").symlink_to(recording)
    (out / ".jtally-0123456789abcdef").write_text("no draft")
    with next(out.glob("*[0-9][0-9].json")).open("a") as edited:
        edited.write("\n")
    first.remove(Path(edited.name).name)
    others = names(out) - first

    with serve(jvm, "cpu=off,flush=50ms,file=out/%h-%p.pb.gz") as app:
        held = Path(status(jtally, app)["files"][0])
        background.wait_until(held.exists)
        latest = run("maxfiles=1")
        assert {name for name in names(out) if not name.startswith(".jtally")} - latest == (
            others - {".jtally-0123456789abcdef"} | {held.name}
        )
        assert len({name for name in latest if not name.startswith(".jtally")}) == len(endings)
        app.finish()

    os.utime(held, (time.time() - 7200,) * 2)
    aged = names(out)
    run("maxage=1h")
    assert aged - names(out) == {held.name}
    latest = run("maxsize=1k")
    assert not list(out.glob("a[[]1].*.txt")), "those that were set aside are of the pattern"
    assert {name for name in names(out) - others if name.endswith(".html")} <= latest
    assert others <= names(out)


def on_disk(options, script):
    """Runs the script with a file system of its own at ./disk, and the command as its "$@"."""
    rights = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    script = f"mkdir disk && mount {options} disk disk && {script}"
    return ["unshare", "--mount", *rights, "sh", "-c", script, "-"]


def test_pruning_without_extended_attributes(jvm, tmp_path):
    script = '"$@" && cp -p disk/*.txt disk/1.txt && "$@" && ls disk'
    command = jvm.command("Steps", agent="cpu=off,maxfiles=1,file=disk/%p.txt")
    result = process.run([*on_disk("-t ramfs", script), *command], tmp_path)
    assert result.stderr == ""
    assert "1.txt" in result.stdout.split() and len(result.stdout.split()) == 2


def test_a_removed_folder_and_a_full_disk_lose_nothing(jvm, jtally, tmp_path):
    prefix = on_disk("-t tmpfs -o size=1m", 'mkdir -p disk/a/b && exec "$@"')
    with serve(jvm, "alloc=16k,loop=1s,file=sound.pb.gz,file=disk/a/b/app.pb.gz", prefix) as app:
        disk = Path(f"/proc/{app.pid}/cwd/disk")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(MIB + 1))
        app.do("early 50000")
        failures = status(jtally, app)["failed_writes"]
        background.wait_until(lambda: status(jtally, app)["failed_writes"] > failures)
        stuck = Path(status(jtally, app)["files"][1])
        shutil.rmtree((disk / "a").rename(disk / "gone"))
        (disk / "filler").unlink()
        background.wait_until((disk / "a" / "b" / stuck.name).exists)
        periods = endless.read_periods(disk.glob("a/b/app.*.pb.gz"))
        assert "No space left" in app.finish()
    assert periods[0].count("failed_writes") > 0
    sound = [
        period
        for period in endless.read_periods(tmp_path.glob("sound.*.pb.gz"))
        if periods[0].message.time_nanos
        < endless.end_nanos(period)
        <= endless.end_nanos(periods[-1])
    ]
    assert len(sound) > len(periods), "the other file's periods went on"
    for column in FLOWS:
        assert total(periods, column) == total(sound, column), column
    assert total(periods, "alloc_space", frame="Resident.early") > 0


@pytest.mark.parametrize("seed", range(3))
def test_sigkill_leaves_whole_files(jvm, seed):
    other = ["html", "collapsed", "json"][seed]
    options = f"alloc=16k,loop=1s,flush=10ms,file=app.{other}"
    endless.kill_after(jvm, random.Random(seed).uniform(0, 1.5), options)


@pytest.mark.parametrize(
    ("cap_mib", "rounds", "kinds"),
    [(4, 1500, "stacks threads classes labels"), (8, 4000, "classes")],
)
def test_the_cap_holds_with_dumps_in_every_format(jvm, jtally, cap_mib, rounds, kinds):
    options = f"alloc=1k,memory={cap_mib}m,flush=200ms,{OTHER_FILES}"
    # Inlined part of the way through, the late site would be two stacks, and the first a rare one.
    flags = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Endless::late"]
    recording = jvm.record(
        "Endless", rounds, 0, *kinds.split(), agent=options, flags=flags, jars=[JAR]
    )
    profile = recording.profile
    assert (
        0
        < int(profile.facts["memory_bytes"])
        < int(profile.facts["memory_peak_bytes"])
        <= cap_mib * MIB
    )
    assert profile.count("folds") > 1
    endless.check_totals(profile, jvm.truth())
    report = jtally("report", recording.path).stdout
    assert "[folded]" in report and f"{cap_mib}.00 MiB allowed" in " ".join(report.split())


def test_what_cannot_be_folded_is_told(jvm):
    agent = "memory=4m,account=request:100000"
    profile = jvm.record("Endless", 20_000, 0, "labels", agent=agent, jars=[JAR]).profile
    assert (
        profile.total("account_scopes")
        == len(profile.by_label("account_scopes", "request"))
        == 20_000
    )
    [note] = profile.notes
    assert "the memory cap was passed" in note


def test_status_shows_the_cost_and_the_losses(jvm, jtally):
    with serve(jvm, "alloc=4k,memory=4m,file=app.pb.gz") as app:
        app.do("branch 20000")
        shown = status(jtally, app)
        text = jtally("status", app.pid).stdout
    assert (
        0
        < shown["memory_bytes"]
        < shown["memory_peak_bytes"]
        <= shown["memory_cap_bytes"]
        == 4 * MIB
    )
    assert 0 < shown["agent_cpu_nanos"] < shown["process_cpu_nanos"]
    assert shown["alloc_cost_nanos"] > 0 and shown["folds"] > 0 and shown["failed_writes"] == 0
    assert "capped at 4.00 MiB" in text and "failed writes: 0" in text


def test_an_array_that_is_being_cleared_as_a_period_ends_counts_once(jvm, tmp_path):
    """The JVM counts its bytes first, and raises its event last."""
    size, count = 256 * MIB, 80
    flags = ["-XX:+UseSerialGC", "-Xmx1g"]
    jvm.run("SiteMix", count, f"{size}:{size}", agent="loop=1s,file=%t.pb.gz", flags=flags)
    periods = [pprof.read(path) for path in tmp_path.glob("*.pb.gz")]
    assert round(sum(period.total("alloc_space") for period in periods) / size) == count
