"""Where the product, the test programs and fetched things are."""

import platform
import subprocess
import zipfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
AGENT = BUILD / "libjtally.so"
JTALLY = BUILD / "jtally"
ASYNC_PROFILER = "tools.profiler:async-profiler:4.6"


def native_library(name: str) -> Path:
    """The library built from tests/native/NAME.c."""
    return BUILD / "tests" / f"lib{name}.so"


@cache
def fetch(*what: str) -> Path:
    """The path that scripts/fetch gives for these arguments."""
    printed = subprocess.check_output([ROOT / "scripts" / "fetch", *what], text=True)
    return Path(printed.rstrip("\n"))


@cache
def async_profiler() -> Path:
    """Its library, which is not written again while a JVM may have it loaded."""
    machine = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    jar = fetch("jar", ASYNC_PROFILER)
    member = f"linux-{machine}/libasyncProfiler.so"
    folder = BUILD / jar.stem
    if not (folder / member).exists():
        with zipfile.ZipFile(jar) as archive:
            archive.extract(member, folder)
    return folder / member
