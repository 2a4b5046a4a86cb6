"""Times the commands and the relay's pages at three sizes, and the application during a dump."""

import argparse
import itertools
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.edges import edge
from bench.stacks import make_stacks, write_collapsed
from harness import background, fleet
from harness.jdk import Jdk, chosen_jdk
from harness.paths import AGENT, JTALLY
from harness.process import run

SIZES = [2_000, 20_000, 200_000]
ENDINGS = ["txt", "json", "html", "pb.gz", "collapsed", "jfr"]
FILE_COMMANDS = {
    **{f"report, to {ending}": f"report old.pb.gz -o out.{ending}" for ending in ENDINGS},
    "report, merging 4 files": "report old.pb.gz new.pb.gz old.pb.gz new.pb.gz -o out.pb.gz",
    "diff": "diff old.pb.gz new.pb.gz",
    "diff, to html": "diff old.pb.gz new.pb.gz -o out.html",
}
JVM_COMMANDS = {
    "status": "status {pid}",
    "dump": "dump {pid} -o out.pb.gz",
    "top, one screen": "top {pid} --view site -d 10ms",
    # It needs the error bars of a real recording.
    "check": "check first.pb.gz out.pb.gz --max-growth 100000%",
}
PAGES = ["/metrics", "/debug/pprof/allocs", "/"]
# The relay holds a request back until the agent has rested from the last; see src/relay/feed.c.
REST_PER_COST = 9
LONGEST_REST_SECONDS = 2

Timings = Iterator[tuple[str, float]]  # in milliseconds


def time_command(words: str, folder: Path) -> float:
    start = time.perf_counter()
    run([JTALLY, *words.split()], folder)
    return 1e3 * (time.perf_counter() - start)


def time_files(size: int, rounds: int, folder: Path) -> Timings:
    """The two profiles have most of their stacks in common."""
    stacks = make_stacks(size + size // 10)
    for name, part in ("old", stacks[:size]), ("new", stacks[-size:]):
        write_collapsed(folder / "in.collapsed", part)
        words = f"report in.collapsed -o {name}.pb.gz"
        yield "report, from collapsed", time_command(words, folder)
    (folder / "in.collapsed").unlink()
    for _ in range(rounds):
        for name, words in FILE_COMMANDS.items():
            yield name, time_command(words, folder)
            for output in folder.glob("out.*"):
                output.unlink()


def ask(java: subprocess.Popen[str], line: str) -> int:
    assert java.stdin and java.stdout
    print(line, file=java.stdin, flush=True)
    return int(java.stdout.readline())


def time_pages(java: subprocess.Popen[str], site: fleet.Site, rounds: int) -> Timings:
    """Every stack has changed since the last request, which is the most work for the relay."""
    rested = time.perf_counter()
    for path in PAGES * rounds:
        ask(java, "fill")
        time.sleep(max(rested - time.perf_counter(), 0))
        start = time.perf_counter()
        site.get(path)
        seconds = time.perf_counter() - start
        rested = start + seconds + min(REST_PER_COST * seconds, LONGEST_REST_SECONDS)
        yield f"relay, {path}", 1e3 * seconds


def time_gaps(java: subprocess.Popen[str], rounds: int, folder: Path) -> Timings:
    ask(java, "watch")  # until the watching thread's code is compiled
    time.sleep(0.2)
    ask(java, "")
    for _ in range(rounds):
        ask(java, "watch")
        millis = time_command(JVM_COMMANDS["dump"].format(pid=java.pid), folder)
        yield "longest gap, in a dump", ask(java, "") / 1e6
        ask(java, "watch")
        time.sleep(millis / 1e3)
        yield "longest gap, in as long without", ask(java, "") / 1e6


def time_jvm(jdk: Jdk, size: int, rounds: int, folder: Path) -> Timings:
    site = fleet.Site(fleet.free_port())
    workload = edge(jdk, "Watched", size)
    agent = f"-agentpath:{AGENT}=alloc=2k,memory=1g,http={site.port}"
    command = [jdk.java, *workload.flags, agent, *workload.program]
    with background.start(command, folder, stdin=subprocess.PIPE) as java:
        ask(java, "fill")
        background.wait_until(site.is_up)
        run([JTALLY, "dump", java.pid, "-o", "first.pb.gz"], folder)
        for _ in range(rounds):
            for name, words in JVM_COMMANDS.items():
                yield name, time_command(words.format(pid=java.pid), folder)
        yield from time_gaps(java, rounds, folder)
        yield from time_pages(java, site, rounds)


def print_table(times: dict[str, dict[int, list[float]]]) -> None:
    sizes = "".join(f"{size:10,}" for size in SIZES)
    print(f"{'median ms, by stacks':32}{sizes}  growth per tenfold")
    for name, by_size in times.items():
        medians = [median(by_size[size]) for size in SIZES]
        cells = "".join(f"{millis:10.1f}" for millis in medians)
        growth = "".join(
            f"{larger / smaller:9.1f}x" for smaller, larger in itertools.pairwise(medians)
        )
        print(f"{name:32}{cells}{growth}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-commands BENCH_FLAGS=", description=__doc__)
    parser.add_argument("--measure", nargs="+", choices=["files", "jvm"], default=["files", "jvm"])
    parser.add_argument("--jdk", type=int, help="its version (default: the default JDK)")
    parser.add_argument("--rounds", type=int, default=3, help="(default: 3)")
    arguments = parser.parse_args()
    jdk, rounds = chosen_jdk(arguments.jdk), arguments.rounds
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for size, measure in itertools.product(SIZES, arguments.measure):
        with tempfile.TemporaryDirectory(prefix="jtally-bench-") as name:
            folder = Path(name)
            if measure == "files":
                timings = time_files(size, rounds, folder)
            else:
                timings = time_jvm(jdk, size, rounds, folder)
            for what, millis in timings:
                times[what][size].append(millis)
    print_table(times)


if __name__ == "__main__":
    main()
