"""Runs rounds of chaos until the time is up, and reports the faults and the clean time."""

import argparse
import itertools
import json
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from chaos import launch, runner, starve
from chaos.plan import CHOICES, Round, plan_round
from harness import jdk as jdks
from harness.fleet import free_port
from harness.paths import BUILD, async_profiler

STARVED_PLACE_FRAMES = 6


def parse_choice(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if name != "storms" and value not in CHOICES.get(name, ()):
        known = "; ".join(f"{key}={'|'.join(dict.fromkeys(all_))}" for key, all_ in CHOICES.items())
        raise argparse.ArgumentTypeError(f"expected storms=NAME,... or one of: {known}")
    return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="chaos", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=10, help="start no round after this (default: 10)")
    add("--rounds", type=int, help="run at most this many")
    add("--seconds", type=float, default=20, help="the length of a round (default: 20)")
    add("--seed", type=int, default=0, help="that of the first round; the next ones count up")
    add("--jobs", type=int, default=1, help="rounds at a time")
    add("--jdk", type=int, action="append", help="use this JDK; may be repeated")
    add("--gc", choices=jdks.COLLECTOR_FLAGS, action="append", help="likewise a collector")
    add("--set", type=parse_choice, action="append", default=[], help="fix a choice: NAME=VALUE")
    add("--no-agent", action="store_true", help="run the same rounds without jtally")
    add("--starve", action="store_true", help="instead, fail each allocation of the agent in turn")
    add("--folder", type=Path, default=BUILD / "chaos-rounds", help="for the log and failed rounds")
    return parser.parse_args()


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder.resolve()


def play(round_: Round, arguments: argparse.Namespace) -> dict[str, Any] | None:
    """The round's entry in the log, unless it was interrupted."""
    folder = fresh(arguments.folder / f"seed-{round_.seed}")
    try:
        outcome = runner.run(round_, folder, not arguments.no_agent)
    except Exception:
        outcome = runner.Outcome([f"unreadable output: {traceback.format_exc()}"])
    if runner.must_stop.is_set():
        return None
    entry = {"seed": round_.seed, "jdk": round_.jdk.version, "gc": round_.collector}
    entry |= vars(outcome) | {"choices": round_.choices}
    lines = [f"{round_.title}: {outcome.storm_seconds:.0f} s, {outcome.files_checked} files"]
    if outcome.faults:
        lines += [f"FAULT {fault}" for fault in outcome.faults]
        lines.append(" ".join(f"{name}={value}" for name, value in round_.choices.items()))
        lines.append(f"kept in {folder}")
        fixed = "".join(f" --set {name}={value}" for name, value in arguments.set)
        lines.append(
            f"again: --seed {round_.seed} --rounds 1 --seconds {round_.seconds:g} "
            f"--jdk {round_.jdk.version} --gc {round_.collector}{fixed}"
        )
    else:
        fresh(folder)
    if outcome.faults and not outcome.files_checked and not arguments.no_agent:
        control = runner.run(round_, folder / "without-agent", has_agent=False).faults
        if not runner.must_stop.is_set():
            entry["faults_without_agent"] = control
            lines.append(
                f"without the agent: {'; '.join(control) or 'clean, so the fault is ours'}"
            )
    print("\n    ".join(lines), flush=True)
    return entry


def work(rounds: Iterator[Round], arguments: argparse.Namespace) -> list[dict[str, Any]]:
    entries = []
    deadline = time.monotonic() + arguments.minutes * 60
    for round_ in rounds:
        if entry := play(round_, arguments):
            entries.append(entry)
            with (arguments.folder / "rounds.jsonl").open("a") as log:
                log.write(json.dumps(entry) + "\n")
        if runner.must_stop.is_set() or time.monotonic() > deadline:
            break
    return entries


def summarise(entries: list[dict[str, Any]]) -> bool:
    clean = [entry for entry in entries if not entry["faults"]]
    seconds: Counter[tuple[int, str]] = Counter()
    for entry in clean:
        seconds[entry["jdk"], entry["gc"]] += entry["storm_seconds"]
    for (version, collector), total in sorted(seconds.items()):
        print(f"JDK {version} {collector:14} {total / 60:6.1f} min")
    print(f"{len(clean)} of {len(entries)} rounds were clean, for {seconds.total() / 60:.1f} min")
    return len(clean) == len(entries)


def main() -> bool:
    arguments = parse_arguments()
    chosen = [jdks.find_jdk(version) for version in arguments.jdk or jdks.VERSIONS]
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.starve:
        for jdk, is_famine in itertools.product(chosen, (False, True)):
            folder = fresh(arguments.folder / "starved")
            options = f"{starve.OPTIONS},loop=1s,maxfiles=2,http=127.0.0.1:{free_port()}"
            count = starve.starve(jdk, folder, STARVED_PLACE_FRAMES, is_famine, options)
            print(f"JDK {jdk.version}: failed {count} places{' and all after' * is_famine}")
        return True

    collectors = arguments.gc or jdks.COLLECTOR_FLAGS
    cells = [(jdk, name) for jdk in chosen for name in collectors if jdks.has_collector(jdk, name)]
    if not cells:
        sys.exit("none of the chosen JDKs has a chosen collector")
    launch.class_path()
    async_profiler()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: runner.must_stop.set())
    seeds = itertools.islice(itertools.count(arguments.seed), arguments.rounds)
    # Unlike a generator, a map can be shared between threads.
    fixed = dict(arguments.set)
    rounds = map(lambda seed: plan_round(seed, cells, arguments.seconds, fixed), seeds)  # noqa: C417
    with ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = [pool.submit(work, rounds, arguments) for _ in range(arguments.jobs)]
        return summarise([entry for job in jobs for entry in job.result()])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
