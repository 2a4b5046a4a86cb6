"""Prints by how much CPU time grows with ten times the input, for each shape and command.

Run it as: PYTHONPATH=tests scripts/python tests/fuzz/growth.py [SHAPE]...
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import awkward_profiles
from harness.paths import JTALLY

SIZE = 10_000
MAX_CPU_SECONDS = 20
VIEWS = "activity site class method thread pool label live peak leaks lifetimes young"
ENDINGS = "pb.gz collapsed txt json html"
COMMANDS = [
    *(f"report --view {view} --limit all" for view in VIEWS.split()),
    *(f"report -o out.{ending}" for ending in [*ENDINGS.split(), "jfr"]),
    "report --ignore [0-9]77$",
    "report --thread *",
    *(f"diff 0 -o out.{ending}" for ending in ENDINGS.split()[1:]),
]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cap_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


def measure(command: str, files: list[str], folder: Path) -> float:
    """0 for a command that does not apply, as a view of the heap does not to collapsed stacks."""
    words = [str(JTALLY), *command.split(), *(files[:1] if "diff" in command else files)]
    before = children_seconds()
    quiet = subprocess.DEVNULL
    status = subprocess.call(words, cwd=folder, stdout=quiet, stderr=quiet, preexec_fn=cap_time)
    return 0 if status > 0 else children_seconds() - before


def main() -> None:
    for shape in awkward_profiles.SHAPES:
        if sys.argv[1:] and shape.__name__ not in sys.argv[1:]:
            continue
        seconds = []
        for size in (SIZE, 10 * SIZE):
            with tempfile.TemporaryDirectory() as name:
                files = awkward_profiles.save(shape, size, Path(name))
                seconds.append([measure(command, files, Path(name)) for command in COMMANDS])
        for command, less, more in zip(COMMANDS, *seconds, strict=True):
            growth = f"{less:7.3f} s {more:7.3f} s {more / less:6.1f}x" if less else "refused"
            print(f"{shape.__name__:14} {command:38} {growth}", flush=True)


if __name__ == "__main__":
    main()
