"""How each profiler is started, and how its own output tells the number of samples it took."""

import fcntl
import re
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import pprof
from harness.jdk import Jdk
from harness.paths import AGENT, BUILD, async_profiler
from harness.process import run

MAX_DEPTH = 2048
STOP_AFTER_SECONDS = 0.2
# Timers on CPU clocks fire at most once in a tick of the kernel, so this is as dense as any.
CPU_INTERVAL = "1ms"


@dataclass(frozen=True)
class Outcome:
    """What a finished run left behind."""

    jdk: Jdk
    folder: Path
    stdout: str


@dataclass(frozen=True)
class Tool:
    flags: Callable[[int], list[str]]  # given the interval in bytes
    count_samples: Callable[[Outcome], int] = lambda _: 0


def empty_agent_flags(interval: int) -> list[str]:
    return [f"-agentpath:{BUILD}/bench/libempty_agent.so={interval}"]


def count_empty_agent_events(outcome: Outcome) -> int:
    return int(re.findall(r"^events (\d+)$", outcome.stdout, re.M)[0])


def jtally_flags(options: str = "", file: str = "out.pb.gz") -> list[str]:
    return [f"-agentpath:{AGENT}={options},file={file}"]


def jtally(options: str, column: str) -> Tool:
    """With room for every sample. `options` may hold {interval}."""

    def count_samples(outcome: Outcome) -> int:
        profile = pprof.read(outcome.folder / "out.pb.gz")
        if profile.count("lost_samples") or profile.count("folds") or profile.notes:
            raise RuntimeError(f"jtally did less than it was asked to: {profile.facts}")
        return profile.total(column)

    def flags(interval: int) -> list[str]:
        chosen = options.format(interval=interval)
        return jtally_flags(f"{chosen},depth={MAX_DEPTH},memory=4g,flush=off")

    return Tool(flags, count_samples)


def stopped_flags(_: int) -> list[str]:
    """A recording ends when its owner lets go of its lock."""
    folder = tempfile.TemporaryDirectory(prefix="jtally-owner-")
    lock = Path(folder.name, "0").open("w")  # noqa: SIM115
    fcntl.lockf(lock, fcntl.LOCK_EX)

    def let_go() -> None:
        lock.close()
        folder.cleanup()

    threading.Timer(STOP_AFTER_SECONDS, let_go).start()
    return jtally_flags(f"owner={folder.name}")


def count_jfr_events(outcome: Outcome) -> int:
    summary = run([outcome.jdk.tool("jfr"), "summary", "out.jfr"], outcome.folder).stdout
    counts = {name: int(count) for name, count in re.findall(r"jdk\.(\w+) +(\d+)", summary)}
    if counts.get("DataLoss"):
        raise RuntimeError("JFR lost events")
    samples = ("ObjectAllocation", "ExecutionSample")
    return sum(count for name, count in counts.items() if name.startswith(samples))


def async_flags(options: str, file: str = "out.jfr") -> list[str]:
    """JFR is its only format that holds several events, or a deep stack without repeating names."""
    return [f"-agentpath:{async_profiler()}=start,jstackdepth={MAX_DEPTH},file={file},{options}"]


def peer(options: str) -> Tool:
    return Tool(lambda interval: async_flags(options.format(interval=interval)), count_jfr_events)


def jfr_flags(interval: int) -> list[str]:
    """JFR has no interval. It samples once for each TLAB, so TLABs get the interval's size."""
    settings = Path(__file__).with_name("allocation.jfc")
    return [
        f"-XX:TLABSize={interval}",
        "-XX:-ResizeTLAB",
        f"-XX:FlightRecorderOptions=stackdepth={MAX_DEPTH},memorysize=256m",
        f"-XX:StartFlightRecording=settings={settings},maxsize=0,filename=out.jfr",
    ]


BASELINE = "none"
TOOLS = {
    BASELINE: Tool(lambda _: []),
    "empty": Tool(empty_agent_flags, count_empty_agent_events),
    "jtally": jtally("alloc={interval},live=off,cpu=off", "alloc_samples"),
    "jtally-jvmti": jtally("alloc={interval},live=off,cpu=off,stacks=jvmti", "alloc_samples"),
    "async": peer("alloc={interval}"),
    "async-mixed": peer("alloc={interval},features=mixed"),
    "jfr": Tool(jfr_flags, count_jfr_events),
    "jtally-cpu": jtally(f"alloc=off,cpu={CPU_INTERVAL}", "samples"),
    "async-cpu": peer(f"event=ctimer,interval={CPU_INTERVAL}"),
    "jtally-default": Tool(lambda _: jtally_flags()),
    "jtally-512k": Tool(lambda _: jtally_flags("alloc=512k")),
    "jtally-2m": Tool(lambda _: jtally_flags("alloc=2m,live=off,cpu=off")),
    "jtally-stopped": Tool(stopped_flags),
    "async-all": Tool(lambda _: async_flags("event=ctimer,alloc=512k,live")),
    "jfr-profile": Tool(lambda _: ["-XX:StartFlightRecording=settings=profile,filename=out.jfr"]),
}
