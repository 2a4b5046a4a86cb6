"""Makes up the stacks of a large program."""

import random
from pathlib import Path

STACKS_PER_METHOD = 10


def make_stacks(count: int) -> list[list[str]]:
    """Each stack leaves an earlier one at a random depth, so the tree is bushy at every level."""
    draw = random.Random(1)
    methods = range(count // STACKS_PER_METHOD)
    names = [f"com.acme.part{i % 40}.Type{i // 10}.method{i}" for i in methods]
    stacks = [draw.choices(names, k=30)]
    while len(stacks) < count:
        trunk = draw.choice(stacks)
        kept = len(trunk) - int(min(draw.expovariate(1 / 5), len(trunk) - 1))
        stacks.append(trunk[:kept] + draw.choices(names, k=draw.randint(3, 9)))
    return stacks


def write_collapsed(path: Path, stacks: list[list[str]]) -> None:
    draw = random.Random(1)
    with path.open("w") as file:
        file.writelines(f"{';'.join(stack)} {draw.randint(1, 99)}\n" for stack in stacks)
