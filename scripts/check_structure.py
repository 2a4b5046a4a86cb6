"""Checks the layering of src/, the agent's exports, and what the binaries need at run time."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What each folder of src/ may include, beside itself.
LAYERS = {
    "base": "",
    "os": "base",
    "profile": "base",
    "format": "base profile",
    "jvm": "base os",
    "sample": "base os jvm",
    "collect": "base os profile jvm sample",
    "control": "base os",
    "agent": "base os profile format jvm sample collect control",
    "cli": "base os profile format control",
    "relay": "base os profile format control",
}
JVM_HEADERS = {"jni.h", "jvmti.h"}
GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[\w-]*)\.so\.\d+")


def layering_faults() -> Iterator[str]:
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        name = path.relative_to(ROOT)
        layer = name.parts[1]
        if layer not in LAYERS:
            yield f"{name}: its folder is not in the layering table"
            continue
        allowed = {layer, *LAYERS[layer].split()}
        for mark, header in re.findall(
            r'^\s*#\s*include\s*(["<])(.*?)[">]', path.read_text(), re.M
        ):
            folder = "jvm" if header in JVM_HEADERS else header.split("/")[0]
            is_ours = mark == '"' or folder in LAYERS
            if is_ours and (folder not in allowed or ".." in header):
                yield f"{name}: {layer} may not include {header}"


def readelf(option: str, binary: Path) -> str:
    return subprocess.check_output(["readelf", "--wide", option, binary], text=True)


def export_faults(agent: Path) -> Iterator[str]:
    listed = set(re.findall(r"^\s+(\w+);", (ROOT / "cmake" / "agent.map").read_text(), re.M))
    symbols = re.findall(r"(?:GLOBAL|WEAK|UNIQUE) +\w+ +\d+ (\S+)", readelf("--dyn-syms", agent))
    for symbol in sorted(set(symbols) - listed):
        yield f"{agent}: exports {symbol}, which cmake/agent.map does not list"
    for symbol in sorted(listed - set(symbols)):
        yield f"{agent}: does not export {symbol}, which cmake/agent.map lists"


def dependency_faults(binary: Path) -> Iterator[str]:
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", readelf("--dynamic", binary)):
        if not GLIBC.fullmatch(library):
            yield f"{binary}: needs {library}, which is not part of glibc"


def version_faults(binary: Path, oldest_glibc: str) -> Iterator[str]:
    def is_too_new(version: str) -> bool:
        minor = re.match(r"GLIBC_2\.(\d+)", version)
        return not minor or int(minor[1]) > int(oldest_glibc.split(".")[1])

    symbols = readelf("--dyn-syms", binary)
    needed = re.findall(r"Name: (\S+) +Flags", readelf("--version-info", binary))
    for version in sorted(set(filter(is_too_new, needed))):
        names = ", ".join(re.findall(rf"(\w+)@{re.escape(version)} ", symbols))
        yield (
            f"{binary}: needs {version} for {names or 'its format'}, but must run on glibc "
            f"{oldest_glibc}; see cmake/glibc.cmake"
        )


def constructor_faults(program: Path) -> Iterator[str]:
    """Start-up code from glibc 2.34 on leaves them to libc, and an older libc never runs them."""
    size = re.findall(r"\(INIT_ARRAYSZ\) +(\d+)", readelf("--dynamic", program))
    if size != ["8"]:  # the compiler's own entry, which nothing here needs
        yield f"{program}: has a constructor, which would not run on a glibc before 2.34"


def main() -> None:
    build = Path(sys.argv[1])
    agent = build / "libjtally.so"
    command = build / "jtally"
    cache = (build / "CMakeCache.txt").read_text()
    (oldest_glibc,) = re.findall(r"^JTALLY_OLDEST_GLIBC:\w+=(.*)", cache, re.M)
    faults = [
        *layering_faults(),
        *export_faults(agent),
        *dependency_faults(agent),
        *dependency_faults(command),
        *version_faults(agent, oldest_glibc),
        *version_faults(command, oldest_glibc),
        *constructor_faults(command),
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
