"""What a profiler adds to a whole program."""

from collections.abc import Callable

from bench.estimate import (
    Estimate,
    estimate_average,
    estimate_quotient,
    estimate_ratio,
    print_goal,
)
from bench.rounds import Measurement, Results
from bench.tools import BASELINE

PERCENT = 100
GOAL_PERCENT, WORST_PERCENT = 0.5, 1
# Each tool should cost at most this share of its peer.
GOALS = [
    ("jtally-default", "async-all", 1 / 2),
    ("jtally-default", "jfr-profile", 1 / 2),
    ("jtally-512k", "async-all", 1 / 5),
]

Shares = dict[str, dict[str, Estimate]]  # by tool, then by program


def process_share(runs: list[Measurement], results: Results) -> Estimate | None:
    if BASELINE not in results:
        return None
    baseline = [run.cpu_seconds for run in results[BASELINE]]
    added = [run.cpu_seconds - seconds for run, seconds in zip(runs, baseline, strict=True)]
    return estimate_ratio(added, baseline)


def metered_share(runs: list[Measurement], _: Results) -> Estimate | None:
    """Of the rest of the same run, which leaves out how much runs differ."""
    if not runs[0].parts:
        return None
    rest = [run.cpu_seconds - run.metered_seconds for run in runs]
    return estimate_ratio([run.metered_seconds for run in runs], rest)


def gather(
    programs: dict[str, Results], share_of: Callable[[list[Measurement], Results], Estimate | None]
) -> Shares:
    shares: Shares = {}
    for program, results in programs.items():
        for tool, runs in results.items():
            if tool != BASELINE and (share := share_of(runs, results)):
                shares.setdefault(tool, {})[program] = share
    return shares


def in_percent(share: Estimate) -> Estimate:
    return Estimate(PERCENT * share.value, PERCENT * share.error)


def report_shares(title: str, shares: Shares) -> None:
    if not shares:
        return
    means = {tool: estimate_average(list(each.values())) for tool, each in shares.items()}
    print(f"\n{title}\n{'':<10}" + "".join(f"{tool:>18}" for tool in shares))
    programs = next(iter(shares.values()))
    rows = {name: [each[name] for each in shares.values()] for name in programs}
    for name, row in (rows | {"mean": list(means.values())}).items():
        print(f"{name:<10}" + "".join(f"{in_percent(share).show(2):>18}" for share in row))
    if default := shares.get("jtally-default"):
        print_goal("jtally-default, mean", in_percent(means["jtally-default"]), GOAL_PERCENT, 2)
        print_goal("jtally-default, worst", in_percent(max(default.values())), WORST_PERCENT, 2)
    for tool, peer, target in GOALS:
        if {tool, peer} <= means.keys():
            print_goal(f"{tool} / {peer}", estimate_quotient(means[tool], means[peer]), target)


def report(programs: dict[str, Results]) -> None:
    report_shares("% added to the process's CPU time", gather(programs, process_share))
    report_shares("% in the tool's own code, metered", gather(programs, metered_share))
