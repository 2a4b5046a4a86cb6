"""Estimates and exact totals match workloads whose allocations are known."""

import json
import math
from typing import NamedTuple

import pytest

from harness.sampling import SIGMAS, assert_within, relative_sigma

KIB = 1024
MIB = 1024 * KIB
SITE_LIMIT = 0.03


class Mix(NamedTuple):
    interval: int
    sites: list[tuple[int, int]]  # for each, its object size and its bytes in a turn
    flags: tuple[str, ...] = ()


def interleaved(*sizes):
    return [(size, KIB) for size in sizes]


def fixed_tlab(size):
    return (f"-XX:TLABSize={size}", "-XX:-ResizeTLAB")


MIXES = {
    "10_to_90": Mix(4 * KIB, [(64, 64), (64, 9 * 64)]),
    "all_sizes": Mix(
        8 * KIB, interleaved(16, 104, KIB, 6 * KIB, 8 * KIB, 12 * KIB, 128 * KIB, 8 * MIB)
    ),
    "runs_between_large_arrays": Mix(8 * KIB, [(32, 512 * KIB), (2 * MIB, 2 * MIB)]),
    "short_runs_between_arrays_outside_the_tlab": Mix(
        8 * KIB, [(32, 8 * KIB), (40 * KIB, 40 * KIB)], fixed_tlab("32k")
    ),
    "arrays_near_the_tlab_size": Mix(
        8 * KIB, interleaved(64, 3 * KIB, 8 * KIB, 15 * KIB, 17 * KIB), fixed_tlab("16k")
    ),
    "tiny_tlabs": Mix(8 * KIB, interleaved(48, 400, 1504, 3000), fixed_tlab("2k")),
}
# Enough for SIGMAS of noise to fit in SITE_LIMIT, and a tenth more.
SITE_SAMPLES = 1.1 * (SIGMAS / SITE_LIMIT) ** 2


def record_sites(jvm, mix, turns, agent):
    """The profile, and a comparison for the bytes and for the objects of each site."""
    arguments = [f"{size}:{turn_bytes}" for size, turn_bytes in mix.sites]
    profile = jvm.record("SiteMix", turns, *arguments, agent=agent, flags=mix.flags).profile
    truth = {name: int(value) for name, value in jvm.truth().items()}
    measured_bytes = truth.pop("measured")
    assert sum(truth.values()) == pytest.approx(measured_bytes, rel=1e-4), "wrong object sizes"

    space, objects = profile.by_site("alloc_space"), profile.by_site("alloc_objects")
    comparisons = {}
    for (site, site_bytes), (size, _) in zip(truth.items(), mix.sites, strict=True):
        sigma = relative_sigma(site_bytes, size, mix.interval)
        comparisons[f"{site}, bytes in {size} B objects"] = space[site], site_bytes, sigma
        comparisons[f"{site}, objects"] = objects[site], site_bytes // size, sigma
    return profile, comparisons


def check_mix(jvm, mix):
    turns = math.ceil(SITE_SAMPLES * mix.interval / min(bytes_ for _, bytes_ in mix.sites))
    profile, comparisons = record_sites(jvm, mix, turns, f"alloc={mix.interval}")
    assert_within(SITE_LIMIT, comparisons)
    exact_bytes = profile.total("exact_alloc_space")
    assert profile.total("alloc_space") == pytest.approx(exact_bytes, rel=SITE_LIMIT)


@pytest.mark.parametrize("mix", MIXES)
def test_sites_are_within_3_percent(jvm_per_collector, mix):
    check_mix(jvm_per_collector, MIXES[mix])


def test_sites_are_within_3_percent_without_tlabs(jvm_per_jdk):
    check_mix(jvm_per_jdk, Mix(8 * KIB, interleaved(256, 8 * KIB), ("-XX:-UseTLAB",)))


def test_default_options_give_an_unbiased_profile_that_pprof_opens(jvm_per_jdk, go_pprof):
    # Sized for the longest interval that the budget may choose.
    mix = Mix(8 * MIB, [(size, 16 * KIB) for size in (256, 64 * KIB, 512 * KIB)])
    profile, comparisons = record_sites(jvm_per_jdk, mix, 2 * MIB, "")
    assert_within(0.10, comparisons)
    assert profile.facts["stacks"] == "fast"
    assert profile.facts["gaps"] == "own"

    [path] = jvm_per_jdk.folder.glob("*.pb.gz")
    top = go_pprof("-top", "-unit=B", "-sample_index=alloc_space", path)
    rows = {row[5]: row for row in map(str.split, top.splitlines()) if len(row) > 5}
    cumulative_bytes = rows["SiteMix.site1"][3]
    assert cumulative_bytes == f"{profile.total('alloc_space', frame='SiteMix.site1')}B"


@pytest.mark.parametrize(
    ("options", "interval"),
    [("budget=0.001", 8 * MIB), ("budget=100", None), ("budget=0.001,alloc=512k", None)],
)
def test_only_alloc_auto_is_stretched_and_only_over_its_budget(jvm, options, interval):
    profile = jvm.record("SiteMix", 8 * KIB, f"{KIB}:{MIB}", agent=options).profile
    assert profile.count("alloc_cost_nanos") > 0
    stated = int(profile.facts["alloc_interval_bytes"])
    if interval:
        assert int(profile.facts["stretched_interval_bytes"]) == interval
        mean = profile.total("alloc_space") // profile.total("alloc_samples")
        assert stated == min(mean, interval)
    else:
        assert "stretched_interval_bytes" not in profile.facts
        assert stated == 512 * KIB


def test_short_threads_beside_a_long_one_are_within_4_percent(jvm_per_collector):
    threads, objects, size, interval = 25_000, 120, 128, 16 * KIB
    profile = jvm_per_collector.record(
        "ShortThreads", threads, objects, size, agent=f"alloc={interval}"
    ).profile

    site_bytes = threads * objects * size
    sigma = relative_sigma(site_bytes, size, interval)
    space = profile.by_site("alloc_space")
    sites = ["ShortThreads.inShortThread", "ShortThreads.inLongThread"]
    assert_within(0.04, {site: (space[site], site_bytes, sigma) for site in sites})

    # A thread reads its own counter just before it ends, which allocates a little.
    uncounted = profile.total("exact_alloc_space", thread="short")
    uncounted -= int(jvm_per_collector.truth()["short"])
    assert 0 <= uncounted <= threads * 64


def test_threads_of_one_object_give_next_to_no_samples(jvm_per_collector):
    profile = jvm_per_collector.record("OneObjectThreads", 100, agent="alloc=512k").profile
    # 1,600 bytes should give 0.003 samples, so 3 come once in 200 million runs.
    assert profile.total("exact_alloc_space", thread="brief") == 100 * 16
    assert profile.total("alloc_samples", thread="brief") < 3


def test_idle_threads_across_collections_are_within_10_percent(jvm_per_collector):
    threads, collections, objects, size, interval = 200, 200, 32, 64, 16 * KIB
    profile = jvm_per_collector.record(
        "IdleThreads", threads, collections, objects, size, agent=f"alloc={interval}"
    ).profile
    truth = jvm_per_collector.truth()
    assert int(truth["collections"]) >= collections

    site_bytes = threads * collections * objects * size
    sigma = relative_sigma(site_bytes, size, interval)
    comparisons = {
        "site": (profile.total("alloc_space", frame="IdleThreads.work"), site_bytes, sigma),
        "threads": (profile.total("alloc_space", thread="idle"), int(truth["idle"]), sigma),
    }
    assert_within(0.10, comparisons)


def test_each_of_1000_threads_is_sampled_and_counted_exactly(jvm_per_collector):
    # At 64 intervals each, no thread escapes sampling by chance. C2 is off because a thread that
    # asks for it allocates the class's string constants, even on its way out, after it was read.
    profile = jvm_per_collector.record(
        "ManyThreads", 1000, 256 * KIB, 64, agent="alloc=4k", flags=["-XX:TieredStopAtLevel=1"]
    ).profile
    truth = {name: int(value) for name, value in jvm_per_collector.truth().items()}
    assert len(truth) == 1000

    samples = profile.by_label("alloc_samples", "thread")
    assert [name for name in truth if not samples[name]] == []
    exact = profile.by_label("exact_alloc_space", "thread")
    assert {name: exact[name] for name in truth} == truth


def test_alloc_all_counts_a_million_objects_or_states_what_it_missed(jvm_per_collector):
    objects, size = 1_000_000, 16
    profile = jvm_per_collector.record("CountedObjects", objects, agent="alloc=all").profile

    for thread, class_name in [("main", "OnMain"), ("worker", "OnWorker")]:
        counted = profile.total("alloc_objects", leaf=f"CountedObjects${class_name}")
        stated_bytes = sum(
            profile.total("alloc_space", frame=frame, thread=thread)
            for frame in ["[unattributed]", "[lost]"]
        )
        assert objects / 2 < counted <= objects, thread
        assert (objects - counted) * size <= stated_bytes, thread


def test_error_bars_cover_the_truth_95_percent_of_the_time(jvm_per_collector):
    runs, threads, interval = 8, 250, 4 * KIB
    # Near the interval the variance is well below a Poisson count's, which a wrong bar would show.
    arguments = [threads, 200 * interval, 128, interval, 2 * interval]
    covered = 0
    estimates = set()
    for run in range(runs):
        report = jvm_per_collector.folder / f"{run}.json"
        agent = f"alloc={interval},file={report.name}"
        jvm_per_collector.run("ManyThreads", *arguments, agent=agent)
        rows = {row["name"]: row for row in json.loads(report.read_text())["threads"]}
        for name, true_bytes in jvm_per_collector.truth().items():
            covered += abs(rows[name]["value"] - int(true_bytes)) <= rows[name]["margin"]
        estimates.add(tuple(rows[f"living-{i}"]["value"] for i in range(1, threads, 2)))

    assert len(estimates) == runs, "two runs drew the same gaps"
    trials = runs * threads
    assert covered / trials == pytest.approx(0.95, abs=SIGMAS * math.sqrt(0.95 * 0.05 / trials))
