"""Short rounds of `make chaos`, and one for each fault that it has found."""

import os
import signal
import subprocess
import sys

import pytest

from chaos import runner, starve
from chaos.plan import CHOICES, plan_round
from harness import api, process
from harness import jdk as jdks
from harness.jvm import Jvm
from harness.paths import native_library

CALM = {
    "compiler": "tiered",
    "tlab": "usual",
    "layout": "usual",
    "jni": "plain",
    "libjvm": "whole",
    "place": "usual",
    "heap": "roomy",
    "neighbour": "none",
    "handler": "none",
    "probe": "none",
    "registers": "true",
    "freed": "reused",
    "start": "launch",
    "control": "flush",
    "ending": "return",
    "alloc": "16k",
    "memory": "32m",
    "stacks": "fast",
    "files": "one",
    "relay": "none",
}


def play(jdk, collector, folder, seconds, **choices):
    round_ = plan_round(jdk.version, [(jdk, collector)], seconds, CALM | choices)
    outcome = runner.run(round_, folder)
    assert not outcome.faults, f"see {folder}"
    assert outcome.files_checked


def test_consecutive_seeds_take_every_choice(jvm):
    count = max(map(len, CHOICES.values()))
    cells = [(jvm.jdk, name) for name in jdks.COLLECTOR_FLAGS]
    rounds = [plan_round(seed, cells, 1, {}) for seed in range(2 * count)]
    assert {round_.collector for round_ in rounds} == set(jdks.COLLECTOR_FLAGS)
    for name, values in CHOICES.items():
        assert {round_[name] for round_ in rounds} >= set(values) - {"compact"}


def test_all_storms_at_once(jdk, tmp_path):
    choices = {"compiler": "tiny-cache", "handler": "after", "control": "restart"}
    play(jdk, "G1", tmp_path, 2, ending="exit", **choices)


def test_the_walker_survives_any_registers(jdk, tmp_path):
    storms = "calls,unload,deoptimise,virtual,wild"
    play(jdk, "Serial", tmp_path, 1.5, registers="wild", storms=storms)


def test_bytes_that_raise_no_event_are_owned_up_to(jdk, tmp_path):
    """Before JDK 21, compiled code takes them straight from the serial collector's eden."""
    play(jdk, "Serial", tmp_path, 1, tlab="none", storms="witness,garbage")


@pytest.mark.matrix_only
@pytest.mark.parametrize("probe", ["none", "gaps"])
def test_threads_attach_under_a_debugger_on_jdk_21(tmp_path, probe):
    """With the JVM's own gaps, no event tells of a thread's first state."""
    storms = "attached,attached,virtual,scopes,restart"
    choices = {"neighbour": "debugger-first", "control": "restart", "storms": storms}
    play(jdks.find_jdk(21), "G1", tmp_path, 2, probe=probe, **choices)


@pytest.mark.matrix_only
def test_another_profilers_breakpoints_may_stop_our_threads(jvm, tmp_path):
    """Without the heap sampler, async-profiler traps every thread that takes a new TLAB."""
    choices = {"neighbour": "async-last", "control": "restart", "storms": "restart,garbage"}
    play(jvm.jdk, "G1", tmp_path, 1, **choices)


@pytest.mark.matrix_only
@pytest.mark.parametrize("version", [21, 25])
def test_checked_jni_does_not_make_zgc_keep_garbage(tmp_path, version):
    jvm = Jvm(jdks.find_jdk(version), "Z", tmp_path)
    recording = jvm.record("OneObjectThreads", 1, flags=["-Xcheck:jni"])
    assert "no live heap" in recording.stderr
    assert {"alloc_space", "inuse_space"} & set(recording.profile.columns) == {"alloc_space"}


def test_each_allocation_fails_in_turn(jvm, tmp_path):
    assert starve.starve(jvm.jdk, tmp_path, place_frames=2, is_famine=False) > 50


def test_the_quarantine_sees_a_write_after_free():
    program = """if True:
        from ctypes import CDLL, c_void_p, memset
        libc = CDLL(None)
        libc.malloc.restype = c_void_p
        libc.free.argtypes = [c_void_p]
        libc.free(block := libc.malloc(1000))
        memset(block + 800, 0, 8)
        for _ in range(40_000):
            libc.free(libc.malloc(1))
    """
    environment = os.environ | {"LD_PRELOAD": str(native_library("chaos_quarantine"))}
    result = subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == -signal.SIGABRT
    assert "write after free: 0 at 800 of 1000 bytes" in result.stderr


def test_a_failed_attach_leaves_no_pointer_to_its_thread(jvm_per_jdk):
    """The JVM frees the thread, but not the JVMTI state that sampling gave it."""
    environment = {"LD_PRELOAD": str(native_library("chaos_quarantine"))}
    library = native_library("failed_attaches")
    recording = jvm_per_jdk.record("FailedAttaches", library, env=environment)
    assert recording.stdout.split() == ["failed"] * 10


def test_the_agent_loads_among_attaching_threads(jvm_per_jdk):
    command = [*api.command(jvm_per_jdk, "Crowded"), native_library("attaching_threads")]
    assert int(process.run(command, jvm_per_jdk.folder).stdout) > 0
