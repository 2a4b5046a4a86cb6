"""The programs that are profiled. Each does a fixed amount of work."""

import os
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.jdk import Jdk, compile_folder, find_jdk
from harness.paths import BUILD, ROOT, fetch

KIB = 1024
GIB = KIB**3
# Serial collection of a fixed heap costs the same in every run.
STEADY_HEAP = ["-XX:+UseSerialGC", "-Xms1g", "-Xmx1g"]

SYNTHETIC_SOURCE = """
public final class Synthetic {
    static final Object[] SINK = new Object[16];
    static long returns;

    public static void main(String[] arguments) {
        for (long i = Long.parseLong(arguments[0]); i > 0; i--) {
            level2();
        }
    }
%(levels)s
    static void level%(depth)d() {
        for (int i = 0; i < SINK.length; i++) {
            SINK[i] = new byte[112];
        }
    }
}
"""
SYNTHETIC_LEVEL = "    static void level%d() { level%d(); returns++; }\n"
SYNTHETIC_BYTES_PER_DESCENT = 16 * 128


@dataclass(frozen=True)
class Workload:
    description: str
    jdk: Jdk
    flags: list[str]
    program: list[str]
    interval_bytes: int = 2 * KIB  # at which a sample is timed


def synthetic(jdk: Jdk, depth: int, gibibytes: float) -> Workload:
    folder = BUILD / "bench" / "synthetic"
    folder.mkdir(parents=True, exist_ok=True)
    levels = "".join(SYNTHETIC_LEVEL % (level, level + 1) for level in range(2, depth))
    (folder / "Synthetic.java").write_text(SYNTHETIC_SOURCE % {"levels": levels, "depth": depth})
    descents = int(gibibytes * GIB / SYNTHETIC_BYTES_PER_DESCENT)
    return Workload(
        f"{gibibytes:g} GiB of 128-byte arrays under {depth} distinct methods",
        jdk,
        STEADY_HEAP,
        ["-cp", str(compile_folder(folder)), "Synthetic", str(descents)],
        interval_bytes=16 * KIB,
    )


def unpack_javac_sources(jdk: Jdk) -> Path:
    folder = BUILD / "bench" / "javac-sources"
    shutil.rmtree(folder, ignore_errors=True)
    with zipfile.ZipFile(jdk.home / "lib" / "src.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("jdk.compiler/")]
        archive.extractall(folder, names)
    return folder / "jdk.compiler"


def javac(jdk: Jdk) -> Workload:
    if not (jdk.home / "lib" / "src.zip").exists():
        jdk = Jdk(fetch("jdk", str(jdk.version), "lib/src.zip"))
    module = unpack_javac_sources(jdk)
    sources = sorted(path for path in module.rglob("*.java") if path.name != "module-info.java")
    source_list = module.with_name("sources")
    source_list.write_text("".join(f'"{source}"\n' for source in sources))
    return Workload(
        f"javac compiling its own {len(sources)} source files",
        jdk,
        # Most of its CPU time is the JIT's, which in the foreground does the same work each time.
        [*STEADY_HEAP, "-Xbatch"],
        [
            *("--module", "jdk.compiler/com.sun.tools.javac.Main"),
            *("--patch-module", f"jdk.compiler={module}"),
            *("-proc:none", "-nowarn", "-encoding", "UTF-8", "-d", "classes", f"@{source_list}"),
        ],
    )


class Program(NamedTuple):
    """One in bench/programs, whose argument is an amount of work."""

    description: str
    folders: list[str]  # each may use those before it
    main: str
    amount: int
    jars: tuple[str, ...] = ()
    release: int = 17


TOMCAT = "11.0.29"
PROGRAMS = {
    "h2": Program(
        "H2 taking {:,} orders", ["database"], "Database", 40_000, ("com.h2database:h2:2.3.232",)
    ),
    "lucene": Program(
        "Lucene indexing and searching {:,} documents",
        ["search"],
        "Search",
        50_000,
        ("org.apache.lucene:lucene-core:9.12.3",),
    ),
    "jython": Program(
        "Jython taking {:,} turns at its library",
        ["python"],
        "Python",
        100,
        ("org.python:jython-standalone:2.7.4",),
    ),
    "tomcat": Program(
        "an embedded Tomcat serving {:,} requests",
        ["web", "tomcat"],
        "Servlets",
        30_000,
        (
            f"org.apache.tomcat.embed:tomcat-embed-core:{TOMCAT}",
            f"org.apache.tomcat:tomcat-annotations-api:{TOMCAT}",
        ),
    ),
    "virtual": Program(
        "a virtual-thread server serving {:,} requests",
        ["web", "virtual"],
        "VirtualServer",
        40_000,
        release=21,
    ),
}
REAL_PROGRAMS = ["javac", *PROGRAMS]


def of_program(jdk: Jdk, program: Program, scale: float = 1) -> Workload:
    path = [str(fetch("jar", jar)) for jar in program.jars]
    for name in program.folders:
        folder = ROOT / "bench" / "programs" / name
        release = 17 if name == "web" else program.release
        path.append(str(compile_folder(folder, release, os.pathsep.join(path))))
    amount = int(program.amount * scale)
    return Workload(
        program.description.format(amount),
        jdk if jdk.version >= program.release else find_jdk(25),
        STEADY_HEAP,
        ["-cp", os.pathsep.join(path), program.main, str(amount)],
    )


def real_program(name: str, jdk: Jdk, scale: float) -> Workload:
    return javac(jdk) if name == "javac" else of_program(jdk, PROGRAMS[name], scale)


if __name__ == "__main__":
    # The class path that the programs compile against, for the linter.
    print(*(fetch("jar", jar) for each in PROGRAMS.values() for jar in each.jars), sep=os.pathsep)
