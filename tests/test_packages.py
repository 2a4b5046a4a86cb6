"""Each way of installing runs the main job with the checkout out of reach, on an old glibc too."""

import re
import shlex
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import background, fleet, pprof, process
from harness.api import JAR, KIB, MIB
from harness.jdk import Jdk, compile_folder, default_jdk
from harness.paths import BUILD, ROOT, fetch
from harness.sampling import assert_within, relative_sigma

PACKAGES = BUILD / "packages"
OLDEST_GLIBC = "2.17"
KEPT_BYTES = 64 * MIB
STATIC_LIBRARIES = ["iberty", "jansson", "nanopb", "ncurses", "utf8proc", "xxhash", "zlib"]


def package(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


@dataclass
class Machine:
    """Runs programs where the checkout is an empty folder, on the system's glibc or another."""

    folder: Path
    jdk: Jdk
    glibc: Path | None = None

    def __post_init__(self):
        classes = compile_folder(ROOT / "tests" / "package", 11, str(JAR))
        shutil.copytree(classes, self.folder / "classes")

    def command(self, *words):
        script = 'mount -t tmpfs hidden "$0"'
        if self.glibc:
            # Every program names its loader as /lib64/ld-linux-x86-64.so.2.
            script += f" && mount --bind {shlex.quote(str(self.glibc))} /lib64"
            script += " && export LD_LIBRARY_PATH=/lib64"
        shell = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{script} && exec "$@"']
        return [*shell, ROOT, *words]

    def run(self, *words):
        return process.run(self.command(*words), self.folder)

    def job(self, jar, *flags):
        native_access = ["--enable-native-access=ALL-UNNAMED"] if self.jdk.version >= 24 else []
        return [self.jdk.java, "-Xmx256m", *native_access, *flags, "-cp", f"{jar}:classes", "Job"]

    def assert_job_recorded(self, result, name):
        assert KEPT_BYTES <= int(re.search(r"kept (\d+)", result.stdout)[1]) < KEPT_BYTES + MIB
        profile = pprof.read(self.folder / name)
        sigma = relative_sigma(KEPT_BYTES, 64 * KIB, 4 * KIB)
        kept = {"frame": "Job.keep", "leaf": "byte[]", "step": "keep"}
        columns = ["alloc_space", "inuse_space"]
        assert_within(0.01, {c: (profile.total(c, **kept), KEPT_BYTES, sigma) for c in columns})
        assert any(
            {"deflate", "Job.compress"} <= set(sample.names) for sample in profile.samples("cpu")
        )
        maps = (self.folder / "maps").read_text()
        if self.glibc:
            loaded = set(re.findall(r"/((?:ld|libc)[-.]\S+)$", maps, re.M))
            assert loaded == {f"ld-{OLDEST_GLIBC}.so", f"libc-{OLDEST_GLIBC}.so"}
        return maps

    def assert_jar_works(self, jar):
        result = self.run(*self.job(jar), "api.pb.gz")
        assert result.stderr == ""
        assert re.search(r"/libjtally-\d+\.so", self.assert_job_recorded(result, "api.pb.gz"))

    def assert_installation_works(self, prefix):
        jtally, agent = prefix / "bin/jtally", prefix / "lib/libjtally.so"
        jar = prefix / "share/java/jtally.jar"

        result = self.run(jtally, "run", "--alloc", "4k", "-o", "run.pb.gz", "--", *self.job(jar))
        assert str(agent) in self.assert_job_recorded(result, "run.pb.gz")

        result = self.run(*self.job(jar, f"-agentpath:{agent}=alloc=4k,file=agent.pb.gz"))
        assert result.stderr == ""
        self.assert_job_recorded(result, "agent.pb.gz")

        assert "Job.keep" in self.run(jtally, "report", "agent.pb.gz").stdout
        self.assert_jar_works(jar)

    def start_with_relay(self, prefix, port):
        agent = f"-agentpath:{prefix}/lib/libjtally.so=http={port}"
        command = self.command(*self.job(prefix / "share/java/jtally.jar", agent))
        return background.start(command, self.folder, stdin=subprocess.PIPE)

    def assert_relay_serves(self, prefix):
        site = fleet.Site(fleet.free_port())
        with self.start_with_relay(prefix, site.port) as job:
            assert job.stdout.readline().startswith("kept")
            background.wait_until(site.is_up)
            assert site.profile("/debug/pprof/allocs").total("alloc_space", frame="Job.keep") > 0
            assert background.finish(job) == ("", "")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, default_jdk())


def assert_complete(machine, prefix):
    machine.assert_installation_works(prefix)
    machine.assert_relay_serves(prefix)
    assert (prefix / "include/jtally.h").is_file()
    assert list(prefix.glob("share/man/man1/jtally.1*"))
    assert_notices((prefix / "share/doc/jtally/copyright").read_text())


def assert_notices(text):
    for library in STATIC_LIBRARIES:
        assert re.search(rf"^=+ \w*{library}\S* =+$", text, re.M), library


def unpack_tarball(folder):
    prefix = folder / "any place"
    prefix.mkdir()
    process.run(["tar", "--strip-components=1", "-xf", package("*.tar.gz")], prefix)
    return prefix


def test_a_staged_installation(machine, tmp_path):
    install = ["cmake", "--install", BUILD, "--prefix", "/opt/jtally"]
    process.run(install, tmp_path, env={"DESTDIR": str(tmp_path / "stage")})
    assert_complete(machine, tmp_path / "stage/opt/jtally")


@pytest.mark.matrix_only
def test_the_tarball(machine, tmp_path):
    assert_complete(machine, unpack_tarball(tmp_path))


@pytest.mark.matrix_only
@pytest.mark.parametrize("version", [11, 21])
def test_the_tarball_on_the_oldest_glibc(version, tmp_path):
    jdk = Jdk(fetch("portable-jdk", str(version)))
    machine = Machine(tmp_path, jdk, fetch("glibc", OLDEST_GLIBC))
    prefix = unpack_tarball(tmp_path)
    machine.assert_installation_works(prefix)

    # The agent starts the relay, and passes on the loader's word on what it lacks here.
    with machine.start_with_relay(prefix, fleet.free_port()) as job:
        assert f"{prefix}/bin/jtally-relay: " in job.stderr.readline()
        assert background.finish(job)[0].startswith("kept")
        assert job.returncode == 0


@pytest.mark.matrix_only
def test_the_deb(machine, tmp_path):
    deb, root = package("*.deb"), tmp_path / "root"
    process.run(["dpkg-deb", "--extract", deb, root], tmp_path)
    assert [path.name for path in root.iterdir()] == ["usr"]
    assert_complete(machine, root / "usr")

    depends = process.run(["dpkg-deb", "--field", deb, "Depends"], tmp_path).stdout
    assert re.findall(r"\blib[a-z]+", depends) == ["libc", "libcurl", "libmicrohttpd"]
    for binary in [*root.glob("usr/bin/*"), root / "usr/lib/libjtally.so"]:
        assert ".symtab" not in process.run(["readelf", "--sections", binary], tmp_path).stdout


@pytest.mark.matrix_only
def test_the_jar_and_its_pom(machine, tmp_path):
    pom = package("*.pom")
    version = pom.stem.removeprefix("jtally-")
    install = "org.apache.maven.plugins:maven-install-plugin:3.1.2:install-file"
    files = [f"-Dfile={pom.with_suffix('.jar')}", f"-Dsources={package('*-sources.jar')}"]
    repository = f"-DlocalRepositoryPath={tmp_path}/maven"
    process.run(["mvn", "--batch-mode", install, *files, f"-DpomFile={pom}", repository], tmp_path)

    installed = f"{tmp_path}/maven/jtally/jtally/{version}/jtally-{version}"
    machine.assert_jar_works(f"{installed}.jar")
    assert_notices(zipfile.Path(f"{installed}.jar", "META-INF/copyright").read_text())
    assert zipfile.Path(f"{installed}-sources.jar", "jtally/Tally.java").is_file()
