"""What one sample costs."""

from statistics import mean

from bench.estimate import estimate_mean, estimate_ratio, print_goal
from bench.rounds import Results
from bench.tools import BASELINE

Costs = dict[str, list[float]]


def micros_of_process(results: Results) -> Costs:
    """The CPU time above that round's run without an agent."""
    return {
        tool: [
            1e6 * (run.cpu_seconds - baseline.cpu_seconds) / run.samples
            for run, baseline in zip(runs, results[BASELINE], strict=True)
        ]
        for tool, runs in results.items()
        if tool != BASELINE
    }


def micros_metered(results: Results) -> Costs:
    return {
        tool: [1e6 * run.metered_seconds / run.samples for run in runs]
        for tool, runs in results.items()
        if tool != BASELINE
    }


def print_table(results: Results, columns: dict[str, Costs]) -> None:
    print(f"\n{'tool':<14}{'CPU, s':>16}{'samples':>12}" + "".join(f"{h:>20}" for h in columns))
    for tool, runs in results.items():
        row = f"{tool:<14}{estimate_mean([run.cpu_seconds for run in runs]).show(2):>16}"
        if tool != BASELINE:
            row += f"{mean(run.samples for run in runs):>12,.0f}"
            row += "".join(f"{estimate_mean(each[tool]).show(2):>20}" for each in columns.values())
        print(row)
    print()


def compare(what: str, costs: Costs, tool: str, peer: str, target: float) -> None:
    if {tool, peer} <= costs.keys():
        print_goal(f"{tool} / {peer}, {what}", estimate_ratio(costs[tool], costs[peer]), target)


def report_allocation(results: Results, is_synthetic: bool) -> None:
    what = "in all" if BASELINE in results else "metered"
    costs = micros_of_process(results) if BASELINE in results else micros_metered(results)
    print_table(results, {"µs per sample": costs})
    compare(what, costs, "jtally", "async", 1 / 10 if is_synthetic else 1 / 5)
    if is_synthetic:
        compare(what, costs, "jtally", "async-mixed", 1 / 4)


def report_cpu(results: Results) -> None:
    process = micros_of_process(results) if BASELINE in results else {}
    metered = micros_metered(results)
    handler = {
        tool: [1e6 * run.parts["handler"].seconds / run.parts["handler"].calls for run in runs]
        for tool, runs in results.items()
        if tool != BASELINE
    }
    columns = {"µs per sample": process, "metered": metered, "in the handler": handler}
    print_table(results, {title: costs for title, costs in columns.items() if costs})
    compare("in all", process, "jtally-cpu", "async-cpu", 1)
    compare("metered", metered, "jtally-cpu", "async-cpu", 1)
    compare("in the handler", handler, "jtally-cpu", "async-cpu", 1 / 2)
