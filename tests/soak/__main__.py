"""make soak: a program that never repeats itself, and SIGKILL at random moments."""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

from harness import background, endless, jdk, pprof, process
from harness.api import JAR, MIB
from harness.jvm import Jvm
from harness.paths import JTALLY

CAP_BYTES = 32 * MIB
READINGS = 120
FLUSH_SECONDS = 0.5
# A kill in mid-write also loses that write, which begins a flush period after the last.
WRITE_SECONDS = 0.25
# So that the JVM's own memory is the same with and without the agent, and from the start.
STEADY_JVM = [
    "-Xms192m",
    "-Xmx192m",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseSerialGC",
    "-XX:MaxMetaspaceSize=32m",
]


def resident_bytes(pid: int) -> int:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found, "the JVM has ended"
    return int(found[1]) * 1024


def thirds(readings: list[int]) -> list[float]:
    """The highest level in each. Medians of a few pass over the JIT's brief arenas."""
    levels = [statistics.median(readings[i : i + 5]) for i in range(len(readings) - 4)]
    return [max(levels[i * len(levels) // 3 : (i + 1) * len(levels) // 3]) for i in range(3)]


def show(title: str, levels: list[float]) -> None:
    print(f"{title}: {', '.join(f'{level / MIB:.1f}' for level in levels)} MiB", flush=True)


def soak(jvm: Jvm, bare: Jvm, minutes: float, threads: int) -> None:
    """The same program runs beside it without the agent, and the difference is what that adds."""
    arguments = [threads, minutes * 60, "stacks", "threads", "classes"]
    options = f"alloc=16k,flush=20s,file=app.pb.gz,{endless.OTHER_FILES}"
    command = jvm.command(
        "Endless", *arguments, "labels", agent=options, flags=STEADY_JVM, jars=[JAR]
    )
    added, held = [], []
    with (
        background.start(command, jvm.folder) as app,
        background.start(
            bare.command("Endless", *arguments, flags=STEADY_JVM), bare.folder
        ) as twin,
    ):
        start = time.monotonic()
        background.wait_until((jvm.folder / "app.pb.gz").exists)
        for reading in range(1, READINGS):
            time.sleep(max(start + minutes * 60 * reading / READINGS - time.monotonic(), 0))
            answer = process.run([JTALLY, "status", app.pid, "--json"], jvm.folder).stdout
            held.append(json.loads(answer)["memory_peak_bytes"])
            added.append(resident_bytes(app.pid) - resident_bytes(twin.pid))
        assert background.finish(app) == background.finish(twin) == ("", "")
        assert app.returncode == twin.returncode == 0
    profile = pprof.read(jvm.folder / "app.pb.gz")
    show("The agent's peak, by thirds of the run", thirds(held))
    show("Added resident memory at most", thirds(added))
    print(f"{profile.count('folds')} folds, {profile.count('lost_samples')} samples lost")
    for name, error in endless.check_totals(profile, jvm.truth()).items():
        print(f"{name}: {error:+.3%}")
    assert max(held) <= CAP_BYTES and max(thirds(added)) <= CAP_BYTES, "the cap was passed"
    assert thirds(added)[2] <= max(thirds(added)[:2]) + CAP_BYTES / 10, (
        "memory has not levelled off"
    )
    for path in jvm.folder.glob("app.*"):
        if path.suffix != ".txt":
            endless.assert_whole(path, jvm)


def kill(java: jdk.Jdk, folder: Path, count: int, seed: int) -> None:
    chance = random.Random(seed)
    losses = []
    for number in range(count):
        jvm = Jvm(java, None, folder / f"kill-{number}")
        jvm.folder.mkdir()
        other = chance.choice(["html", "jfr", "collapsed", "json"])
        options = (
            f"alloc=16k,flush={FLUSH_SECONDS * 1000:.0f}ms,loop={chance.choice(['1s', 'off'])}"
        )
        losses.append(endless.kill_after(jvm, chance.uniform(0, 2), f"{options},file=app.{other}"))
    print(
        f"{count} kills with seed {seed}: every file is whole; flushing each {FLUSH_SECONDS} s, "
        f"{statistics.median(losses):.2f} s were lost in the median and {max(losses):.2f} s at most"
    )
    assert max(losses) <= FLUSH_SECONDS + WRITE_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="0 leaves the long run out")
    parser.add_argument("--threads", type=int, default=100_000, help="and as many classes")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jdk", type=int)
    flags = parser.parse_args()
    java = jdk.chosen_jdk(flags.jdk)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        if flags.kills:
            kill(java, Path(other), flags.kills, flags.seed)
        if flags.minutes:
            soak(
                Jvm(java, None, Path(one)),
                Jvm(java, None, Path(other)),
                flags.minutes,
                flags.threads,
            )


main()
