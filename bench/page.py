"""Times the HTML report of a profile with 200,000 distinct stacks, in Chromium."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from bench.stacks import make_stacks, write_collapsed
from harness.browser import chromium, settled
from harness.paths import JTALLY
from harness.process import run

STACKS = 200_000
ROUNDS = 5
# Records the time between frames while a zoom glides.
ZOOM = """async () => {
    const flames = document.querySelector(".flames");
    const times = [performance.now()];
    for (const key of ["ArrowDown", "ArrowDown", "Enter"])
        flames.dispatchEvent(new KeyboardEvent("keydown", { key }));
    while (times.at(-1) - times[0] < 300) {
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""


def millis_of(page: Page, action: Callable[..., object], *arguments: str) -> float:
    start = time.perf_counter()
    action(*arguments)
    settled(page).evaluate("new Promise(requestAnimationFrame)")
    return 1000 * (time.perf_counter() - start)


def time_round(page: Page, url: str) -> dict[str, float]:
    times = {"open the summary": millis_of(page, page.goto, url)}
    page.goto("about:blank")
    times["open the flame graph"] = millis_of(page, page.goto, f"{url}#view=flame")
    frames = [gap for _ in range(3) for gap in page.evaluate(ZOOM)]
    times["a zoom's median frame"] = median(frames)
    times["a zoom's slowest frame"] = max(frames)
    times["invert"] = millis_of(page, page.keyboard.press, "i")
    times["search"] = millis_of(page, page.fill, "input", "Type1")
    page.close()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        write_collapsed(folder / "big.collapsed", make_stacks(STACKS))
        run([JTALLY, "report", "big.collapsed", "-o", "big.html"], folder)
        report = folder / "big.html"
        print(f"{STACKS:,} stacks in {report.stat().st_size / 2**20:.1f} MiB; medians of {ROUNDS}")
        rounds = [time_round(browser.new_page(), report.as_uri()) for _ in range(ROUNDS)]
    for step in rounds[0]:
        print(f"{step:24}{median(times[step] for times in rounds):6.0f} ms")


if __name__ == "__main__":
    main()
