"""The choice of threads: threads=, setSampling and setSamplingInterval."""

import math

import pytest

from harness import api, pprof
from harness.api import GIB, KIB, MIB
from harness.sampling import assert_within

BYTES = 256 * MIB
SMALL_YOUNG_GENERATION = ["-XX:+UseSerialGC", "-Xmn8m"]  # it stays in the cache, which is quicker


def assert_nothing_hidden_shows(profile):
    assert profile.total("alloc_space", frame="Work.hidden") == 0
    assert profile.total("cpu", frame="Work.hidden") == 0


def assert_sampled_at(profile, interval, **labels):
    """Both the estimate of BYTES and the number of samples behind it."""
    estimate = profile.total("alloc_space", frame="Work.shown", **labels)
    samples = profile.total("alloc_samples", frame="Work.shown", **labels)
    bytes_per_sample = KIB / -math.expm1(-KIB / interval)
    comparisons = {
        f"bytes of {labels}": api.comparison(estimate, BYTES, interval),
        f"samples of {labels}": api.comparison(round(samples * bytes_per_sample), BYTES, interval),
    }
    assert_within(0.05, comparisons)


def test_ten_gigabytes_off_and_one_on_read_one(jvm_per_jdk):
    agent, flags = "threads=none,alloc=32k", SMALL_YOUNG_GENERATION
    profile = api.record(jvm_per_jdk, "Switches.tenOffOneOn", agent=agent, flags=flags).profile
    assert_within(0.04, {"all": api.comparison(profile.total("alloc_space"), GIB, 32 * KIB)})
    assert_nothing_hidden_shows(profile)
    assert 0 <= profile.total("exact_alloc_space", thread="worker") - 11 * GIB < MIB


def test_another_thread_switches_allocation_and_cpu(jvm_per_jdk):
    agent = "threads=none,alloc=16k,cpu=1ms"
    profile = api.record(jvm_per_jdk, "Switches.byAnotherThread", agent=agent).profile
    sampled = profile.total("alloc_space", thread="worker")
    assert_within(0.04, {"worker": api.comparison(sampled, 2 * BYTES, 16 * KIB)})
    assert profile.total("alloc_space", frame="[unattributed]") < 8 * MIB
    cpu = int(jvm_per_jdk.truth()["cpu"])
    assert profile.total("cpu", frame="Work.shown") == pytest.approx(cpu, rel=0.1)
    assert_nothing_hidden_shows(profile)


def test_estimates_stay_unbiased_across_many_changes(jvm_per_jdk):
    profile = api.record(jvm_per_jdk, "Switches.often", agent="threads=none,cpu=off").profile
    sampled = profile.total("alloc_space", frame="Work.shown")
    assert_within(0.05, {"shown": api.comparison(sampled, BYTES, 16 * KIB)})
    assert profile.total("alloc_space", frame="Work.hidden") == 0


def test_a_choice_made_in_advance_beats_the_patterns(jvm_per_jdk, tmp_path):
    api.run(jvm_per_jdk, "Switches.beforeTheThreadAndTheRecording")
    profile = pprof.read(tmp_path / "late.pb.gz")
    assert_sampled_at(profile, 8 * KIB, thread="chosen")
    assert_nothing_hidden_shows(profile)


def test_patterns_follow_late_and_renamed_threads(jvm_per_jdk):
    agent = "alloc=8k,cpu=1ms,threads=web-*,threads=!web-admin,threads=batch@4k"
    profile = api.record(jvm_per_jdk, "Switches.patterns", agent=agent).profile
    intervals = {"web-1": 8, "web-late": 8, "web-renamed": 8, "batch": 4}
    for thread, interval in intervals.items():
        assert_sampled_at(profile, interval * KIB, thread=thread)
        assert profile.total("cpu", frame="Work.shown", thread=thread) > 0
    assert_nothing_hidden_shows(profile)
    for thread, counted in jvm_per_jdk.truth().items():
        assert 0 <= profile.total("exact_alloc_space", thread=thread) - int(counted) < MIB


@pytest.mark.since_jdk(21)
def test_the_switch_and_the_labels_follow_virtual_threads(jvm_per_jdk):
    agent, flags = "alloc=8k,cpu=1ms,threads=web-*", api.ONE_CARRIER
    profile = api.record(jvm_per_jdk, "Virtuals.sampling", agent=agent, flags=flags).profile
    for tenant in ("chosen", "named"):
        assert_sampled_at(profile, 8 * KIB, tenant=tenant)
        assert profile.total("cpu", frame="Work.shown", tenant=tenant) > 0
    assert_nothing_hidden_shows(profile)
