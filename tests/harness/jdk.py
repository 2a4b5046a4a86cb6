"""Finds JDKs, learns which collectors each has, and compiles Java programs."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from harness.paths import BUILD, fetch
from harness.process import environment, run

VERSIONS = (11, 17, 21, 25)

EXPERIMENTAL = "-XX:+UnlockExperimentalVMOptions"
COLLECTOR_FLAGS = {
    "Serial": ("-XX:+UseSerialGC",),
    "Parallel": ("-XX:+UseParallelGC",),
    "G1": ("-XX:+UseG1GC",),
    "CMS": ("-XX:+UseConcMarkSweepGC", "-XX:-PrintWarnings"),  # it warns that it is deprecated
    "Z": (EXPERIMENTAL, "-XX:+UseZGC"),
    "GenZ": ("-XX:+UseZGC", "-XX:+ZGenerational"),
    "Shenandoah": (EXPERIMENTAL, "-XX:+UseShenandoahGC"),
    "GenShenandoah": (EXPERIMENTAL, "-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"),
}
COLLECTOR_IS_ABSENT = re.compile(
    "Unrecognized VM option|Ignoring option|not supported|is experimental"
    "|Unknown -XX:ShenandoahGCMode"
)


@dataclass(frozen=True)
class Jdk:
    home: Path

    @cached_property
    def version(self) -> int:
        printed = subprocess.check_output([self.java, "--full-version"], text=True)
        return int(re.findall(r"\d+", printed)[0])

    @property
    def java(self) -> Path:
        return self.tool("java")

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name


@cache
def default_jdk() -> Jdk:
    if home := os.environ.get("JAVA_HOME"):
        return Jdk(Path(home).resolve())
    javac = shutil.which("javac")
    assert javac, "no JDK: javac is not on the PATH and JAVA_HOME is not set"
    return Jdk(Path(javac).resolve().parents[1])


@cache
def find_jdk(version: int) -> Jdk:
    return Jdk(fetch("jdk", str(version)))


@cache
def has_collector(jdk: Jdk, collector: str) -> bool:
    """False only when the JVM says so: a collector that fails otherwise must fail its tests."""
    probe = subprocess.run(
        [jdk.java, *COLLECTOR_FLAGS[collector], "-XX:+PrintWarnings", "-Xmx32m", "-version"],
        env=environment(),
        capture_output=True,
        text=True,
    )
    return not COLLECTOR_IS_ABSENT.search(probe.stdout + probe.stderr)


@cache
def compile_folder(folder: Path, release: int = 11, class_path: str = "") -> Path:
    """The classes of the folder's Java files. Parallel tests and later runs share them."""
    sources = sorted(folder.rglob("*.java"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    classes = BUILD / folder.parent.name / f"{folder.name}-classes"
    classes.parent.mkdir(parents=True, exist_ok=True)
    with classes.with_suffix(".digest").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != digest or not classes.exists():
            stamp.truncate(0)
            shutil.rmtree(classes, ignore_errors=True)
            jdk = default_jdk() if default_jdk().version >= release else find_jdk(release)
            options = ["--release", release, "-encoding", "UTF-8", "-cp", class_path, "-d", classes]
            run([jdk.tool("javac"), *options, *sources], folder)
            stamp.write(digest)
    return classes


def stripped_copy(jdk: Jdk, home: Path) -> Jdk:
    """The same JDK at `home`, with no symbols in its libjvm.so."""
    shutil.copytree(
        jdk.home,
        home,
        ignore_dangling_symlinks=True,
        copy_function=lambda source, link: Path(link).symlink_to(source),
    )
    # These find the rest of the JDK from their own real paths.
    for file in [home / "bin/java", *home.glob("lib/**/libjli.so"), home / "lib/server/libjvm.so"]:
        source = file.resolve()
        file.unlink()
        shutil.copy(source, file)
    run(["strip", "--strip-all", home / "lib/server/libjvm.so"], home)
    return Jdk(home)


def chosen_jdk(version: int | None) -> Jdk:
    return find_jdk(version) if version else default_jdk()
