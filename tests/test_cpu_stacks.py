"""A CPU sample's stack is whole and true, wherever the signal stopped the thread."""

import itertools
import re

import pytest

from harness.cpu import MILLI, share_noise
from harness.paths import ROOT, fetch, native_library

AGENT = "cpu=1ms,alloc=off"
ROOTED_SHARE = 0.995
LOOPS = ["arraycopy", "nanoTime", "hashes", "megamorphic", "zlib", "runtime"]
CALL_GRAPH = (ROOT / "tests" / "java" / "CallGraph.java").read_text().splitlines()
CALL_GRAPH_FLAGS = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,CallGraph::apart*",
    "-XX:CompileCommand=exclude,CallGraph::interpreted*",
]
EXECUTION_MODES = {"interpreter": ["-Xint"], "c1": ["-XX:TieredStopAtLevel=1"]}


def samples_of(profile, *threads):
    return [sample for sample in profile.samples("samples") if sample.labels["thread"] in threads]


def count(samples):
    return sum(sample.values["samples"] for sample in samples)


def assert_rooted(samples, root):
    """Before and after its Java code, a thread's stack is native down to its start."""

    def is_rooted(sample):
        runs_java = any(frame.file.endswith(".java") for frame in sample.frames)
        if runs_java and sample.names[-1] == root:
            return True
        if runs_java:
            return re.match(r"sun\.launcher\.|java\.lang\.(Thread\.|Shutdown\.)", sample.names[-1])
        return sample.frames[-1].file.startswith(("libc.", "libpthread."))

    astray = [sample for sample in samples if not is_rooted(sample)]
    # Among a few hundred samples, one is already a share that the limit does not allow.
    chance = 1 - ROOTED_SHARE
    allowed = max(chance * count(samples), 2)
    assert count(samples) >= 50
    assert count(astray) <= allowed, [sample.names for sample in astray]


def assert_calls_exist(samples):
    for sample in samples:
        own = [f for f in sample.frames if f.file == "CallGraph.java" and "<" not in f.name]
        for callee, caller in itertools.pairwise(own):
            assert callee.name.split(".")[-1] in CALL_GRAPH[caller.line - 1], sample.frames
        if own and sample.names[-1] == "java.lang.Thread.run":
            outermost = own[-1].name.split(".")[-1]
            assert outermost in ("everyKind", "megamorphic", "find"), sample.frames


def test_loops_over_stubs_and_intrinsics(jvm_per_jdk):
    # Only C2's code calls the hashes' stubs, so the loops must not outrun a starved compiler.
    flags = [*CALL_GRAPH_FLAGS, "-Xbatch"]
    profile = jvm_per_jdk.record("CpuLoops", 500, *LOOPS, agent=AGENT, flags=flags).profile
    assert_rooted(samples_of(profile, *LOOPS), "java.lang.Thread.run")
    assert_calls_exist(samples_of(profile, "megamorphic"))

    def activities(thread, pattern):
        """Of the samples with such a frame, named as FILE:NAME, under the loop's own method."""
        return {
            sample.labels["activity"]
            for sample in samples_of(profile, thread)
            if any(name.endswith(f".{thread}") for name in sample.names)
            and any(re.search(pattern, f"{frame.file}:{frame.name}") for frame in sample.frames)
        }

    # A stub has no file, unlike the JVM's functions of similar names that link a call.
    assert activities("arraycopy", r"^:\w+_arraycopy") == {"java"}
    assert activities("nanoTime", "vdso")
    assert activities("hashes", r"(?i):(sha|md5)\w+_implCompress")
    assert activities("megamorphic", "^:[iv]table") == {"java"}
    assert activities("zlib", r"^libz.*:deflate$") == {"native"}
    assert "vm" in activities("runtime", r"^libjvm.so:ObjArrayKlass::multi_allocate$")


@pytest.mark.parametrize("mode", EXECUTION_MODES)
def test_every_call_exists_before_c2(jvm_per_jdk, mode):
    flags = [*CALL_GRAPH_FLAGS, *EXECUTION_MODES[mode]]
    profile = jvm_per_jdk.record("CpuLoops", 800, "calls", agent=AGENT, flags=flags).profile
    assert_rooted(samples_of(profile, "calls"), "java.lang.Thread.run")
    assert_calls_exist(samples_of(profile, "calls"))


def test_every_call_exists_among_barriers(jvm_per_collector):
    flags = CALL_GRAPH_FLAGS
    profile = jvm_per_collector.record("CpuLoops", 800, "calls", agent=AGENT, flags=flags).profile
    assert_rooted(samples_of(profile, "calls"), "java.lang.Thread.run")
    assert_calls_exist(samples_of(profile, "calls"))


@pytest.mark.parametrize("program", ["javac", "h2"])
def test_real_programs_reach_their_root(jvm_per_jdk, program):
    arguments = [program]
    if program == "javac":
        sources = sorted((fetch("h2-sources") / "org/h2/mvstore/tx").glob("*.java"))
        arguments += ["-proc:none", "-encoding", "UTF-8", "-cp", fetch("h2"), "-d", "out", *sources]
    profile = jvm_per_jdk.record(
        "RealWork", 2500, *arguments, agent="cpu=1ms", jars=[fetch("h2")]
    ).profile
    assert_rooted(samples_of(profile, "main"), "RealWork.main")


def test_inlined_methods_read_30_to_70_without_safepoints(jvm_per_jdk):
    jvm_per_jdk.collector = "Serial"  # which puts no safepoint in a counted loop
    flags = [
        "-XX:-TieredCompilation",
        "-XX:CompileCommand=inline,CpuLoops::*",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+PrintInlining",
        "-Xbatch",
    ]
    recording = jvm_per_jdk.record("CpuLoops", 3000, "split", agent=AGENT, flags=flags)
    for method in "thirty", "seventy":
        assert re.search(rf"CpuLoops::{method} \(\d+ bytes\) +force inline", recording.stdout)
    profile = recording.profile
    thirty = profile.total("samples", frame="CpuLoops.thirty")
    both = thirty + profile.total("samples", frame="CpuLoops.seventy")
    assert both > 0.95 * profile.total("samples", frame="CpuLoops.split")
    assert thirty / both == pytest.approx(0.3, abs=share_noise(0.3, both))

    source = (ROOT / "tests" / "java" / "CpuLoops.java").read_text().splitlines()
    for sample in samples_of(profile, "split"):
        for callee, caller in itertools.pairwise(sample.frames):
            if callee.name in ("CpuLoops.thirty", "CpuLoops.seventy"):
                assert callee.name.split(".")[1] in source[caller.line - 1]


def test_native_frames_tame_and_wild(jvm_per_jdk):
    millis = 400
    library = native_library("native_work")
    profile = jvm_per_jdk.record("NativeWork", library, millis, "frames", agent=AGENT).profile

    tame = samples_of(profile, "tame")
    inner = [sample for sample in tame if sample.names[0] == "work_inner"]
    assert count(inner) > 0.8 * count(tame)
    for sample in inner:
        assert sample.names[1:4] == ("work_outer", "Java_NativeWork_spin", "NativeWork.spin")
        assert sample.names[-1] == "java.lang.Thread.run"
        assert (sample.frames[0].file, sample.labels["activity"]) == (library.name, "native")

    # The JVM knows where a thread left Java code, so garbage costs only native frames.
    wild = [sample for sample in samples_of(profile, "wild") if sample.names[0].startswith("wild_")]
    assert {sample.names[0] for sample in wild} == {"wild_return", "wild_frame", "wild_untabled"}
    for sample in wild:
        assert "NativeWork.spinWildly" in sample.names
        assert sample.names[-1] == "java.lang.Thread.run"

    # This thread has a compiler's name, and nobody announced it.
    foreign = [s for s in profile.samples("samples") if s.labels["thread"].startswith("C2 Comp")]
    foreign = [sample for sample in foreign if any(f.file == library.name for f in sample.frames)]
    assert {sample.labels["activity"] for sample in foreign} == {"native"}
    assert sum(sample.values["cpu"] for sample in foreign) > (2 * millis - 150) * MILLI
    assert any("run_foreign_thread" in sample.names for sample in foreign)
    assert any(sample.names[-1] == "[unwalkable]" for sample in foreign)


@pytest.mark.since_jdk(21)
def test_a_virtual_stack_is_whole_or_marked(jvm_per_jdk):
    # Only a frame of its own proves that a sample is from the bottom of the descent.
    flags = ["-XX:CompileCommand=dontinline,Cpu::spin"]
    profile = jvm_per_jdk.record("VirtualWork", 1500, agent=AGENT, flags=flags).profile
    for leaf in "VirtualWork.beforeYield", "VirtualWork.afterYield":
        samples = [
            sample
            for sample in profile.samples("samples")
            if {leaf, "Cpu.spin"} <= set(sample.names)
        ]
        assert count(samples) >= 20
        for sample in samples:
            if sample.names[-1] != "[incomplete]" or leaf.endswith("beforeYield"):
                assert sample.names.count("VirtualWork.descend") == 201
                assert "VirtualWork.task" in sample.names
