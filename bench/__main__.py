"""Measures the CPU time that each profiler costs, in paired rounds."""

import argparse
import dataclasses
import os
import re
from pathlib import Path

from bench import overhead, samples, workloads
from bench.rounds import Results, measure_rounds
from bench.tools import BASELINE, TOOLS
from bench.workloads import REAL_PROGRAMS, Workload
from harness.jdk import chosen_jdk
from harness.process import run

# For each: its workloads and its tools.
MEASURES = {
    "alloc": (["synthetic", *REAL_PROGRAMS], ["empty", "jtally", "async", "async-mixed", "jfr"]),
    "cpu": (["javac"], ["jtally-cpu", "async-cpu"]),
    "overhead": (REAL_PROGRAMS, ["jtally-default", "jtally-512k", "async-all", "jfr-profile"]),
}

METHOD = """\
A round runs every tool once, in a random order. CPU is the user and system time of the whole
process, from launch to exit, so it includes the tool's threads and the writing of its file. A cost
is the CPU above that round's run without an agent. A metered cost is the time in the tool's own
code alone, which has far less noise. Errors are 95% confidence intervals."""


def parse_size(text: str) -> int:
    return int(text[:-1]) * workloads.KIB if text.endswith("k") else int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench BENCH_FLAGS=", description=__doc__, epilog=METHOD
    )
    add = parser.add_argument
    add("--measure", nargs="+", choices=MEASURES, default=list(MEASURES))
    add("--workloads", nargs="+", choices=["synthetic", *REAL_PROGRAMS])
    add("--tools", nargs="+", choices=TOOLS, help="(default: those that suit the measure)")
    add("--jdk", type=int, help="its version (default: the default JDK)")
    add("--rounds", type=int, default=5, help="(default: 5)")
    add("--interval", type=parse_size, help="for alloc, such as 4k (default: 2k; synthetic 16k)")
    add("--depth", type=int, default=60, help="of the synthetic stack (default: 60)")
    add("--gib", type=float, default=16, help="that the synthetic workload allocates (default: 16)")
    add("--scale", type=float, default=1, help="multiplies the real programs' work, but javac's")
    add("--metered", action="store_true", help="give metered costs alone, and need no baseline")
    add("--jvm-flag", action="append", default=[], help="added to every run, as --jvm-flag=-Xint")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.depth < 2:
        parser.error("--rounds must be at least 1, and --depth at least 2")
    return arguments


def prepare(name: str, arguments: argparse.Namespace) -> Workload:
    jdk = chosen_jdk(arguments.jdk)
    if name == "synthetic":
        workload = workloads.synthetic(jdk, arguments.depth, arguments.gib)
    else:
        workload = workloads.real_program(name, jdk, arguments.scale)
    workload = dataclasses.replace(
        workload,
        flags=[*workload.flags, *arguments.jvm_flag],
        interval_bytes=arguments.interval or workload.interval_bytes,
    )
    version = run([workload.jdk.java, "--full-version"], workload.jdk.home / "bin").stdout.strip()
    print(f"\n{name}: {workload.description}\n{version}, {' '.join(workload.flags)}", flush=True)
    return workload


def run_measure(measure: str, arguments: argparse.Namespace) -> None:
    names, tool_names = MEASURES[measure]
    baseline = [] if arguments.metered else [BASELINE]
    tools = {name: TOOLS[name] for name in [*baseline, *(arguments.tools or tool_names)]}
    is_metered = arguments.metered or measure != "alloc"
    print(f"\n== {measure}, {arguments.rounds} rounds")
    programs: dict[str, Results] = {}
    for name in arguments.workloads or names:
        workload = prepare(name, arguments)
        programs[name] = measure_rounds(workload, tools, arguments.rounds, is_metered)
        if measure == "alloc":
            print(f"interval {workload.interval_bytes:,} bytes")
            samples.report_allocation(programs[name], name == "synthetic")
        elif measure == "cpu":
            samples.report_cpu(programs[name])
    if measure == "overhead":
        overhead.report(programs)


def main() -> None:
    arguments = parse_arguments()
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{METHOD}\n\nMachine: {os.cpu_count()} cores, {(models or [os.uname().machine])[0]}")
    for measure in arguments.measure:
        run_measure(measure, arguments)


if __name__ == "__main__":
    main()
