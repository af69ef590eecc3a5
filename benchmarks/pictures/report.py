"""Make docs/images/report.png from the overview's report, and replay.gif from one of two models.

    python -m benchmarks.pictures.report DIR    # the comparisons are stored there

Needs the `dev` extra, and `chromium` on PATH.
"""

import contextlib
import io
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import gridnav

IMAGES = Path(__file__).parents[2] / "docs" / "images"
MOST_FRAMES = 70
EPISODE = 12  # the maze of the replies in the README


@contextlib.contextmanager
def open_page(scale: float = 1) -> Iterator[Page]:
    """A wide page in a headless Chromium that makes no request of its own."""
    quiet = ("background-networking", "component-update", "sync", "quic", "gpu")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--no-first-run", *(f"--disable-{feature}" for feature in quiet)],
        )
        yield browser.new_page(
            viewport={"width": 1240, "height": 1400},
            device_scale_factor=scale,
            reduced_motion="reduce",
        )


def still(report: Path, out: Path) -> None:
    """The page from its top to the end of its first table."""
    with open_page(scale=1.25) as page:
        page.goto(report.as_uri())
        box = page.locator("table").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1240, "height": box["y"] + box["height"] + 12}
        page.screenshot(path=out, clip=clip, full_page=True)


def animation(report: Path, out: Path) -> None:
    frames = []
    with open_page() as page:
        page.goto(f"{report.as_uri()}#replays?game=hard, episode {EPISODE}")
        page.add_style_tag(content=".messages { height: 300px !important }")  # one size for all
        first, last = (int(page.get_attribute("#scrub", end)) for end in ("min", "max"))
        # The steps below 0 are those of a trace, which is written before the first move.
        for step in np.unique(np.linspace(first, last, MOST_FRAMES).round().astype(int)):
            page.locator("#scrub").fill(str(step))
            page.locator("#scrub").blur()
            frames.append(
                Image.open(io.BytesIO(page.locator("#viewer").screenshot())).convert("RGB")
            )
    counts: Counter[tuple[int, ...]] = Counter()
    for frame in frames:
        counts |= {colour: count for count, colour in frame.getcolors(2**24)}
    palette = [part for colour, _ in counts.most_common(255) for part in colour]
    frames = [with_palette(frame, palette) for frame in frames]
    pauses = [700, *[160] * (len(frames) - 2), 2000]
    frames[0].save(out, save_all=True, append_images=frames[1:], duration=pauses, loop=0)


def with_palette(frame: Image.Image, palette: list[int]) -> Image.Image:
    """Frames that share a palette store only what changed. Pillow's own mapping tints the greys."""
    pixels = np.asarray(frame.convert("RGBX")).view(np.uint32)[..., 0]
    colours, places = np.unique(pixels, return_inverse=True)
    gaps = colours.view(np.uint8).reshape(-1, 1, 4)[..., :3] - np.reshape(palette, (-1, 3))
    mapped = Image.fromarray((gaps**2).sum(2).argmin(1).astype(np.uint8)[places])
    mapped.putpalette(palette)
    return mapped


def main(folder: Path) -> None:
    gridnav.compare(config="overview", out=folder / "overview")
    still(folder / "overview" / "report.html", IMAGES / "report.png")
    models = ["maze-lm-base", "maze-lm-rl"]
    gridnav.compare(models, tiers="hard", episodes=EPISODE + 1, out=folder / "models")
    animation(folder / "models" / "report.html", IMAGES / "replay.gif")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
