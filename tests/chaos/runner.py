"""Runs one round under a watchdog, and says what went wrong."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from chaos import launch, meddlers, sense
from chaos.plan import EXIT_STATUSES, Round
from harness.process import environment

POLL_SECONDS = 0.05
# A longer step of the clock means that the driver and its JVMs were stopped.
LONGEST_STEP_SECONDS = 2
# For each stage of a round. A JVM that is starved of CPU time is slow, but still reaches the next.
PATIENCE_SECONDS = 90
STAGE = re.compile(r"^(running|steps|ending)", re.M)
THREAD_DUMP_SECONDS = 3
ENDING_SIGNALS = {"sigterm": signal.SIGTERM, "sigkill": signal.SIGKILL}
# The JVM prints these about native code, and only the agent or another can deserve them.
JNI_COMPLAINT = re.compile(r"^(WARNING in native method|WARNING: JNI|FATAL ERROR).*", re.M)

must_stop = threading.Event()


@dataclass
class Outcome:
    faults: list[str]
    storm_seconds: float = 0
    files_checked: int = 0


def save_stacks(pid: int, folder: Path) -> None:
    os.kill(pid, signal.SIGQUIT)
    time.sleep(THREAD_DUMP_SECONDS)
    with (folder / "stacks.txt").open("w") as stacks:
        for task in Path(f"/proc/{pid}/task").iterdir():
            subprocess.run(["cat", task / "comm", task / "syscall"], stdout=stacks, stderr=stacks)
        if shutil.which("gdb"):
            command = ["gdb", "-batch", "-p", str(pid), "-ex", "thread apply all backtrace 30"]
            subprocess.run(command, stdout=stacks, stderr=stacks, stdin=subprocess.DEVNULL)


def start_meddlers(meddling: meddlers.Meddling, has_agent: bool) -> list[threading.Thread]:
    round_ = meddling.round
    wanted = {
        meddlers.attach: has_agent and round_["start"] == "attach",
        meddlers.send_commands: has_agent and round_["control"] == "command",
        meddlers.scrape: has_agent and round_["relay"] == "http",
        meddlers.debug: round_["neighbour"].startswith("debugger"),
    }
    threads = [threading.Thread(target=act, args=[meddling]) for act in wanted if wanted[act]]
    for thread in threads:
        thread.start()
    return threads


def has_ended(pid: int) -> bool:
    """Leaves it unreaped, so that no meddler can meet another process of that id."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def watch(meddling: meddlers.Meddling, has_agent: bool) -> Outcome:
    round_, folder, pid = meddling.round, meddling.folder, meddling.pid
    outcome = Outcome(meddling.faults)
    ending_signal = ENDING_SIGNALS.get(round_["ending"])
    threads = None
    events, stages = "", 0
    seconds, before = 0.0, time.monotonic()
    try:
        while not has_ended(pid) and not must_stop.wait(POLL_SECONDS):
            step = min(time.monotonic() - before, LONGEST_STEP_SECONDS)
            before = time.monotonic()
            seconds += step
            if (folder / "events.txt").exists():
                events = (folder / "events.txt").read_text()
            if (reached := len(STAGE.findall(events))) > stages:
                stages, seconds = reached, 0
            if "running" in events:
                outcome.storm_seconds += step
                threads = start_meddlers(meddling, has_agent) if threads is None else threads
            if ending_signal and "ending" in events:
                os.kill(pid, ending_signal)
                ending_signal = None
            if seconds > 2 * round_.seconds + PATIENCE_SECONDS:
                outcome.faults.append("hang: see stacks.txt and output.txt")
                save_stacks(pid, folder)
                break
    finally:
        meddling.is_over.set()
        os.kill(pid, signal.SIGKILL)
        for thread in threads or []:
            thread.join()
    return outcome


def describe_crash(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()[:20]
    telling = (
        line.strip("# ")
        for line in lines
        if re.match(r"# +(SIG|Internal|fatal|[CVJjv]  ?[\[\d~])", line)
    )
    return f"crash: {'; '.join(telling)}"


def run(round_: Round, folder: Path, has_agent: bool = True) -> Outcome:
    how = launch.prepare(round_, folder, has_agent)
    assignments = [f"{name}={value}" for name, value in how.environment.items()]
    (folder / "command.txt").write_text(shlex.join([*assignments, *how.command]) + "\n")
    with (folder / "output.txt").open("w") as output:
        jvm = subprocess.Popen(
            how.command,
            cwd=how.working_folder,
            env=environment(how.environment),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    with jvm:
        outcome = watch(meddlers.Meddling(round_, folder, jvm.pid), has_agent)
        cpu_nanos = time.clock_gettime_ns(~jvm.pid << 3 | 2) if has_ended(jvm.pid) else None
    outcome.faults += map(describe_crash, folder.glob("hs_err_pid*.log"))
    if not outcome.faults and jvm.returncode != EXIT_STATUSES[round_["ending"]]:
        outcome.faults.append(f"exit status {jvm.returncode}: see output.txt")
    printed = (folder / "output.txt").read_text(errors="replace")
    if not round_["neighbour"].startswith(("debugger", "async")):
        outcome.faults += sorted({complaint[0] for complaint in JNI_COMPLAINT.finditer(printed)})
    if "jtally: gave up waiting" in printed:
        outcome.faults.append("the agent held up a stop or the exit for as long as it may")
    if has_agent and not outcome.faults and not must_stop.is_set():
        outcome.files_checked, outcome.faults = sense.check_round(round_, folder, cpu_nanos)
    return outcome
