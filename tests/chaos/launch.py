"""The command that runs a round, with the agent or, to find whose fault a failure is, without."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from chaos.plan import API_STORMS, COMPILERS, LAYOUTS, STORMS, TLABS, Round
from harness.api import JAR
from harness.jdk import COLLECTOR_FLAGS, compile_folder, stripped_copy
from harness.jvm import SOURCE_FOLDERS
from harness.paths import AGENT, BUILD, async_profiler, native_library

RELAY = BUILD / "jtally-relay"
FEW_DESCRIPTORS = 32
STALLING_COLLECTORS = ("Z", "GenZ", "Shenandoah", "GenShenandoah")
COMMON_FLAGS = [
    "-Xmx256m",
    "-Xss2m",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,CallGraph::apart*",
    "-XX:CompileCommand=exclude,CallGraph::interpreted*",
]


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    working_folder: Path


def class_path() -> str:
    shared = os.pathsep.join(map(str, [JAR, compile_folder(SOURCE_FOLDERS[11], 11, "")]))
    return os.pathsep.join(
        [shared, str(compile_folder(Path(__file__).parent / "java", 11, shared))]
    )


def agent_options(round_: Round) -> list[str]:
    options = ["cpu=1ms", "flush=100ms", "account=tenant:20"]
    options += [f"{name}={round_[name]}" for name in ("alloc", "memory", "stacks")]
    if round_["threads"] == "patterns":
        options += ["threads=*", "threads=brief-*@512", "threads=named*@2k"]
    if round_["files"] == "loop":
        options += ["loop=2s", f"maxfiles={1000 if round_.is_one_recording else 2}"]
    if round_["relay"] == "http":
        options += [f"http=127.0.0.1:{round_.http_port}", "httpgc=on", f"relay={RELAY}"]
    return options


def neighbour_flags(round_: Round, folder: Path, has_agent: bool) -> list[str]:
    tool, _, order = round_["neighbour"].partition("-")
    if tool == "debugger":
        return ["-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"]
    if tool == "async":
        options = f"start,event=ctimer,interval=5ms,alloc=1m,file={folder}/async.jfr"
        return [f"-agentpath:{async_profiler()}={options}"]
    if tool == "jfr" and order == "first":
        return ["-XX:StartFlightRecording=settings=profile,disk=false"]
    if tool in ("twice", "copy") and has_agent and round_["start"] == "launch":
        library = shutil.copy(AGENT, folder / "libjtally-copy.so") if tool == "copy" else AGENT
        return [f"-agentpath:{library}=file={folder}/ignored.pb.gz"]
    return []


def agent_flags(round_: Round, folder: Path, has_agent: bool) -> list[str]:
    options = ",".join([*agent_options(round_), f"file={folder}/launch{round_.file_ending}"])
    if round_["place"] == "read-only":
        options += f",file=unwritable{round_.file_ending}"
    ours = [f"-agentpath:{AGENT}={options}"] if has_agent and round_["start"] == "launch" else []
    theirs = neighbour_flags(round_, folder, has_agent)
    flags = theirs + ours if round_["neighbour"].endswith("first") else ours + theirs
    if round_["handler"] in ("before", "libjsig"):
        flags.insert(0, f"-agentpath:{native_library('chaos_handler')}")
    return flags


def settings(round_: Round, folder: Path, has_agent: bool) -> dict[str, object]:
    """For Chaos.java."""
    storms = STORMS + (API_STORMS[round_["control"]] if has_agent and round_.has_api else [])
    storms += ["redefine"] if round_["classes"] == "redefined" else []
    if round_["neighbour"].startswith("async") and round_.collector in STALLING_COLLECTORS:
        storms.remove("virtual")  # They can hang its exit; see docs/reliability.md.
    if "storms" in round_.choices:
        storms = round_["storms"].split(",")
    if not has_agent:  # These would load it.
        storms = [storm for storm in storms if storm not in API_STORMS["restart"]]
    libraries = map(native_library, ("chaos_storms", "chaos_handler", "native_work"))
    dumps_must_work = (
        round_.is_one_recording
        and round_["start"] != "attach"
        and round_["place"] != "few-descriptors"
    )
    return {
        "folder": folder,
        "seed": round_.seed,
        "millis": round(round_.seconds * 1000),
        "storms": ",".join(storms),
        "libraries": ",".join(map(str, libraries)),
        "plugin": native_library("chaos_plugin"),
        "options": ",".join(agent_options(round_)),
        "fileEnding": round_.file_ending,
        "starts": has_agent and round_["start"] == "api",
        "dumpsMayFail": not dumps_must_work,
        "fewDescriptors": round_["place"] == "few-descriptors",
        "fills": round_["heap"] == "fills",
        # While others make garbage, Shenandoah collects for ever sooner than it would refuse.
        "refusesArrays": "Shenandoah" not in round_.collector,
        "handler": round_["handler"],
        "flightRecorder": round_["neighbour"] == "jfr-last",
        # async-profiler's exit handler takes a forked child for the JVM.
        "childrenExit": not round_["neighbour"].startswith("async"),
        "ending": round_["ending"],
    }


def confinement(round_: Round, working_folder: Path) -> list[str]:
    if round_["place"] == "few-descriptors":
        return ["prlimit", f"--nofile={FEW_DESCRIPTORS}"]
    if round_["place"] == "read-only":
        working_folder.chmod(0o555)
        if os.geteuid() == 0:
            return ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"]
    return []


def prepare(round_: Round, folder: Path, has_agent: bool) -> Launch:
    working_folder = folder / "working"
    working_folder.mkdir(parents=True)
    jdk = (
        stripped_copy(round_.jdk, folder / "jdk") if round_["libjvm"] == "stripped" else round_.jdk
    )
    command = [
        *confinement(round_, working_folder),
        str(jdk.java),
        *COLLECTOR_FLAGS[round_.collector],
        *COMMON_FLAGS,
        f"-XX:ErrorFile={folder}/hs_err_pid%p.log",
        f"-Djava.io.tmpdir={folder}",
        *COMPILERS[round_["compiler"]],
        *TLABS[round_["tlab"]],
        *LAYOUTS[round_["layout"]],
        *(["-Xcheck:jni"] if round_["jni"] == "checked" else []),
        *(["--enable-native-access=ALL-UNNAMED"] if jdk.version >= 24 else []),
        *agent_flags(round_, folder, has_agent),
        *os.environ.get("CHAOS_JAVA_FLAGS", "").split(),
        *(f"-Dchaos.{name}={value}" for name, value in settings(round_, folder, has_agent).items()),
        *("-cp", class_path(), "Chaos"),
    ]
    preloads = []
    if round_["registers"] == "wild":
        preloads.append(native_library("chaos_registers"))
    if round_["freed"] == "watched":
        preloads.append(native_library("chaos_quarantine"))
    if round_["handler"] == "libjsig":
        preloads.append(jdk.home / "lib" / "libjsig.so")
    environment = {
        "LD_PRELOAD": ":".join(map(str, preloads)),
        "JTALLY_FAIL_PROBES": "" if round_["probe"] == "none" else round_["probe"],
        "MALLOC_PERTURB_": "165",  # so that a use after free shows
        "CHAOS_SEED": str(round_.seed),
    }
    return Launch(command, environment, working_folder)
