"""CPU time adds up, in total and by activity, to what the kernel's clocks say."""

import json
import re

import pytest

from harness import pprof
from harness.cpu import MILLI, TICK_NANOS, run_with_clocks, share_noise
from harness.jdk import stripped_copy
from harness.jvm import Jvm
from harness.paths import native_library

LIMIT = 0.02
ACTIVITIES = {"java", "native", "gc", "jit", "vm", "profiler"}
# A thread that ends takes its clock with it.
LASTING_THREADS = ["-XX:-UseDynamicNumberOfCompilerThreads"]
MIXED = ["gc=1500", "jit=700", "churn=200"]
COMPILING = re.compile(r"\[compiling [\w.$/+]+\.[\w$<>]+\]")


def record(jvm, *work, agent="cpu=1ms"):
    command = jvm.command("CpuMix", *work, agent=f"{agent},file=cpu.pb.gz", flags=LASTING_THREADS)
    clocks = run_with_clocks(command, jvm.folder)
    assert "jtally" not in clocks.stderr
    return pprof.read(jvm.folder / "cpu.pb.gz"), clocks.nanos


def kind_of(sample):
    """A clock cannot tell what a thread did, so these are the activities that have their own."""
    activity = sample.labels["activity"]
    if sample.labels.get("thread") == "VM Thread":
        assert activity in ("gc", "vm")
        return "vm thread"
    return activity if activity in ("gc", "jit", "profiler") else "application"


def assert_adds_up(profile, kernel, short_threads=0):
    assert set(profile.by_label("cpu", "activity")) <= ACTIVITIES
    assert profile.count("lost_samples") == 0
    total, truth = profile.total("cpu"), kernel.total()
    # A tick finds a short thread or misses it, and the profile cannot take back an excess.
    chance = min(MILLI / TICK_NANOS, 0.5)
    excess = short_threads and share_noise(chance, short_threads) * short_threads * TICK_NANOS
    assert -LIMIT * truth <= total - truth <= max(LIMIT * truth, excess)
    assert profile.count("process_cpu_nanos") == pytest.approx(truth, rel=LIMIT)
    assert profile.total("exact_cpu") == pytest.approx(truth, rel=LIMIT)
    assert profile.total("cpu", leaf="[unsampled]") <= 0.05 * truth + excess

    found = profile.sum_by("cpu", kind_of)
    found["application"] -= total - profile.count("process_cpu_nanos")
    shares = {kind: found[kind] / truth for kind in found | kernel}
    assert shares == pytest.approx({kind: kernel[kind] / truth for kind in shares}, abs=LIMIT)
    # Some collectors end their threads before the last file is written.
    exact = profile.sum_by("exact_cpu", kind_of)
    assert exact["gc"] == pytest.approx(kernel["gc"], abs=LIMIT * truth)
    own = profile.sum_by("exact_cpu", lambda s: s.labels["thread"].startswith("jtally "))[True]
    assert profile.count("agent_cpu_nanos") == exact["profiler"] == own


def assert_collections_are_gc(profile, kernel):
    """CpuMix asks the VM thread for little but collections."""
    collecting = (kernel["gc"] + kernel["vm thread"]) / kernel.total()
    assert collecting > 0.15
    found = profile.total("cpu", activity="gc") / kernel.total()
    assert found == pytest.approx(collecting, abs=LIMIT)


def assert_compilations_are_named(profile):
    stacks = profile.sum_by("samples", lambda s: s.labels["activity"] == "jit" and s.names[-2:])
    del stacks[False]
    named = {names: count for names, count in stacks.items() if COMPILING.fullmatch(names[0])}
    assert sum(named.values()) > 0.7 * stacks.total()
    tiers = {tier for _, tier in named}
    assert {"[C1 tier 3]", "[C2 tier 4]"} <= tiers
    assert all(re.fullmatch(r"\[C1 tier [123]\]|\[C2 tier 4\]", tier) for tier in tiers)
    assert any(method.startswith("[compiling java.util.regex.") for method, _ in named)


def test_every_collector_adds_up(jvm_per_collector):
    profile, kernel = record(jvm_per_collector, *MIXED, agent="cpu=1ms,alloc=off")
    assert_adds_up(profile, kernel, short_threads=200)
    assert_collections_are_gc(profile, kernel)


def test_a_gc_heavy_program_adds_up_at_the_default_interval(jvm_per_jdk, jtally):
    jvm_per_jdk.collector = "G1"
    profile, kernel = record(jvm_per_jdk, "gc=3000", agent="alloc=4m")
    assert profile.facts["cpu_interval_nanos"] == str(10 * MILLI)
    assert_adds_up(profile, kernel)
    assert_collections_are_gc(profile, kernel)
    assert profile.total("alloc_space", frame="CpuMix.collect") > 0
    user, system = profile.count("user_nanos"), profile.count("system_nanos")
    assert user > system > 0
    assert user + system == pytest.approx(kernel.total(), rel=LIMIT)
    report = json.loads(jtally("report", "cpu.pb.gz", "--json").stdout)
    rows = sum(row["value"] for row in report["activities"])
    assert rows == report["process_cpu"]["nanos"] == profile.count("process_cpu_nanos")


def test_a_jit_heavy_program_adds_up(jvm_per_jdk):
    profile, kernel = record(jvm_per_jdk, "jit=2000", agent="cpu=1ms,alloc=off")
    assert kernel["jit"] > 0.25 * kernel.total()
    assert_adds_up(profile, kernel)
    assert_compilations_are_named(profile)
    assert profile.total("cpu", activity="jit", frame="Compile::Optimize") > 0


def test_threads_that_live_for_a_millisecond_are_counted(jvm_per_jdk):
    threads = 2000
    profile, kernel = record(jvm_per_jdk, f"churn={threads}", agent="alloc=off")
    assert_adds_up(profile, kernel, short_threads=threads)
    truth = int(jvm_per_jdk.truth()["short_thread_nanos"])
    chance = truth / threads / TICK_NANOS
    # No thread lasts an interval, so a periodic timer would have no sample at all.
    assert profile.total("cpu", frame="CpuMix.liveForAMillisecond") == pytest.approx(
        truth, abs=share_noise(min(chance, 0.5), threads) * threads * TICK_NANOS
    )
    assert profile.total("exact_cpu", thread="short") >= truth


def test_a_stripped_jvm_adds_up(jdk, tmp_path):
    jvm = Jvm(stripped_copy(jdk, tmp_path / "jdk"), "Serial", tmp_path)

    profile, kernel = record(jvm, *MIXED, agent="cpu=1ms,alloc=off")
    assert profile.total("cpu", frame="Compile::Optimize") == 0, "the JVM still has its symbols"
    assert_adds_up(profile, kernel, short_threads=200)
    assert_collections_are_gc(profile, kernel)
    assert_compilations_are_named(profile)


def test_names_and_operations(jvm_per_jdk):
    jvm_per_jdk.collector = "Serial"
    millis = 200
    profile, _ = record(jvm_per_jdk, f"impostor={millis}", f"rename={millis}", "gc=300", "dump=300")

    impostor = profile.total("cpu", frame="CpuMix.impostor", thread="GC Thread#0")
    assert profile.total("cpu", thread="GC Thread#0", activity="gc") == 0
    assert profile.total("cpu", thread="GC Thread#0", activity="java") > 0.8 * impostor

    first, second = "first name", "a second name, longer than the kernel's"
    # A late signal carries its overruns into the next part, and a shared core makes signals late.
    for nanos in impostor, profile.total("cpu", thread=first), profile.total("cpu", thread=second):
        assert nanos == pytest.approx(millis * MILLI, abs=10 * TICK_NANOS)
    truth = int(jvm_per_jdk.truth()["renamed_nanos"])
    assert profile.total("exact_cpu", thread=second) == pytest.approx(truth, rel=LIMIT)

    operations = {
        (sample.labels["vm_operation"], sample.labels["activity"], sample.labels["thread"])
        for sample in profile.samples("cpu")
        if "vm_operation" in sample.labels
    }
    full = "SerialGCCollect" if jvm_per_jdk.jdk.version >= 25 else "GenCollectFull"
    assert {(full, "gc", "VM Thread"), ("ThreadDump", "vm", "VM Thread")} <= operations


@pytest.mark.parametrize("cpu", ["off", "10ms"])
def test_another_profiler_can_ask_for_activities(jvm_per_jdk, cpu):
    jvm_per_jdk.collector = "Serial"
    agent = f"cpu={cpu},alloc=off,file=cpu.pb.gz"
    command = jvm_per_jdk.command("CpuMix", "gc=700", "jit=700", agent=agent, flags=LASTING_THREADS)
    command.insert(command.index("-cp"), f"-agentpath:{native_library('activity_agent')}")
    kernel, stdout, stderr = run_with_clocks(command, jvm_per_jdk.folder)

    counts = {name: int(count) for name, count in map(str.split, stdout.splitlines())}
    assert set(counts) == ACTIVITIES
    assert counts["java"] > 0
    samples = sum(counts.values())
    for activity, kind in ("gc", "vm thread"), ("jit", "jit"):
        share = kernel[kind] / kernel.total()
        assert counts[activity] > 0
        assert counts[activity] / samples == pytest.approx(share, abs=share_noise(share, samples))

    if cpu == "off":
        assert stderr == ""
    else:
        [line] = stderr.splitlines()
        assert "other code uses SIGPROF and keeps it" in line
        profile = pprof.read(jvm_per_jdk.folder / "cpu.pb.gz")
        assert profile.total("cpu", frame="CpuMix.useLibraries") > 0
