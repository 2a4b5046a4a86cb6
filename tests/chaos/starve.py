"""Fails each of the agent's allocations in turn; tests/native/chaos_starve.c says how."""

from pathlib import Path

from chaos import launch, sense
from harness import pprof, process
from harness.jdk import Jdk
from harness.paths import AGENT, native_library

OPTIONS = "alloc=1k,cpu=1ms,memory=4m,account=tenant,threads=*,threads=guest@512"
PLACE_BYTES = 8
CYCLES_PER_JVM = 200


def run_once(jdk: Jdk, folder: Path, options: str, variables: dict[str, str]) -> None:
    library = native_library("chaos_starve")
    folder.mkdir(parents=True)
    command = [
        *(jdk.java, "-XX:+UseSerialGC", "-Xmx32m", "-XX:TieredStopAtLevel=1"),
        f"-agentpath:{AGENT}={options},file=launch.pb.gz",
        *("-cp", launch.class_path(), "Starved", library, options, CYCLES_PER_JVM),
    ]
    result = process.run(command, folder, env={"LD_PRELOAD": str(library), **variables})
    assert result.stdout.endswith("survived\n"), result.stdout
    for path in folder.iterdir():
        if path.suffix == ".gz":
            assert pprof.read(path).columns, f"{path} has no columns"
        else:
            assert sense.is_whole(path), f"{path} is not whole"


def starve(
    jdk: Jdk, folder: Path, place_frames: int, is_famine: bool, options: str = OPTIONS
) -> int:
    """Returns the number of places. Chains of calls that differ in `place_frames` count apart."""
    places = folder / "places"
    variables = {"CHAOS_PLACES": str(places), "CHAOS_PLACE_FRAMES": str(place_frames)}
    variables |= {"CHAOS_FAMINE": "1"} if is_famine else {}
    count = runs = 0
    while True:
        runs += 1
        run_once(jdk, folder / f"run-{runs}", options, variables)
        before, count = count, places.stat().st_size // PLACE_BYTES
        if count == before:
            return count
