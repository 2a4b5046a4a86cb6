"""The jar with and without the agent, and the examples."""

import re
import shutil
import urllib.request
import zipfile

import pytest

from harness import api, background, pprof, process
from harness.api import JAR, KIB, MIB
from harness.paths import ROOT
from harness.sampling import assert_within


def test_the_jar_alone_writes_no_file(jvm_per_jdk, tmp_path):
    cases = ["Recordings.idle", "Scopes.first", "Budgets.stacks"]
    api.run(jvm_per_jdk, *cases, flags=[f"-Djava.io.tmpdir={tmp_path}"])
    assert api.file_names(tmp_path) == []


def test_each_recording_holds_only_its_own_period(jvm_per_jdk, tmp_path):
    api.run(jvm_per_jdk, "Recordings.cycles")
    names = [f"cycle-{cycle}.pb.gz" for cycle in (1, 2, 3)]
    assert api.file_names(tmp_path) == names
    for cycle, name in enumerate(names, start=1):
        profile = pprof.read(tmp_path / name)
        sampled = profile.total("alloc_space", tenant="all along")
        assert_within(0.05, {name: api.comparison(sampled, cycle * 128 * MIB, 8 * KIB)})
        assert profile.total("cpu", frame="Work.shown", tenant="all along") > 0
        assert "Work.hidden" not in profile.strings


@pytest.mark.parametrize("case", ["accountsStartOver", "twoClassLoaders"])
def test_recordings_belong_to_the_process(jvm, case):
    api.run(jvm, f"Recordings.{case}")


def test_the_jar_uses_the_loaded_agent(jvm_per_jdk, tmp_path):
    whole = api.record(jvm_per_jdk, "Recordings.underTheAgent", agent="alloc=8k").profile
    assert jvm_per_jdk.truth()["libraries"] == "1"
    half = pprof.read(tmp_path / "so far, 100%.pb.gz")
    for profile, truth in ((half, 128 * MIB), (whole, 256 * MIB)):
        sampled = profile.total("alloc_space", frame="Work.shown")
        assert_within(0.05, {"shown": api.comparison(sampled, truth, 8 * KIB)})
    assert "Work.shown;Work.allocate;byte[] " in (tmp_path / "now.collapsed").read_text()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("-Dos.arch=vax", "no native library for Linux-vax"), ("-Djava.io.tmpdir=absent", "absent")],
)
def test_the_application_runs_on_without_the_library(jvm, flag, cause):
    api.run(jvm, "Recordings.unavailable", flags=[flag, f"-Dcause={cause}"])


def test_the_junit_example_runs_from_maven(tmp_path):
    """It installs the jar as a user would, under a version that no user's build refers to."""
    project = shutil.copytree(ROOT / "examples" / "budget", tmp_path / "project")
    maven = ["mvn", "--batch-mode"]
    install = "org.apache.maven.plugins:maven-install-plugin:3.1.2:install-file"
    coordinates = ["-DgroupId=jtally", "-DartifactId=jtally", "-Dversion=0-test", "-Dpackaging=jar"]
    process.run([*maven, install, f"-Dfile={JAR}", *coordinates], tmp_path)
    result = process.run([*maven, "-Djtally.version=0-test", "test"], project)
    assert "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0" in result.stdout
    assert "example.Csv.countBySplitting(Csv.java:" in result.stdout
    assert not list(tmp_path.rglob("*.pb.gz"))


def test_the_server_example_bills_its_tenants(jvm, tmp_path):
    command = [jvm.jdk.java, "-cp", JAR, ROOT / "examples" / "server" / "Server.java", 0]
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with background.start(command, tmp_path) as server:
        address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]

        def get(path, tenant="nobody"):
            request = urllib.request.Request(address + path, headers={"X-Tenant": tenant})
            with client.open(request) as response:
                return response.read().decode(), response.headers

        tenants = ["acme", "acme", "globex", "acme"]
        charges = [int(get("/report", tenant)[1]["X-Allocated-Bytes"]) for tenant in tenants]
        bill, _ = get("/bill")
        server.terminate()
        background.finish(server)

    acme = sum(charges) - charges[2]
    assert min(charges) > MIB
    assert re.search(rf"^acme: {acme} bytes, \d+ ns of CPU, 3 scopes$", bill, re.M)
    assert re.search(rf"^globex: {charges[2]} bytes, \d+ ns of CPU, 1 scopes$", bill, re.M)
    profile = pprof.read(tmp_path / "server.pb.gz")
    assert profile.total("account_alloc_space", tenant="acme") == acme
    assert profile.total("alloc_space", tenant="acme", endpoint="/report") > 0


def test_an_earlier_java_agent_may_use_the_api(jvm, tmp_path):
    with zipfile.ZipFile(tmp_path / "early.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Early\n")
    flags = ["-javaagent:early.jar"]
    profile = api.record(jvm, "Peaks.task", agent="alloc=64k", flags=flags).profile
    exact = profile.total("exact_alloc_space")
    assert_within(0.1, {"all": api.comparison(profile.total("alloc_space"), exact, 64 * KIB)})
