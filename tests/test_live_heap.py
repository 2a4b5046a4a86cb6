"""The live heap against known truth, on each collector. docs/testing.md lists the limits."""

import json
import math
import re

import pytest

from harness import api, pprof
from harness.api import GIB, KIB, MIB
from harness.paths import ROOT
from harness.sampling import SIGMAS, assert_within, relative_sigma

LEAKS = ("TwoLeaks.leakEarly", "TwoLeaks.leakLate")


def report(jtally, path, *options):
    return json.loads(jtally("report", path, "--json", *options).stdout)


def sigma_of(profile, column, **selection):
    return KIB * math.sqrt(profile.total(f"{column}_variance", **selection))


def kept_arrays(profile, column, site):
    return profile.sum_by(column, lambda sample: sample.names[:2])["byte[]", site]


def test_an_early_and_a_late_leak_of_2_gib(jvm_per_collector):
    """The early one is of arrays that G1 takes for humongous."""
    flags = ["-Xms6g", "-Xmx6g", "-XX:G1HeapRegionSize=2m"]
    sizes = (MIB + 8 * KIB, 4 * KIB)
    profile = jvm_per_collector.record(
        "TwoLeaks", 2048, *sizes, 4, agent="alloc=128k,cpu=off", flags=flags
    ).profile
    comparisons = {}
    for site, size in zip(LEAKS, sizes, strict=True):
        count, sigma = 2 * GIB // size, relative_sigma(2 * GIB, size, 128 * KIB)
        comparisons[site] = (kept_arrays(profile, "inuse_space", site), count * size, sigma)
        comparisons[f"{site} objects"] = (kept_arrays(profile, "inuse_objects", site), count, sigma)
    assert_within(0.06, comparisons)
    assert profile.total("inuse_space", frame="Heap.churn") < 2 * MIB
    assert profile.total("inuse_space", thread="main") > 3.7 * GIB
    assert int(profile.facts["live.heap_used_bytes"]) >= 4 * GIB - 2 * MIB


def test_a_full_table_is_thinned_without_bias(jvm_per_collector):
    """It is offered as many samples as 2 GiB leaks give at 64 KiB, ten times its size."""
    # Garbage shares the table until it is collected, which ZGC may put off for the whole run.
    # With an eighth as much as is kept, sigma is at most 4.2% even then.
    profile = jvm_per_collector.record(
        "TwoLeaks", 128, KIB, KIB, 32, agent="alloc=4k,memory=4m,cpu=off", flags=["-Xmx1g"]
    ).profile
    assert int(profile.facts["live.thinnings"]) > 0
    assert not profile.notes
    for site in LEAKS:
        sigma = sigma_of(profile, "inuse_space", frame=site)
        assert sigma < 0.05 * 128 * MIB
        assert abs(kept_arrays(profile, "inuse_space", site) - 128 * MIB) < SIGMAS * sigma


def test_a_slow_leak_beside_churn_ranks_first(jvm_per_collector, jtally):
    recording = jvm_per_collector.record(
        "SlowLeak", 4, 0, agent="alloc=16k,cpu=off", flags=["-Xms96m", "-Xmx96m"]
    )
    leaks = report(jtally, recording.path, "--view", "leaks")["leaks"]
    assert [(leak["method"], leak["class"]) for leak in leaks] == [("SlowLeak.leak", "byte[]")]
    # The rate comes from the last two thirds.
    limit = SIGMAS * relative_sigma(4 * MIB * 2 // 3, KIB, 16 * KIB)
    rate = 4 * MIB / float(jvm_per_collector.truth()["seconds"])
    assert leaks[0]["per_second"] == pytest.approx(rate, rel=limit)


def test_the_peak_and_unloaded_classes(jvm_per_collector, jtally):
    jvm = jvm_per_collector
    recording = api.record(
        jvm, "Peaks.unloading", "Peaks.task", agent="alloc=32k,cpu=off", flags=["-Xmx1g"]
    )
    profile = recording.profile
    holding = pprof.read(jvm.folder / "holding.pb.gz")
    sigma = relative_sigma(300 * MIB, 64 * KIB, 32 * KIB)
    assert_within(
        0.06,
        {
            "then": (holding.total("inuse_space", task="import"), 300 * MIB, sigma),
            "peak": (profile.total("peak_space", task="import"), 300 * MIB, sigma),
            "dead": (profile.total("dead_space", task="import"), 300 * MIB, sigma),
        },
    )
    assert profile.total("inuse_space", task="import") < MIB
    peak = report(jtally, recording.path, "--view", "peak")
    assert peak["sites"][0]["method"] == "Peaks.hold"
    assert (peak["labels"][0]["key"], peak["labels"][0]["name"]) == ("task", "import")

    source = (ROOT / "tests" / "api" / "Peaks.java").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "orphans' line" in text)
    top = report(jtally, recording.path, "--view", "live")["sites"][0]
    assert (top["method"], top["line"], top["class"]) == ("Peaks$Plugin.get", line, "long[]")
    assert top["value"] == pytest.approx(
        8 * MIB, rel=SIGMAS * relative_sigma(8 * MIB, KIB, 32 * KIB)
    )


@pytest.mark.parametrize("flag", ["ExitOnOutOfMemoryError", "CrashOnOutOfMemoryError", None])
def test_a_profile_names_what_filled_the_heap(jvm_per_collector, jtally, flag):
    jvm = jvm_per_collector
    flags = ["-Xmx96m", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=expected-crash.txt"]
    flags += [f"-XX:+{flag}"] if flag else []
    # Until it has collected its old generation, nothing tells its leaks from garbage, and these
    # flags end the JVM as that collection fails. Whether it starts one sooner is up to its timer.
    is_generational_z = jvm.collector == "GenZ" or (jvm.collector == "Z" and jvm.jdk.version >= 24)
    collect_at = [8] if flag and is_generational_z else []
    result = jvm.run("FullHeap", *collect_at, agent="file=full.pb.gz", flags=flags, status=None)
    assert result.returncode != 0
    assert re.search("OutOfMemory", result.stdout + result.stderr)
    shown = report(jtally, "full.pb.gz", "--view", "leaks")
    assert (shown["kept"][0]["method"], shown["kept"][0]["class"]) == ("FullHeap.leak", "long[]")
    assert shown["kept"][0]["kept_bytes"] > 16 * MIB
    assert "FullHeap.leak" in jtally("report", "full.pb.gz", "--view", "leaks").stdout
    if not flag:
        assert shown["live_heap"]["out_of_memory"]


def test_large_garbage_is_neither_held_nor_reported(jvm_per_collector):
    """A weak reference holds such arrays in G1's and generational ZGC's young collections."""
    jvm = jvm_per_collector
    flags = ["-Xms192m", "-Xmx192m", "-Xlog:gc:file=gc.txt"]
    profile = jvm.record("ArrayChurn", 48, 800, flags=flags).profile
    limit = SIGMAS * relative_sigma(48 * MIB, KIB, 512 * KIB)
    assert profile.total("inuse_space", frame="ArrayChurn.keep") == pytest.approx(
        48 * MIB, rel=limit
    )
    log = (jvm.folder / "gc.txt").read_text()
    if profile.facts["gc"] in ("G1", "generational Z"):
        # One may be in use, or two in a concurrent cycle.
        assert profile.total("inuse_space", frame="ArrayChurn.churn") <= 8 * MIB
        assert "Pause Full" not in log
    else:
        assert profile.total("dead_space", frame="ArrayChurn.churn") > 600 * MIB


def test_views_of_one_run(jvm, jtally):
    recording = jvm.record("SlowLeak", 3, 64, agent="alloc=16k", flags=["-Xmx96m", "-Xmn32m"])
    path, profile = recording.path, recording.profile
    summary = report(jtally, path)
    heap = summary["live_heap"]
    assert heap["direct_bytes"] >= 3 * 128 * 64 * KIB
    assert list(heap["off_heap_growth"]) == ["direct"]
    assert heap["resident_bytes"] > heap["heap_used_bytes"] > 11 * MIB
    assert heap["metaspace_bytes"] > 0
    assert heap["predating_bytes"] is None
    text = jtally("report", path).stdout
    assert re.search(r"^Live heap .* the JVM counted", text, re.M)
    assert re.search(r"growth off the heap: .*/s in direct buffers", text)
    assert re.search(r"^Leaks .*\n  SlowLeak.leak .*/s", text, re.M)
    assert max(map(len, text.splitlines())) <= 100

    rows = report(jtally, path, "--view", "lifetimes")["lifetimes"]
    lifetimes = {row["method"]: row for row in reversed(rows)}
    churn, cache = lifetimes["Heap.churn"], lifetimes["SlowLeak.fillCache"]
    assert churn["dead_young_bytes"] > 0.99 * churn["dead_bytes"] > GIB
    assert churn["mean_life_millis"] < cache["mean_age_millis"] / 4
    assert cache["dead_bytes"] == 0
    assert report(jtally, path, "--view", "young")["sites"][0]["method"] == "Heap.churn"

    survived = profile.by_label("inuse_space", "survived")
    old = sum(size for count, size in survived.items() if int(count) >= 16)
    assert 0 < old < profile.total("inuse_space")
    assert report(jtally, path, "--survived", 16)["total"]["value"] == old
    assert "a number of collections" in jtally("report", path, "--survived", "x", status=2).stderr

    jtally("report", path, "--focus", "fillCache", "-o", "cache.pb.gz")
    assert not any(
        "SlowLeak.leak" in text for text in pprof.read(jvm.folder / "cache.pb.gz").strings
    )
    assert "no site keeps growing" in jtally("report", "cache.pb.gz", "--view", "leaks").stdout
    assert report(jtally, path, "--focus", "SlowLeak.leak")["leaks"] == summary["leaks"]


def test_a_late_start_says_what_predates_it(jvm, jtally):
    api.run(jvm, "Peaks.lateStart", flags=["-XX:+UseSerialGC"])
    shown = report(jtally, "late.pb.gz", "--view", "live")
    limit = SIGMAS * relative_sigma(16 * MIB, 64 * KIB, 32 * KIB) * 16 * MIB
    assert shown["total"]["value"] == pytest.approx(16 * MIB, abs=limit)
    # The JVM's own objects predate it too, and the first recording's may be left as filler.
    assert 64 * MIB - limit < shown["live_heap"]["predating_bytes"] < 96 * MIB
    assert "predates the recording" in jtally("report", "late.pb.gz").stdout


def test_live_off_keeps_only_the_timeline(jvm, jtally):
    recording = jvm.record("SlowLeak", 1, 0, agent="live=off", flags=["-Xmx96m"])
    profile = recording.profile
    assert not [column for column in profile.columns if re.match("inuse|peak|dead", column)]
    allocated = [int(text) for text in profile.facts["live.timeline.alloc_bytes"].split()]
    assert allocated == sorted(allocated)
    assert allocated[-1] == pytest.approx(profile.total("alloc_space"), abs=8 * MIB)
    assert "live.timeline.heap_used_bytes" in profile.facts
    assert "inuse_space" in jtally("report", recording.path, "--view", "leaks", status=1).stderr


def test_g1_is_understood_without_its_counters(jvm):
    flags = ["-XX:+UseG1GC", "-XX:-UsePerfData", "-Xmx96m", "-XX:InitiatingHeapOccupancyPercent=0"]
    flags += ["-XX:-G1UseAdaptiveIHOP"]
    profile = jvm.record("SlowLeak", 1, 0, agent="alloc=16k", flags=flags).profile
    assert profile.total("peak_space", frame="SlowLeak.fillCache") > 4 * MIB
    assert profile.total("peak_space", frame="Heap.churn") < 2 * MIB
