"""Measures the costs that are not a sample's: start-up, memory, many threads, and large dumps."""

import argparse
import dataclasses
import re
from collections.abc import Callable

from bench.estimate import Estimate, estimate_mean, estimate_ratio, print_goal
from bench.rounds import Measurement, Results, measure_rounds
from bench.samples import micros_of_process
from bench.tools import BASELINE, TOOLS, Tool, async_flags, jtally_flags
from bench.workloads import KIB, Program, Workload, of_program
from harness.jdk import Jdk, chosen_jdk

EVERYTHING = [BASELINE, "jtally-default", "async-all", "jfr-profile"]
# Runs this short can be repeated far more often.
HELLO_ROUNDS_FACTOR = 6
DUMPED_STACKS = 200_000
# Each of our endings, with the peer's nearest.
FORMATS = {
    "pb.gz": "otlp",
    "html": "html",
    "collapsed": "collapsed",
    "txt": "txt",
    "json": "txt",
    "jfr": "jfr",
}


def edge(jdk: Jdk, main: str, *arguments: int) -> Workload:
    workload = of_program(jdk, Program("", ["edges"], main, 0))
    return dataclasses.replace(workload, program=[*workload.program[:-1], *map(str, arguments)])


def named(names: list[str]) -> dict[str, Tool]:
    return {name: TOOLS[name] for name in names}


def added(results: Results, read: Callable[[Measurement], float]) -> dict[str, list[float]]:
    return {
        tool: [read(run) - read(plain) for run, plain in zip(runs, results[BASELINE], strict=True)]
        for tool, runs in results.items()
        if tool != BASELINE
    }


def print_row(title: str, figures: dict[str, list[float]]) -> None:
    cells = (f"{tool} {estimate_mean(each).show(2)}" for tool, each in figures.items())
    print(f"{title}: {', '.join(cells)}", flush=True)


def measure_start(jdk: Jdk, rounds: int) -> None:
    results = measure_rounds(edge(jdk, "Hello"), named(EVERYTHING), rounds * HELLO_ROUNDS_FACTOR)
    print_row("ms of CPU added to Hello", added(results, lambda run: 1e3 * run.cpu_seconds))
    millis = added(results, lambda run: 1e3 * (run.end_time - run.start_time))
    print_row("ms added from launch to exit", millis)
    ratio = estimate_ratio(millis["jtally-default"], millis["async-all"])
    print_goal("jtally / async-profiler", ratio, 1 / 10)


def measure_memory(jdk: Jdk, rounds: int) -> None:
    def mebibytes(run: Measurement) -> float:
        return int(re.findall(r"VmRSS:\s*(\d+)", run.stdout)[0]) / KIB

    resident = added(measure_rounds(edge(jdk, "Hello", 600), named(EVERYTHING), rounds), mebibytes)
    print_row("MiB resident added to Hello", resident)
    print_goal("jtally", estimate_mean(resident["jtally-default"]), 4, 1)


def measure_threads(jdk: Jdk, rounds: int) -> None:
    for threads in (1, 100, 10_000):
        workload = edge(jdk, "Crowd", threads, 8 * KIB)
        results = measure_rounds(workload, named([BASELINE, "empty", "jtally", "async"]), rounds)
        print_row(f"µs per sample, {threads:,} threads", micros_of_process(results))


def measure_virtual(jdk: Jdk, rounds: int) -> None:
    program = Program("", ["web", "virtual"], "ShortVirtuals", 1_000_000, release=21)
    workload = dataclasses.replace(of_program(jdk, program), interval_bytes=512 * KIB)
    tools = named([BASELINE, "empty", "jtally-default", "async-all"])
    results = measure_rounds(workload, tools, 2 * rounds)
    seconds = {tool: [run.cpu_seconds for run in runs] for tool, runs in results.items()}
    print_row("s of CPU for a million virtual threads", seconds)
    ratio = estimate_ratio(seconds["jtally-default"], seconds["empty"])
    print_goal("jtally, added to an empty agent", Estimate(ratio.value - 1, ratio.error), 0.05)


def with_flags(flags: list[str]) -> Tool:
    return Tool(lambda _: flags)


def measure_dumps(jdk: Jdk, rounds: int) -> None:
    def exit_millis(run: Measurement) -> float:
        return 1e3 * run.end_time - int(re.findall(r"ended (\d+)", run.stdout)[0])

    tools = named([BASELINE])
    for ours, theirs in FORMATS.items():
        tools[ours] = with_flags(jtally_flags("alloc=2k,cpu=off,live=off,memory=1g", f"a.{ours}"))
        option = "otlp," if theirs == "otlp" else ""
        tools[f"async {theirs}"] = with_flags(async_flags(f"{option}alloc=2k", f"a.{theirs}"))
    millis = added(measure_rounds(edge(jdk, "Distinct", DUMPED_STACKS), tools, rounds), exit_millis)
    for ours, theirs in FORMATS.items():
        pair = {name: millis[name] for name in (ours, f"async {theirs}")}
        print_row(f"ms to write {DUMPED_STACKS:,} stacks at exit", pair)
        print_goal("  jtally / async-profiler", estimate_ratio(*pair.values()), 1 / 2)


MEASURES = {
    "start": measure_start,
    "memory": measure_memory,
    "threads": measure_threads,
    "virtual": measure_virtual,
    "dumps": measure_dumps,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-edges BENCH_FLAGS=", description=__doc__)
    parser.add_argument("--measure", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--jdk", type=int, help="its version (default: the default JDK)")
    parser.add_argument("--rounds", type=int, default=5, help="(default: 5)")
    arguments = parser.parse_args()
    for name in arguments.measure:
        MEASURES[name](chosen_jdk(arguments.jdk), arguments.rounds)


if __name__ == "__main__":
    main()
