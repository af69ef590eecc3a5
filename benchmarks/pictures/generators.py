"""Make docs/images/generators.png: the first 8x8 test maze of each generator.

python -m benchmarks.pictures.generators
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import gridnav
from gridnav.envs.render import image
from gridnav.maze.generator import GENERATORS

OUT = Path(__file__).parents[2] / "docs" / "images" / "generators.png"
SIDE, GAP, CAPTION = 408, 24, 56


def main() -> None:
    sheet = Image.new("RGB", (len(GENERATORS) * (SIDE + GAP) + GAP, GAP + SIDE + CAPTION), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(32)
    for number, name in enumerate(GENERATORS):
        (maze,) = gridnav.suite(1, maze_sizes="8", generator=name)
        left = GAP + number * (SIDE + GAP)
        sheet.paste(Image.fromarray(image(maze, {0: maze.starts[0]})), (left, GAP))
        pen.text((left + SIDE / 2, GAP + SIDE + CAPTION / 2), name, "black", font, anchor="mm")
    sheet.save(OUT, optimize=True)


if __name__ == "__main__":
    main()
