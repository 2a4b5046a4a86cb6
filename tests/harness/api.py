"""Runs the cases in tests/api, which use jtally.jar and check their exact counts themselves."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.jdk import compile_folder
from harness.jvm import SOURCE_FOLDERS, Jvm, Recording
from harness.paths import BUILD, ROOT
from harness.sampling import relative_sigma

JAR = BUILD / "jtally.jar"
CASE_FOLDERS = {11: ROOT / "tests" / "api", 21: ROOT / "tests" / "api21"}
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


def _options(jvm: Jvm, flags: Iterable[str]) -> dict[str, Any]:
    paths = [JAR, compile_folder(SOURCE_FOLDERS[11], 11, "")]
    for release, folder in CASE_FOLDERS.items():
        if release <= jvm.jdk.version:
            paths.append(compile_folder(folder, release, os.pathsep.join(map(str, paths))))
    native_access = ["--enable-native-access=ALL-UNNAMED"] if jvm.jdk.version >= 24 else []
    return {"jars": paths, "flags": [*native_access, *flags]}


def _assert_silent(stderr: str) -> None:
    """JDK 11 warns of CMS whatever runs on it."""
    assert all("UseConcMarkSweepGC was deprecated" in line for line in stderr.splitlines()), stderr


def run(
    jvm: Jvm, *cases: str, agent: str | None = None, flags: Iterable[str] = ()
) -> subprocess.CompletedProcess[str]:
    """A case is CLASS.METHOD. Without `agent`, the jar loads its own library."""
    result = jvm.run("Cases", *cases, agent=agent, **_options(jvm, flags))
    _assert_silent(result.stderr)
    return result


def command(jvm: Jvm, main: str, *, agent: str | None = None) -> list[str]:
    """For a program in tests/api that has its own main method."""
    return jvm.command(main, agent=agent, **_options(jvm, ()))


def record(jvm: Jvm, *cases: str, agent: str = "", flags: Iterable[str] = ()) -> Recording:
    recording = jvm.record("Cases", *cases, agent=agent, **_options(jvm, flags))
    _assert_silent(recording.stderr)
    return recording


def comparison(estimate: int, truth: int, interval_bytes: int) -> tuple[int, int, float]:
    """For `assert_within`, of bytes that Work.java allocated."""
    return estimate, truth, relative_sigma(truth, KIB, interval_bytes)


def file_names(folder: Path) -> list[str]:
    """Of what a run left, beside its statement of the truth."""
    return sorted(path.name for path in folder.rglob("*") if path.name != "truth.txt")


# Without the second, the scheduler adds a carrier when the first one blocks.
ONE_CARRIER = [
    "-Djdk.virtualThreadScheduler.parallelism=1",
    "-Djdk.virtualThreadScheduler.maxPoolSize=1",
]
