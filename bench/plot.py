"""Draws docs/overhead.svg from the table under "Default options" in docs/performance.md."""

import argparse
import itertools
import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bench.estimate import Estimate

DOCS = Path(__file__).resolve().parents[1] / "docs"
HEADING = "## Default options"
GOAL_PERCENT = 0.5
CAPTION = "CPU time in each tool's own code, with 95% confidence intervals"
FIGURE = re.compile(r"(-?\d+(?:\.\d+)?)%?(?: ± (\d+(?:\.\d+)?)%?)?")

# Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
# The picture brings its own background, as a page's theme need not be the browser's.
STYLE = """
    svg { color: #1f2328; font: 13px sans-serif }
    text { fill: currentColor; dominant-baseline: central }
    line, path { stroke: currentColor }
    .paper { fill: #fff }
    @media (prefers-color-scheme: dark) { svg { color: #e6edf3 } .paper { fill: #0d1117 } }
"""
# In pixels.
WIDTH, MARGIN, LINE, BAR, GAP, LETTER = 760, 16, 22, 15, 14, 7.5
MAX_TICKS = 8

Table = dict[str, list[Estimate | None]]


def read_cell(cell: str) -> Estimate | None:
    if not cell:
        return None
    if not (found := FIGURE.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))):
        raise SystemExit(f'the cell "{cell}" does not read like "0.42 ± 0.03"')
    return Estimate(float(found[1]), float(found[2] or 0))


def read_table(page: str) -> tuple[list[str], Table]:
    """The tools, and their figures for each program."""
    section = page.partition(f"\n{HEADING}\n")[2].partition("\n## ")[0]
    if not (found := re.search(r"(^\|.*\n?){3,}", section, re.M)):
        raise SystemExit(f'there is no table under "{HEADING}"')
    lines = re.sub(r"[*`]", "", found[0]).splitlines()
    head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return head[1:], {program: [read_cell(cell) for cell in cells] for program, *cells in rows}


def choose_ticks(low: float, high: float) -> list[float]:
    steps = (digit * 10.0**power for power in itertools.count(-2) for digit in (1, 2, 5))
    step = next(step for step in steps if high - low <= step * MAX_TICKS)
    return [i * step for i in range(math.floor(low / step), math.ceil(high / step) + 1)]


def add(svg: Element, tag: str, text: str = "", **attributes: float | str) -> None:
    element = SubElement(svg, tag)
    element.text = text
    for name, value in attributes.items():
        spelled = value if isinstance(value, str) else f"{round(value, 2):g}"
        element.set(name.rstrip("_").replace("_", "-"), spelled)


def draw_legend(svg: Element, tools: list[str]) -> float:
    """Returns the y of its last line."""
    x, y = float(MARGIN), MARGIN + LINE / 2
    for tool, colour in zip(tools, itertools.cycle(COLOURS)):
        width = 2 * BAR + LETTER * len(tool)
        if x + width > WIDTH:
            x, y = MARGIN, y + LINE
        add(svg, "rect", x=x, y=y - BAR / 2, width=BAR, height=BAR, fill=colour)
        add(svg, "text", tool, x=x + BAR + LETTER, y=y)
        x += width
    return y


def draw(tools: list[str], table: Table) -> Element:
    figures = [figure for row in table.values() for figure in row if figure]
    ticks = choose_ticks(
        min(0, *(value - error for value, error in figures)),
        max(GOAL_PERCENT, *(value + error for value, error in figures)),
    )
    left = 2 * MARGIN + LETTER * max(map(len, table))

    def x_of(percent: float) -> float:
        return left + (percent - ticks[0]) / (ticks[-1] - ticks[0]) * (WIDTH - 2 * MARGIN - left)

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    add(svg, "title", CAPTION)
    add(svg, "style", STYLE)
    add(svg, "rect", class_="paper", width="100%", height="100%", rx=6)
    top = draw_legend(svg, tools) + 2 * LINE
    group = BAR * len(tools) + GAP
    bottom = top + group * len(table)
    for tick in ticks:
        x = x_of(tick)
        add(svg, "line", x1=x, x2=x, y1=top, y2=bottom, opacity=0.15 if tick else 0.6)
        add(svg, "text", f"{tick:g}%", x=x, y=bottom + LINE / 2, text_anchor="middle")
    for row, (program, cells) in enumerate(table.items()):
        start = top + group * row
        add(svg, "text", program, x=left - MARGIN, y=start + group / 2, text_anchor="end")
        for place, (figure, colour) in enumerate(zip(cells, itertools.cycle(COLOURS))):
            if figure:
                y = start + GAP / 2 + BAR * (place + 0.5)
                x, end = sorted([x_of(0), x_of(figure.value)])
                add(svg, "rect", x=x, y=y - BAR / 2 + 1, width=end - x, height=BAR - 2, fill=colour)
                low, high = x_of(figure.value - figure.error), x_of(figure.value + figure.error)
                add(svg, "path", d=f"M{low:.1f} {y - 3}v6m0 -3H{high:.1f}m0 -3v6", fill="none")
    x = x_of(GOAL_PERCENT)
    add(svg, "line", x1=x, x2=x, y1=top, y2=bottom, stroke_dasharray="5 4", stroke_width=1.5)
    add(svg, "text", f"goal: {GOAL_PERCENT}%", x=x, y=top - LINE / 2, text_anchor="middle")
    add(svg, "text", CAPTION, x=(left + WIDTH) / 2, y=bottom + 1.6 * LINE, text_anchor="middle")
    height = f"{bottom + 2 * LINE + MARGIN:g}"
    svg.attrib |= {"width": str(WIDTH), "height": height, "viewBox": f"0 0 {WIDTH} {height}"}
    return svg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, default=DOCS / "performance.md")
    parser.add_argument("--output", type=Path, default=DOCS / "overhead.svg")
    arguments = parser.parse_args()
    svg = draw(*read_table(arguments.page.read_text(encoding="utf-8")))
    indent(svg)
    arguments.output.write_text(tostring(svg, "unicode") + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
