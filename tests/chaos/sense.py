"""Checks that what a round wrote is whole, adds up, and shows nothing that cannot have happened."""

import itertools
import json
import math
import random
import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chaos.plan import Round
from harness import pprof
from harness.cpu import MILLI, TICK_NANOS
from harness.jvm import SOURCE_FOLDERS
from harness.sampling import SIGMAS

KIB, MIB = 1 << 10, 1 << 20
MAX_RECORDINGS_READ = 8
# A witness reads its counters, and then still has to end.
# And until the JVM announces it, it has the name of its parent.
UNNAMED_NANOS = MILLI
ENDING_BYTES, ENDING_NANOS = 64 * KIB, 50 * MILLI
# The JVM has no events for some threads, and running ones are read a moment after their samples.
UNSEEN_SHARE, UNSEEN_BYTES = 0.02, 4 * MIB
SKEW_NANOS = 100 * MILLI

CALL_GRAPH = (SOURCE_FOLDERS[11] / "CallGraph.java").read_text().splitlines()
WITNESS_CALLERS = {"Witness.inner": "Witness.outer", "Witness.outer": "Witness.run"}
# The only threads that run each of these.
OWNERS = {
    r"Witness\.(run|outer|inner)": "witness-",
    r"CallGraph\.|CodeStorms\.callEveryWay": "storm-calls",
    r"Churned\d+.*\.get|CodeStorms\.unload": "storm-unload",
    r"CodeStorms\.descend": "storm-deoptimise",
    r"MemoryStorms\.descend": "storm-deep",
    r"MemoryStorms\.plunge": "overflowing",
    r"plugin_work": "storm-libraries",
}


@dataclass
class Truth:
    """What the program stated in events.txt."""

    witnesses: dict[str, tuple[int, int]] = field(default_factory=dict)  # bytes, CPU nanoseconds
    cpu_nanos_before_end: int = 0


def read_truth(folder: Path) -> Truth:
    truth = Truth()
    for line in (folder / "events.txt").read_text().splitlines():
        match line.split():
            case ["witness", name, allocated, nanos]:
                truth.witnesses[name] = int(allocated), int(nanos)
            case ["ending", nanos]:
                truth.cpu_nanos_before_end = int(nanos)
    return truth


def is_whole(path: Path) -> bool:
    """For the formats that are only written. Tests of their own have real readers."""
    data = path.read_bytes()
    match path.suffix:
        case ".pprof":
            return bool(pprof.read(path).columns)
        case ".json":
            return isinstance(json.loads(data), dict)
        case ".html":
            return data.decode().rstrip().endswith("</html>")
        case ".jfr":
            return data[:4] == b"FLR\0" and struct.unpack_from(">q", data, 8) == (len(data),)
        case ".collapsed":
            return all(line.rpartition(b" ")[2].isdigit() for line in data.split(b"\n")[:-1])
    return data.decode().endswith("\n")


def outside(what: str, value: float, low: float, high: float) -> Iterator[str]:
    if not low <= value <= high:
        yield f"{what} is {value:,.0f}, outside {low:,.0f} to {high:,.0f}"


def sums_by_thread(profile: pprof.Profile) -> dict[str, Counter[str]]:
    """By column. The key "" has all threads. It decodes no stacks, which may be very deep."""
    sums: dict[str, Counter[str]] = {column: Counter() for column in profile.columns}
    strings = profile.strings
    for sample in profile.message.sample:
        names = [strings[label.str] for label in sample.label if strings[label.key] == "thread"]
        for column, value in zip(profile.columns, sample.value, strict=True):
            if value:
                sums[column]["negative"] += value < 0
                for name in ["", *names]:
                    sums[column][name] += value
    return sums


def check_allocation(profile: pprof.Profile, sums: dict[str, Counter[str]]) -> Iterator[str]:
    if profile.facts.get("gaps") != "own":
        return
    exact = sums["exact_alloc_space"][""]
    noise = SIGMAS * KIB * math.sqrt(sums["alloc_space_variance"][""])
    margin = noise + UNSEEN_SHARE * exact + UNSEEN_BYTES
    yield from outside("alloc_space", sums["alloc_space"][""], exact - margin, exact + margin)
    for column in ("inuse_space", "peak_space"):
        if column in sums:
            noise = SIGMAS * KIB * math.sqrt(sums[f"{column}_variance"][""])
            most = int(profile.facts["max_heap_bytes"]) + noise
            yield from outside(column, sums[column][""], 0, most)


def check_cpu(
    profile: pprof.Profile, sums: dict[str, Counter[str]], is_true: bool
) -> Iterator[str]:
    process = profile.count("process_cpu_nanos")
    yield from outside(
        "exact_cpu", sums["exact_cpu"][""], process - SKEW_NANOS, process + SKEW_NANOS
    )
    if is_true:
        noise = SIGMAS * math.sqrt(process * TICK_NANOS) + SKEW_NANOS
        yield from outside("cpu", sums["cpu"][""], process - SKEW_NANOS, process + noise)


def check_witnesses(
    profile: pprof.Profile, sums: dict[str, Counter[str]], truth: Truth
) -> Iterator[str]:
    """One that ran between two others in the file ran wholly within the recording."""
    exact = sums.get("exact_alloc_space") or sums["exact_cpu"]
    numbers = [int(name[8:]) for name in exact if re.fullmatch(r"witness-\d+", name)]
    if not numbers or profile.count("folds"):
        return
    for number in range(min(numbers) + 1, max(numbers)):
        name = f"witness-{number}"
        if name not in truth.witnesses:
            continue
        allocated, nanos = truth.witnesses[name]
        if "exact_cpu" in sums:
            yield from outside(
                f"{name}'s exact_cpu",
                sums["exact_cpu"][name],
                nanos - UNNAMED_NANOS,
                nanos + ENDING_NANOS,
            )
        if "exact_alloc_space" in sums:
            yield from outside(
                f"{name}'s exact bytes", exact[name], allocated, allocated + ENDING_BYTES
            )
    names = [f"witness-{number}" for number in range(min(numbers) + 1, max(numbers))]
    if profile.facts.get("gaps") == "own":
        total = sum(exact[name] for name in names)
        noise = SIGMAS * math.sqrt(total * int(profile.facts["alloc_interval_bytes"]))
        estimate = sum(sums["alloc_space"][name] for name in names)
        yield from outside("the witnesses' alloc_space", estimate, total - noise, total + noise)


def check_frames(profile: pprof.Profile) -> Iterator[str]:
    functions = {profile.strings[function.name] for function in profile.message.function}
    owners = {
        name: owner for name in functions for rule, owner in OWNERS.items() if re.match(rule, name)
    }
    for sample in profile.samples():
        thread = str(sample.labels.get("thread", "["))
        frames = dict.fromkeys(sample.frames)
        place = f"in {thread}, under {sample.names[:6]}"
        for frame in frames:
            owner = owners.get(frame.name, "")
            if owner and not thread.startswith((owner, "[")) and "*" not in thread:
                yield f"{frame.name} cannot run {place}"
            churned = re.match(r"Churned(\d+).*\.get", frame.name) if owner else None
            if churned and frame.line not in (0, int(churned[1])):
                yield f"{frame.name} has no line {frame.line}, {place}"
        if not thread.startswith(("witness-", "storm-calls")):
            continue
        for callee, caller in itertools.pairwise(sample.frames):
            if caller.name.startswith("["):
                continue
            is_known = callee.file == caller.file == "CallGraph.java" and "<" not in callee.name
            if WITNESS_CALLERS.get(callee.name, caller.name) != caller.name or (
                is_known and callee.name.split(".")[-1] not in CALL_GRAPH[caller.line - 1]
            ):
                yield f"{caller.name}:{caller.line} does not call {callee.name}, {place}"


def check_recording(
    profile: pprof.Profile, truth: Truth, has_true_registers: bool = True
) -> Iterator[str]:
    sums = sums_by_thread(profile)
    yield from (f"{column} has a negative value" for column in sums if sums[column]["negative"])
    yield from check_allocation(profile, sums)
    if "cpu" in sums:
        yield from check_cpu(profile, sums, has_true_registers)
    yield from check_witnesses(profile, sums, truth)
    if any("disagreed" in note for note in profile.notes):
        yield "the walker was switched off"


def check_whole_run(
    round_: Round, folder: Path, truth: Truth, cpu_nanos: int | None
) -> Iterator[str]:
    """Of a recording that lasted as long as its JVM, in one file or one for each period."""
    name = {"launch": "launch", "api": "started-0", "attach": "attached"}[round_["start"]]
    periods = sorted(
        map(pprof.read, folder.glob(f"{name}*.pb.gz")),
        key=lambda profile: profile.message.time_nanos,
    )
    if not periods:
        yield "the recording has no file"
        return
    end = periods[-1].facts["end"]
    if round_["ending"] != "sigkill" and end != "exit":
        yield f"the last file's end is {end}"
    if round_["start"] == "launch" and cpu_nanos:
        recorded = sum(period.count("process_cpu_nanos") for period in periods)
        yield from outside(
            "the process's CPU time",
            recorded,
            truth.cpu_nanos_before_end if end == "exit" else 0,
            cpu_nanos,
        )
    if not any(period.total("samples") for period in periods):
        yield "the recording has no CPU samples"


def check_round(round_: Round, folder: Path, cpu_nanos: int | None) -> tuple[int, list[str]]:
    """How many files were read, and their faults. `cpu_nanos` is the kernel's last word."""
    truth = read_truth(folder)
    reports = [path for path in folder.glob("dump-*") if path.suffix != ".gz"]
    faults = [f"{path.name} is not whole" for path in reports if not is_whole(path)]
    recordings = sorted(folder.glob("*.pb.gz"), key=lambda path: path.stat().st_size)
    if not recordings:
        return len(reports), [*faults, "nothing was recorded"]
    largest = recordings.pop()
    others = random.Random(round_.seed).sample(
        recordings, min(len(recordings), MAX_RECORDINGS_READ)
    )
    is_true = round_["registers"] == "true"
    for path in [largest, *others]:
        profile = pprof.read(path)
        found = list(check_recording(profile, truth, is_true))
        if path == largest and is_true:
            found += check_frames(profile)
        faults += [f"{path.name}: {fault}" for fault in found[:5]]
    if round_.is_one_recording:
        faults += check_whole_run(round_, folder, truth, cpu_nanos)
    return len(reports) + 1 + len(others), faults
