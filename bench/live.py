"""Measures what following objects costs: for a sample, in young pauses, and in ZGC's stalls."""

import argparse
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from bench import workloads
from bench.estimate import Estimate, estimate_mean, estimate_ratio, verdict
from bench.rounds import children_cpu_seconds
from harness import pprof
from harness.jdk import Jdk, chosen_jdk, compile_folder, find_jdk
from harness.paths import AGENT, ROOT
from harness.process import run

SAMPLE_TARGET_MICROS = 0.2
PAUSE_TARGET = 0.02
LOG = "-Xlog:gc:file=gc.txt"

# Given the folder of a run and its CPU seconds.
Reading = Callable[[Path, float], float]


def agent(options: str) -> list[str]:
    return [f"-agentpath:{AGENT}={options},file=run.pb.gz"]


def paired_rounds(
    jdk: Jdk, variants: list[list[str]], program: list[str], read: Reading, rounds: int
) -> list[list[float]]:
    """A round runs each variant's flags once, in a random order."""
    readings: list[list[float]] = [[] for _ in variants]
    for _ in range(rounds):
        for index in random.sample(range(len(variants)), len(variants)):
            with tempfile.TemporaryDirectory(prefix="jtally-bench-") as name:
                before = children_cpu_seconds()
                run([jdk.java, *variants[index], *program], Path(name))
                readings[index].append(read(Path(name), children_cpu_seconds() - before))
    return readings


def measure_samples(jdk: Jdk, gibibytes: float, rounds: int) -> None:
    def micros_per_sample(folder: Path, cpu_seconds: float) -> float:
        profile = pprof.read(folder / "run.pb.gz")
        assert profile.facts.get("live.thinnings", "0") == "0", "not every sample was followed"
        return 1e6 * cpu_seconds / profile.total("alloc_samples")

    workload = workloads.synthetic(jdk, 8, gibibytes)
    variants = [agent(f"alloc=4k,cpu=off,live={mode}") for mode in ("on", "off")]
    program = [*workload.flags, "-Xmn64m", *workload.program]
    on, off = paired_rounds(jdk, variants, program, micros_per_sample, rounds)
    cost = estimate_mean([a - b for a, b in zip(on, off, strict=True)])
    print(f"µs of the process's CPU for a sample: {cost.show(3)};", end=" ")
    print(f"target {SAMPLE_TARGET_MICROS}: {verdict(cost, SAMPLE_TARGET_MICROS)}", flush=True)


def measure_pauses(jdk: Jdk, gibibytes: float, rounds: int) -> None:
    def median_millis(folder: Path, _: float) -> float:
        settled = (folder / "gc.txt").read_text().split("System.gc()")[-1]
        return median(map(float, re.findall(r"Pause Young.* ([\d.]+)ms", settled)))

    classes = compile_folder(ROOT / "bench" / "live_java")
    flags = ["-XX:+UseG1GC", "-Xms2g", "-Xmx2g", "-Xmn256m", LOG, "-cp", str(classes)]
    program = [*flags, "Service", "1024", "8", str(int(gibibytes * 1024))]
    variants = [agent(f"cpu=off,live={mode}") for mode in ("on", "off")]
    on, off = paired_rounds(jdk, variants, program, median_millis, rounds)
    ratio = estimate_ratio(on, off)
    added = Estimate(ratio.value - 1, ratio.error)
    print(f"G1's young pause beside 1 GiB kept: {estimate_mean(off).show(2)} ms,", end=" ")
    print(f"added share {added.show(3)}; target {PAUSE_TARGET}: {verdict(added, PAUSE_TARGET)}")


def measure_stalls(gibibytes: float, rounds: int) -> None:
    def stalls(folder: Path, _: float) -> float:
        return len(re.findall(r"Allocation Stall \(", (folder / "gc.txt").read_text()))

    classes = compile_folder(ROOT / "tests" / "java")
    flags = ["-XX:+UseZGC", "-Xms128m", "-Xmx128m", LOG, "-cp", str(classes)]
    program = [*flags, "ArrayChurn", "48", str(int(gibibytes * 1024))]
    on, off = paired_rounds(find_jdk(25), [agent("live=on"), []], program, stalls, rounds)
    print(f"Generational ZGC's stalls among large arrays: {estimate_mean(on).show(1)}", end=" ")
    print(f"with the agent, {estimate_mean(off).show(1)} without")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-live BENCH_FLAGS=", description=__doc__)
    parser.add_argument("--jdk", type=int, help="its version (default: the default JDK)")
    parser.add_argument("--rounds", type=int, default=8, help="(default: 8)")
    parser.add_argument("--gib", type=float, default=8, help="that a run allocates (default: 8)")
    arguments = parser.parse_args()
    jdk = chosen_jdk(arguments.jdk)
    measure_samples(jdk, arguments.gib, arguments.rounds)
    measure_pauses(jdk, arguments.gib, arguments.rounds)
    measure_stalls(arguments.gib, arguments.rounds)


if __name__ == "__main__":
    main()
