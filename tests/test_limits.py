"""docs/limits.md: what is past a limit is refused, and what is large within them is handled, by a
command that the kernel stops at a cap on its memory and CPU time."""

import gzip
import json
import re

import pytest

import awkward_profiles
from awkward_profiles import Awkward
from harness import pprof, process
from harness.paths import AGENT, JTALLY

MIB = 1 << 20


@pytest.fixture
def capped(tmp_path):
    def run(*arguments, mebibytes=256, seconds=10, **options):
        caps = f'ulimit -v {mebibytes * 1024} && ulimit -t {seconds} && exec "$@"'
        return process.run(["sh", "-c", caps, "sh", JTALLY, *arguments], tmp_path, **options)

    return run


def gzip_bomb():
    """16 GiB of empty strings."""
    return gzip.compress(b"\x32\x00" * (8 * MIB)) * 1000


def deep_stack():
    profile = Awkward()
    return profile.sample([profile.frame("f")] * 1_000_001).encoded()


def many_labels():
    return Awkward().sample([], **{f"k{i}": "v" for i in range(257)}).encoded()


def many_comments():
    profile = Awkward()
    profile.message.comment.extend([1] * 10_001)
    return profile.encoded()


def name_bomb():
    """9 GiB of comments."""
    profile = Awkward()
    profile.message.comment.extend([profile.string("x" * MIB)] * 9000)
    return profile.encoded()


def inlining_bomb():
    """Ten billion frames."""
    profile = Awkward()
    return profile.sample([profile.frame("f", inlined=100_000)] * 100_000).encoded()


def deep_collapsed_stack():
    return b"f;" * 1_000_000 + b"f 1\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip_bomb, "expands beyond the limit of 400 times"),
        (deep_stack, "deeper than the limit of 1000000 frames"),
        (deep_collapsed_stack, "deeper than the limit of 1000000 frames"),
        (many_labels, "limit of 256 labels"),
        (many_comments, "limit of 10000 comments"),
        (name_bomb, "names repeat beyond the limit of 1000 times"),
        (inlining_bomb, "limit of 64 inlined frames"),
    ],
)
def test_a_file_past_a_limit_is_refused(capped, tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content())
    assert re.fullmatch(f"jtally: bad: .*{cause}.*\n", capped("report", "bad", status=1).stderr)


@pytest.mark.parametrize(
    ("start", "cause"),
    [(b"\x32\x00", "larger than the limit of 1 GiB"), (b"JAVA PROFILE 1.0.2\0", "a heap dump")],
)
def test_a_huge_file_is_refused_unread(capped, tmp_path, start, cause):
    with (tmp_path / "huge").open("wb") as file:
        file.write(start)
        file.truncate(1024 * MIB + 1)
    assert cause in capped("report", "huge", status=1).stderr


def test_a_profile_too_large_for_memory_says_so(capped, tmp_path):
    profile = Awkward()
    recursion = [profile.frame("f")] * 999_999
    for root in range(8):
        profile.sample([*recursion, profile.frame(f"root{root}")])
    (tmp_path / "big").write_bytes(profile.encoded())
    assert capped("report", "big", mebibytes=128, status=1).stderr == "jtally: big: out of memory\n"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("((a{1000}){1000}){1000}", "limit of 10000 elements"),
        ("a" + "+" * 60, "limit of 10000 elements"),
        ("a{0,9000}", "limit of 500 alternatives"),
        ("(" * 50_000, "limit of 32"),
        ("^" + "(a*|b*)" * 40, "ways to match nothing"),
        (r"(a*)*\1\1\1b", "back-references"),
    ],
    ids=lambda text: text[:20],
)
def test_a_hostile_expression_is_refused(capped, tmp_path, pattern, cause):
    (tmp_path / "stacks").write_text("a" * 100 + " 1\n")
    assert cause in capped("report", "stacks", "--focus", pattern, status=1).stderr


def test_hard_patterns_within_the_limits_are_answered(capped, tmp_path):
    """Nearly every letter of these names takes the expression to a state that it has not had."""
    profile = Awkward()
    names = [f"{i * 0x9E3779B97F4A7C15 % 2**40:040b}" for i in range(3000)]
    for name in names:
        profile.sample([profile.frame(name)], thread=name)
    (tmp_path / "bits").write_bytes(profile.encoded())

    def total(*flags):
        return json.loads(capped("report", "bits", "--json", *flags).stdout)["total"]["value"]

    assert total("--focus", "^[01]*1[01]{24}$") == sum(name[-25] == "1" for name in names)
    assert total("--focus", "|".join(f"^{name}$" for name in names[:100])) == 100
    assert total("--thread", "*0" * 20 + "*") == sum(name.count("0") >= 20 for name in names)


def test_a_huge_option_is_refused_in_a_line(capped):
    for flag in ["--alloc=" + "9" * 100_000, "--" + "x" * 100_000]:
        [line] = capped("run", flag, "--", "true", status=2).stderr.splitlines()
        assert len(line) < 600


def test_the_agent_refuses_huge_options_in_a_line(jvm):
    """The JVM takes them from a file, where no limit on arguments applies."""
    (jvm.folder / "flags").write_text(f"-agentpath:{AGENT}=depth=" + "9" * MIB)
    result = process.run([jvm.jdk.java, "@flags", "-version"], jvm.folder, status=1)
    assert re.fullmatch("jtally: bad value '9{100}' for depth: .*8192\n", result.stderr)


@pytest.mark.matrix_only
@pytest.mark.parametrize("shape", awkward_profiles.SHAPES)
def test_awkward_shapes_take_no_quadratic_time(capped, tmp_path, shape):
    """Each command takes a second or two. A step that is quadratic in this size hits the cap."""
    files = awkward_profiles.save(shape, 100_000, tmp_path)
    room = {"mebibytes": 1024, "seconds": 15}
    capped("report", *files, "--ignore", "absent", "-o", "all.pb.gz", **room)
    capped("report", "all.pb.gz", "--limit", "all", "-o", "all.txt", **room)
    totals = capped("diff", "all.pb.gz", "all.pb.gz", "--json", "--limit", "1", **room).stdout
    assert json.loads(totals)["total"]["change"] == 0


def test_a_merge_of_many_notes_can_be_read_again(capped, tmp_path):
    (tmp_path / "same").write_bytes(awkward_profiles.small("a", 0))
    for number in range(10_001):
        (tmp_path / str(number)).symlink_to("same")
    capped("report", *range(10_001), "-o", "all.pb.gz")
    assert "notes after the first 1000 are left out" in capped("report", "all.pb.gz").stdout


@pytest.mark.parametrize("root", ["BZhandler.main", "#hash", " ", "\ufeffmarked"])
def test_collapsed_stacks_read_back_whatever_their_root(jtally, tmp_path, root):
    profile = Awkward()
    (tmp_path / "in").write_bytes(profile.sample([profile.frame(root)]).encoded())
    jtally("report", "in", "-o", "out.collapsed")
    assert json.loads(jtally("report", "out.collapsed", "--json").stdout)["total"]["value"] == 1


def test_a_negative_total_has_not_grown_from_itself(jtally, tmp_path):
    profile = Awkward().sample([], thread="main")
    profile.message.sample[0].value[0] = -(10**12)
    (tmp_path / "in").write_bytes(profile.encoded())
    checked = json.loads(jtally("check", "in", "in", "--max-growth", "5%", "--json").stdout)
    assert checked["verdict"] == "within_limit"


def test_what_a_filter_left_out_survives_any_column_name(jtally, tmp_path):
    profile = Awkward()
    profile.message.sample_type[-1].type = profile.string("a=b")
    profile.sample([profile.frame("kept")]).sample([profile.frame("dropped")])
    (tmp_path / "in").write_bytes(profile.encoded())
    jtally("report", "in", "--focus", "kept", "-o", "out.pb.gz")
    assert pprof.read(tmp_path / "out.pb.gz").count("left_out.a_b") == 1
