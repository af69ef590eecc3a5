"""Moving AI's benchmarks: a `.map` holds the tiles, and a `.scen` the starts and goals."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from gridnav.limits import MAX_TILES_A_SIDE
from gridnav.maze.formats.source import Source
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze

_FLAGS = re.IGNORECASE | re.MULTILINE
MAP_SIGNATURE = re.compile(r"^[ \t]*+(height|width)[ \t]++\S++\s++(height|width|map)\b", _FLAGS)
TASKS_SIGNATURE = re.compile(r"^[ \t]*+\d++[ \t]++\S.{0,300}\.map[ \t]++\d", _FLAGS)

# Bucket, map, its width and height, the start's and the goal's x and y, and the octile length.
_TASK = re.compile(r"[0-9]++\s++(\S.{0,300}?)" + r"\s++([0-9]{1,9})" * 6 + r"\s++[0-9][0-9.,e+-]*")
_MEANT_AS_A_TASK = re.compile(r"\.map\s++[0-9]++\s++[0-9]|(\s[0-9]++){5}", re.IGNORECASE)
_ONE_TASK = re.compile(r"^[ \t]*+\d", re.MULTILINE)
_LEGEND = "a map has . G S for open ground, and @ O T W for obstacles"


def read_map(source: Source) -> list[Maze]:
    """The tasks of the one `.scen` beside a map that names it."""
    walls = _walls(source)
    found = [path for path in sorted(source.path.parent.glob("*")) if _names(path, source.path)]
    if len(found) == 1:
        return _mazes(Source(found[0]), {source.path.name.lower(): walls})
    advice = "no .scen file beside it names it; give the .scen file"
    if found:
        advice = f"{len(found)} .scen files beside it name it; give one, such as {found[0]}"
    raise source.fault(1, f"a .map has no start or goal of its own, and {advice}")


def read_tasks(source: Source) -> list[Maze]:
    """One maze for each task of a `.scen`."""
    return _mazes(source, {})


def _names(path: Path, map_path: Path) -> bool:
    """Whether a file is a `.scen` with tasks on this map."""
    if path.suffix.lower() == ".scen" and path.is_file():
        with contextlib.suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
            name = rf"[\s/\\]{re.escape(map_path.name)}\s"
            return bool(re.search(name, file.read(4096), re.IGNORECASE))
    return False


def _mazes(source: Source, known: dict[str, Array]) -> list[Maze]:
    """`known` has maps that are already read, by their files' names in lower case."""
    source.limit_mazes(_ONE_TASK)
    maps: dict[PurePosixPath, Array | None] = {}
    mazes = []
    for number, name, (width, height, *ends) in _tasks(source):
        walls = maps.get(name, known.get(name.name.lower()))
        if walls is None:
            walls = maps[name] = _walls(Source(_find_map(source, number, name)))
        if walls.shape != (height, width):
            raise source.fault(
                number,
                f"the task is for a map {width} wide and {height} high, and {name} is "
                f"{walls.shape[1]} wide and {walls.shape[0]} high",
            )
        start, goal = (ends[1], ends[0]), (ends[3], ends[2])
        names = {(y, x): f"at x={x}, y={y}" for y, x in (start, goal)}
        for what, (y, x) in (("start", start), ("goal", goal)):
            if y >= height or x >= width or walls[y, x]:
                raise source.fault(number, f"the {what} {names[y, x]} is not open ground in {name}")
        mazes.append(source.maze(number, walls, [start], [goal], names=names))
    return mazes


def _tasks(source: Source) -> Iterator[tuple[int, PurePosixPath, list[int]]]:
    above = True  # the first task, where the version and any title are
    for number, line in source.lines():
        if task := _TASK.fullmatch(line.strip()):
            above = False
            name = PurePosixPath(task[1].replace("\\", "/"))
            yield number, name, [int(field) for field in task.groups()[1:]]
        elif not above or _MEANT_AS_A_TASK.search(line):
            raise source.fault(
                number,
                "a task has 9 fields: bucket, map, width, height, start x, start y, goal x, "
                f"goal y and length; this line is {line!r:.80}",
            )


def _find_map(source: Source, number: int, name: PurePosixPath) -> Path:
    folder = source.path.parent
    for path in (folder / name, folder / name.name):
        with contextlib.suppress(OSError):
            if path.is_file():
                return path
    raise source.fault(number, f"the map {name} is missing; put {name.name} beside this file")


def _walls(source: Source) -> Array:
    lines = source.lines()
    sizes: dict[str, int] = {}
    for number, line in lines:
        key, _, value = " ".join(line.lower().split()).partition(" ")
        if key == "map" and not value and sizes:
            break
        if key in ("height", "width") and " " not in value:
            if not re.fullmatch("[0-9]{1,9}", value) or not 1 <= int(value) <= MAX_TILES_A_SIDE:
                raise source.fault(
                    number, f"the {key} is 1 to at most {MAX_TILES_A_SIDE:,}, not {value!r:.40}"
                )
            sizes[key] = int(value)
    else:
        number, sizes = 1, {}
    if len(sizes) < 2:
        raise source.fault(number, "a .map begins with the lines type, height, width and map")
    height, width = sizes["height"], sizes["width"]
    rows = [(at, row.strip()) for at, row in itertools.islice(lines, height + 1)]
    if len(rows) != height:
        found = "more" if len(rows) > height else len(rows)
        at = rows[-1][0] if rows else number
        raise source.fault(at, f"the height is given as {height} rows, and the map has {found}")
    walls = source.walls(rows, wall="@OTWotw", floor=".GSgs", legend=_LEGEND)
    if walls.shape[1] != width:
        raise source.fault(
            rows[0][0], f"the width is given as {width} tiles, and the rows have {walls.shape[1]}"
        )
    return walls
