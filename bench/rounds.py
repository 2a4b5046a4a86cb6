"""Runs a workload under several tools, in paired rounds."""

import random
import re
import resource
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bench.tools import Outcome, Tool
from bench.workloads import Workload
from harness.paths import BUILD
from harness.process import run

METER = BUILD / "bench" / "libmeter.so"
TIMEOUT_SECONDS = 1800


class Part(NamedTuple):
    calls: int
    seconds: float


class Measurement(NamedTuple):
    cpu_seconds: float
    start_time: float
    end_time: float
    samples: int
    stdout: str
    parts: dict[str, Part]  # of the tool's own CPU time; empty unless it was metered

    @property
    def metered_seconds(self) -> float:
        return sum(part.seconds for part in self.parts.values())


Results = dict[str, list[Measurement]]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(workload: Workload, tool: Tool, is_metered: bool) -> Measurement:
    flags = tool.flags(workload.interval_bytes)
    libraries = re.findall(r"^-agentpath:([^=]*)", "\n".join(flags), re.M) if is_metered else []
    for library in libraries:
        flags = [f"-agentpath:{METER}={library}", *flags, f"-agentpath:{METER}"]
    environment = {"LD_PRELOAD": str(METER)} if libraries else None
    command = [workload.jdk.java, *workload.flags, *flags, *workload.program]
    with tempfile.TemporaryDirectory(prefix="jtally-bench-") as name:
        folder = Path(name)
        before, start_time = children_cpu_seconds(), time.time()
        stdout = run(command, folder, env=environment, timeout=TIMEOUT_SECONDS).stdout
        cpu_seconds, end_time = children_cpu_seconds() - before, time.time()
        samples = tool.count_samples(Outcome(workload.jdk, folder, stdout))
    printed = re.findall(r"^meter (\w+) (\d+) calls (-?\d+) nanos$", stdout, re.M)
    parts = {name: Part(int(calls), int(nanos) / 1e9) for name, calls, nanos in printed}
    return Measurement(cpu_seconds, start_time, end_time, samples, stdout, parts)


def measure_rounds(
    workload: Workload, tools: Mapping[str, Tool], rounds: int, is_metered: bool = False
) -> Results:
    """A round runs every tool once, in a random order."""
    results: Results = {name: [] for name in tools}
    for number in range(1, rounds + 1):
        for name in random.sample(list(tools), len(tools)):
            results[name].append(last := measure(workload, tools[name], is_metered))
            if last.cpu_seconds > 1:
                parts = "".join(f", {k} {part.seconds:.3f}" for k, part in last.parts.items())
                progress = f"{name}: {last.cpu_seconds:.2f} s{parts}"
                print(f"  round {number} of {rounds}, {progress}", file=sys.stderr)
    return results
