"""Fixtures that give a test its JVMs. The fixture's name says how widely --matrix spreads it."""

import pytest

from harness import jdk as jdks
from harness import process
from harness.jvm import Jvm
from harness.paths import JTALLY


def pytest_addoption(parser):
    parser.addoption("--matrix", action="store_true", help="use every JDK and collector")
    parser.addoption(
        "--beyond-default",
        action="store_true",
        help="leave out the cases that a run without --matrix has, as when that has just passed",
    )
    parser.addoption("--jdk", type=int, action="append", help="use this JDK; may be repeated")
    parser.addoption(
        "--gc",
        choices=jdks.COLLECTOR_FLAGS,
        action="append",
        help="use this collector; may be repeated",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "matrix_only: the test runs only with --matrix")


def selected_jdks(config):
    versions = config.option.jdk or (jdks.VERSIONS if config.option.matrix else ())
    return [jdks.find_jdk(version) for version in versions] or [jdks.default_jdk()]


def selected_collectors(config):
    names = config.option.gc or (jdks.COLLECTOR_FLAGS if config.option.matrix else ["G1"])
    return [
        (jdk, name)
        for jdk in selected_jdks(config)
        for name in names
        if jdks.has_collector(jdk, name)
    ]


def pytest_generate_tests(metafunc):
    if "jdk" in metafunc.fixturenames:
        chosen = selected_jdks(metafunc.config)
        metafunc.parametrize("jdk", chosen, ids=[f"jdk{jdk.version}" for jdk in chosen])
    if "jdk_and_collector" in metafunc.fixturenames:
        chosen = selected_collectors(metafunc.config)
        assert chosen, "none of the chosen JDKs has a chosen collector"
        ids = [f"jdk{jdk.version}-{name}" for jdk, name in chosen]
        metafunc.parametrize("jdk_and_collector", chosen, ids=ids)


def is_default_case(item):
    if item.get_closest_marker("matrix_only") or "matrix_size" in item.fixturenames:
        return False
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    default = jdks.default_jdk()
    chosen = parameters.get("jdk_and_collector") or (parameters.get("jdk", default), "G1")
    return chosen == (default, "G1")


def pytest_collection_modifyitems(config, items):
    """A test marked since_jdk(N) has no case on a JDK that cannot compile its program."""

    def applies(item):
        if item.get_closest_marker("matrix_only") and not config.option.matrix:
            return False
        if config.option.beyond_default and is_default_case(item):
            return False
        marker = item.get_closest_marker("since_jdk")
        if not marker:
            return True
        parameters = item.callspec.params
        jdk = parameters.get("jdk") or parameters["jdk_and_collector"][0]
        return jdk.version >= marker.args[0]

    items[:] = filter(applies, items)


@pytest.fixture
def matrix_size(pytestconfig):
    """How many cases `jvm_per_collector` has with --matrix; None without it."""
    return len(selected_collectors(pytestconfig)) if pytestconfig.option.matrix else None


@pytest.fixture
def jvm(tmp_path):
    """The default JDK, for behaviour that does not depend on the JVM."""
    return Jvm(jdks.default_jdk(), None, tmp_path)


@pytest.fixture
def jvm_per_jdk(jdk, tmp_path):
    return Jvm(jdk, None, tmp_path)


@pytest.fixture
def jvm_per_collector(jdk_and_collector, tmp_path):
    return Jvm(*jdk_and_collector, tmp_path)


@pytest.fixture
def jtally(tmp_path):
    """Runs the command in the test's folder, with the options of `process.run`."""
    return lambda *arguments, **options: process.run([JTALLY, *arguments], tmp_path, **options)


@pytest.fixture
def go_pprof(tmp_path):
    """Runs `go tool pprof` and returns what it printed."""
    return lambda *arguments: process.run(["go", "tool", "pprof", *arguments], tmp_path).stdout


@pytest.fixture(autouse=True)
def no_jvm_crashes(tmp_path):
    """Also catches a JVM that the test started without the harness."""
    yield
    process.assert_no_crash(tmp_path)
