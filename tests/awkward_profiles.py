"""Profiles that are large in one way each. A shape takes a size, which its bytes follow."""

from collections.abc import Callable, Iterable
from pathlib import Path

from harness import pprof

COLUMNS = {
    "alloc_space": "bytes",
    "alloc_space_variance": "square_kibibytes",
    "inuse_space": "bytes",
    "dead_space": "bytes",
    "dead_young_space": "bytes",
    "peak_space": "bytes",
    "cpu": "nanoseconds",
}
SECOND = 10**9


class Awkward:
    """Names are shared, so that a few bytes can refer to many. Every value of a sample is 1."""

    def __init__(self, run: str = "a", start: int = 0) -> None:
        self.message = pprof.ProfileMessage(time_nanos=(start + 1) * SECOND, duration_nanos=SECOND)
        self.strings: dict[str, int] = {}
        self.string("")
        for name, unit in COLUMNS.items():
            self.message.sample_type.add(type=self.string(name), unit=self.string(unit))
        self.message.default_sample_type = self.string("alloc_space")
        self.comment("#jtally.format=1").comment(f"#jtally.run={run}")
        self.comment(f"#jtally.count.process_cpu_nanos={SECOND}")

    def string(self, text: str) -> int:
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.message.string_table.append(text)
        return self.strings[text]

    def comment(self, text: str) -> "Awkward":
        self.message.comment.append(self.string(text))
        return self

    def frame(self, name: str, inlined: int = 1) -> int:
        number = len(self.message.location) + 1
        self.message.function.add(id=number, name=self.string(name))
        location = self.message.location.add(id=number)
        for line in range(inlined):
            location.line.add(function_id=number, line=line)
        return number

    def sample(self, leaf_first: Iterable[int], **labels: str) -> "Awkward":
        sample = self.message.sample.add(location_id=leaf_first, value=[1] * len(COLUMNS))
        for key, value in labels.items():
            sample.label.add(key=self.string(key), str=self.string(value))
        return self

    def encoded(self) -> bytes:
        return bytes(self.message.SerializeToString())


def deep(size: int) -> list[bytes]:
    """Native frames under native leaves, so each search for a Java caller goes all the way."""
    profile = Awkward()
    stack = [profile.frame(f"f{i}") for i in range(size)] + [profile.frame("a.Main.main")]
    for leaf in range(4):
        profile.sample(stack[leaf:], thread="main")
    return [profile.encoded()]


def wide(size: int) -> list[bytes]:
    profile = Awkward()
    root = profile.frame("a.Main.main")
    for i in range(size):
        profile.sample([profile.frame(f"a.C{i}"), profile.frame(f"a.C{i}.make"), root], thread="t")
    return [profile.encoded()]


def many_values(size: int) -> list[bytes]:
    profile = Awkward()
    stack = [profile.frame("a.C"), profile.frame("a.Main.main")]
    for i in range(size):
        profile.sample(stack, thread=f"{i:x}-worker", tenant=f"t{i}", vm_operation=f"o{i}")
    return [profile.encoded()]


def many_keys(size: int) -> list[bytes]:
    profile = Awkward()
    stack = [profile.frame("a.C"), profile.frame("a.Main.main")]
    for i in range(size):
        profile.sample(stack, thread="main", **{f"key{i}": "value"})
    return [profile.encoded()]


def many_tiers(size: int) -> list[bytes]:
    profile = Awkward()
    for i in range(size):
        stack = [profile.frame(f"[compiling a.C.m{i}]"), profile.frame(f"[C2 tier {i}]")]
        profile.sample(stack, thread="main", activity=f"jit{i}")
    return [profile.encoded()]


def long_names(size: int) -> list[bytes]:
    """Many samples share one stack whose names are long."""
    profile = Awkward()
    name = "x" * size * 4
    stack = [profile.frame(each) for each in ("a.C", f"[compiling {name}]", f"[{name} tier 4]")]
    for i in range(size):
        profile.sample(stack, thread=f"t{i}")
    return [profile.encoded()]


def many_comments(size: int) -> list[bytes]:
    profile = Awkward().sample([], thread="main")
    for i in range(size // 25):
        profile.comment(f"#jtally.count.{'k' * 200}{i}=1").comment(f"note {i}")
    return [profile.encoded()]


def small(run: str, start: int) -> bytes:
    profile = Awkward(run, start)
    stack = [profile.frame("a.C"), profile.frame(f"a.C.m{start}")]
    return profile.sample(stack, thread="main").encoded()


def many_periods(size: int) -> list[bytes]:
    return [small("a", i) for i in range(size // 3)]


def many_runs(size: int) -> list[bytes]:
    return [small(f"{i:016x}", i) for i in range(size // 5)]


def collapsed(size: int) -> list[bytes]:
    lines = [f"main;a.C{i % 100}.run;a.C{i}.make 1\n" for i in range(size)]
    return ["".join([*lines, ";".join(f"f{i}" for i in range(size)), " 1\n"]).encode()]


Shape = Callable[[int], list[bytes]]
SHAPES: list[Shape] = [
    deep,
    wide,
    many_values,
    many_keys,
    many_tiers,
    long_names,
    many_comments,
    many_periods,
    many_runs,
    collapsed,
]


def save(shape: Shape, size: int, folder: Path) -> list[str]:
    """Returns the names of the files."""
    contents = shape(size)
    for number, content in enumerate(contents):
        (folder / str(number)).write_bytes(content)
    return [str(number) for number in range(len(contents))]
