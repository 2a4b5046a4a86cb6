"""Turns a seed into a round. Consecutive seeds take every value of every choice in turn."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from harness.fleet import free_port
from harness.jdk import EXPERIMENTAL, Jdk

Value = TypeVar("Value")

COMPILERS = {
    "tiered": [],
    "tiny-cache": ["-XX:ReservedCodeCacheSize=6m", "-XX:CompileThresholdScaling=0.1"],
    "interpreter": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=5m"],
    "c2": ["-XX:-TieredCompilation", "-XX:CompileThreshold=500", "-XX:ReservedCodeCacheSize=5m"],
    "xcomp": ["-Xcomp", "-XX:TieredStopAtLevel=1"],
    "frame-pointers": ["-XX:+PreserveFramePointer"],
}
TLABS = {
    "usual": [],
    "none": ["-XX:-UseTLAB"],
    "tiny": ["-XX:TLABSize=2k", "-XX:-ResizeTLAB"],
    # They start smaller, or the JVM's first threads use up eden before it can be collected.
    "huge": ["-XX:TLABSize=16k", "-XX:TLABWasteTargetPercent=100", "-XX:TLABRefillWasteFraction=1"],
}
LAYOUTS = {
    "usual": [],
    "wide": ["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-Xshare:off"],
    "compact": [EXPERIMENTAL, "-XX:+UseCompactObjectHeaders"],
}
COMPACT_HEADERS_SINCE = 24

EXIT_STATUSES = {
    "return": 0,
    "exit": 3,
    "halt": 4,
    "exit-and-halt": 4,
    "native-exit": 5,
    "fork": 3,
    "sigterm": 143,
    "sigkill": -9,
}
NEIGHBOURS = [
    f"{tool}-{order}" for tool in ("debugger", "async") for order in ("first", "last")
] + ["jfr-first", "jfr-last", "twice", "copy", "none", "none", "none"]
PROBES = ["counters", "gaps", "activities", "metadata", "walker", "fields"]

# A value that is listed several times comes up that much more often.
CHOICES: dict[str, Sequence[str]] = {
    "compiler": [*COMPILERS, "tiny-cache"],
    "tlab": [*TLABS, "usual"],
    "layout": list(LAYOUTS),
    "jni": ["checked", "plain", "plain", "plain"],
    "libjvm": ["stripped", "whole", "whole", "whole"],
    "place": ["few-descriptors", "read-only", "usual", "usual", "usual"],
    "classes": ["redefined", "redefined", "redefined", "left"],
    "heap": ["fills", "roomy", "roomy"],
    "neighbour": NEIGHBOURS,
    "handler": ["before", "after", "libjsig", "none"],
    "probe": PROBES + ["none"] * 13,
    "registers": ["wild"] + ["true"] * 5,
    "freed": ["watched", "watched", "reused"],
    "start": ["launch", "launch", "launch", "api", "attach"],
    "control": ["flush", "dump", "restart", "command", "restart"],
    "ending": list(EXIT_STATUSES),
    "alloc": ["1k", "4k", "16k", "64k"],
    "memory": ["4m", "32m", "128m"],
    "stacks": ["fast", "fast", "fast", "verify", "jvmti"],
    "files": ["one", "one", "loop"],
    "relay": ["none", "none", "http"],
    "threads": ["all", "all", "patterns"],
}

STORMS = [
    *("unload", "deoptimise", "calls", "platform", "virtual", "attached"),
    *("overflow", "deep", "garbage", "exhaust", "libraries", "faults", "wild", "fork", "witness"),
]
API_STORMS = {
    "flush": [],
    "dump": ["dump", "scopes", "choose"],
    "restart": ["dump", "scopes", "choose", "restart", "restart"],
    "command": ["dump", "restart"],
}


@dataclass(frozen=True)
class Round:
    seed: int
    jdk: Jdk
    collector: str
    seconds: float
    choices: Mapping[str, str]
    http_port: int = field(default_factory=free_port)

    def __getitem__(self, name: str) -> str:
        return self.choices[name]

    @property
    def has_api(self) -> bool:
        return self["probe"] != "counters"

    @property
    def is_one_recording(self) -> bool:
        return self["control"] in ("flush", "dump")

    @property
    def file_ending(self) -> str:
        return "-%t.pb.gz" if self["files"] == "loop" else ".pb.gz"

    @property
    def title(self) -> str:
        return f"seed {self.seed}, JDK {self.jdk.version}, {self.collector}"


def deal(name: str, values: Sequence[Value], seed: int) -> Value:
    """From a deck that is shuffled anew each time that it runs out."""
    deck, position = divmod(seed, len(values))
    return random.Random(f"{name} {deck}").sample(values, len(values))[position]


def plan_round(
    seed: int, cells: Sequence[tuple[Jdk, str]], seconds: float, fixed: Mapping[str, str]
) -> Round:
    """`cells` are the JDKs and collectors to choose from. No other choice depends on them."""
    jdk, collector = deal("cell", cells, seed)
    choices = {name: deal(name, values, seed) for name, values in CHOICES.items()} | dict(fixed)
    if choices["layout"] == "compact" and jdk.version < COMPACT_HEADERS_SINCE:
        choices["layout"] = "usual"
    if choices["probe"] == "counters" and choices["start"] == "api":
        choices["start"] = "launch"
    if choices["probe"] == "counters":
        # Nothing then repairs a failed attach, as docs/reliability.md says.
        choices["heap"] = "roomy"
    if jdk.version == 21 and choices["neighbour"].startswith("debugger"):
        # That leaves JDK-8319935 unguarded, as docs/reliability.md says.
        choices["probe"] = choices["probe"].replace("counters", "none")
    return Round(seed, jdk, collector, seconds, choices)
