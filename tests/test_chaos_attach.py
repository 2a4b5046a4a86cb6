"""An attach that goes wrong leaves the JVM as it was."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

import pytest

from harness import background, process, resident
from harness.cpu import read_threads
from harness.paths import JTALLY

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000
OTHER_GROUP = 54321


@contextlib.contextmanager
def held(pid, thread_name):
    """Stops one thread of our child, as a busy machine might."""
    (tid,) = (int(tid) for tid, name in read_threads(pid, "comm").items() if thread_name in name)
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    for request in (PTRACE_SEIZE, PTRACE_INTERRUPT):
        assert ptrace(request, tid, None, None) == 0, os.strerror(ctypes.get_errno())
    os.waitpid(tid, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, tid, None, None)


def sleeps(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("\nvoluntary_ctxt_switches:")[1].split()[0])


def test_ctrl_c_before_the_jvm_answers_brings_no_thread_dump(jvm, tmp_path):
    with resident.start(jvm.command("Resident"), tmp_path) as app, contextlib.ExitStack() as stack:
        trigger = Path(f"/tmp/.attach_pid{app.pid}")
        with held(app.pid, "Signal Dispatch"):
            command = stack.enter_context(background.start([JTALLY, "record", app.pid], tmp_path))

            def let_it_poll():
                enough = sleeps(command.pid) + 10
                background.wait_until(
                    lambda: sleeps(command.pid) >= enough or command.poll() is not None
                )

            background.wait_until(trigger.exists)
            let_it_poll()
            command.send_signal(signal.SIGINT)
            let_it_poll()
        assert "interrupted" in background.finish(command)[1]
        assert not trigger.exists()
        app.do("late 1")
        app.finish()


def test_checked_jni_has_no_complaint_about_many_threads(jvm, jtally, tmp_path):
    command = jvm.command("Resident", flags=["-Xcheck:jni"])
    with resident.start(command, tmp_path) as app:
        app.do("idle 100")
        jtally("start", app.pid)
        app.finish()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root takes on the JVM's user")
def test_root_that_cannot_become_the_jvms_user_touches_nothing(jvm, tmp_path):
    as_group = ["setpriv", f"--regid={OTHER_GROUP}", "--clear-groups"]
    without_right = ["setpriv", "--inh-caps=-setgid", "--bounding-set=-setgid"]
    with resident.start([*as_group, *jvm.command("Resident")], tmp_path) as app:
        result = process.run([*without_right, JTALLY, "start", app.pid], tmp_path, status=1)
        assert "CAP_SETGID" in result.stderr
        assert not Path(f"/tmp/.java_pid{app.pid}").exists()
        app.finish()
