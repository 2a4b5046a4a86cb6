"""What must hold of a long recording, for the short tests and the soak alike."""

import itertools
import json
import signal
import time
from collections.abc import Iterable
from pathlib import Path

from harness import background, pprof
from harness.jvm import Jvm
from harness.paths import JTALLY
from harness.process import run

OTHER_ENDINGS = ("html", "jfr", "collapsed", "txt", "json")
OTHER_FILES = ",".join(f"file=app.{ending}" for ending in OTHER_ENDINGS)


def end_nanos(profile: pprof.Profile) -> int:
    return int(profile.message.time_nanos + profile.message.duration_nanos)


def read_periods(paths: Iterable[Path]) -> list[pprof.Profile]:
    return in_order(map(pprof.read, paths))


def in_order(profiles: Iterable[pprof.Profile]) -> list[pprof.Profile]:
    """Each must start on the nanosecond at which the last one ended."""
    periods = sorted(profiles, key=end_nanos)
    for earlier, later in itertools.pairwise(periods):
        assert end_nanos(earlier) == later.message.time_nanos, "periods overlap or have a gap"
    return periods


def total(periods: Iterable[pprof.Profile], column: str, **selection: str) -> int:
    return sum(period.total(column, **selection) for period in periods)


def check_totals(profile: pprof.Profile, truth: dict[str, str]) -> dict[str, float]:
    """For a run of Endless.java. Returns the errors."""
    late = ("byte[]", "Endless.late", "Endless.main")
    late_bytes = profile.sum_by("alloc_space", lambda sample: sample.names)[late]
    errors = {
        "alloc_space": profile.total("alloc_space") / int(truth["allocated"]) - 1,
        "exact_alloc_space": profile.total("exact_alloc_space") / int(truth["allocated"]) - 1,
        "exact_cpu": profile.total("exact_cpu") / profile.count("process_cpu_nanos") - 1,
    }
    assert max(map(abs, errors.values())) < 0.01, errors
    errors["late site"] = late_bytes / int(truth["late"]) - 1
    assert abs(errors["late site"]) < 0.05, "the late site has lost its stack"
    return errors


def assert_whole(path: Path, jvm: Jvm) -> None:
    if path.suffix == ".jfr":
        run([jvm.jdk.tool("jfr"), "summary", path], path.parent)
    elif path.suffix == ".json":
        assert json.loads(path.read_text())["totals"]
    elif path.suffix == ".html":
        assert path.read_text().endswith("</html>\n")
    else:
        run([JTALLY, "report", path], path.parent)


def kill_after(jvm: Jvm, seconds: float, options: str) -> float:
    """Kills a JVM so long after its first file. Returns the seconds that its files lack."""
    command = jvm.command("Endless", 100_000, 300, "stacks", agent=f"file=app.pb.gz,{options}")
    with background.start(command, jvm.folder) as process:
        background.wait_until(lambda: list(jvm.folder.glob("app*.pb.gz")))
        time.sleep(seconds)
        seen_nanos = max(end_nanos(pprof.read(path)) for path in jvm.folder.glob("app*.pb.gz"))
        process.send_signal(signal.SIGKILL)
        killed_nanos = time.time_ns()
        assert background.finish(process) == ("", "")
    for path in jvm.folder.glob("app*"):
        assert_whole(path, jvm)
    periods = read_periods(jvm.folder.glob("app*.pb.gz"))
    assert end_nanos(periods[-1]) >= seen_nanos
    assert total(periods, "exact_alloc_space") > 0
    return (killed_nanos - end_nanos(periods[-1])) / 1e9
