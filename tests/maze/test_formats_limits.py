"""The readers under input that is too large, and under seeded damage."""

import json
import random
import tracemalloc

import pytest

from gridnav import GridnavError, read_mazes
from gridnav.limits import MAX_AGENTS, MAX_EPISODES, MAX_FILE_BYTES, MAX_TILES_A_SIDE
from gridnav.maze.formats.source import MAX_LINE_CHARACTERS, Source
from maze_samples import CSV, MAP, SAMPLES, write_samples

CROWD = [[0, col] for col in range(MAX_AGENTS + 1)]
TOO_MUCH = {
    "wide": (lambda: "SG" + "." * (MAX_TILES_A_SIDE - 1), "1,025 tiles a side"),
    "tall": (lambda: "S\nG\n" + ".\n" * 3_000_000, "1,025 tiles a side"),
    "long line": (lambda: '{"' + "a" * MAX_LINE_CHARACTERS, "a line has at most"),
    "pictures": (lambda: "SG\n\n" * (MAX_EPISODES + 1), "at most 1,000,000 mazes"),
    "objects": (lambda: '{"a":1}\n' * (MAX_EPISODES + 1), "at most 1,000,000 mazes"),
    "tasks": (lambda: "0 a.map 4\n" * (MAX_EPISODES + 1), "at most 1,000,000 mazes"),
    "a log": (lambda: "all is well\n" * 1_000_000, "line 501: 500 lines have passed"),
    "cell": (lambda: CSV + '"(999999999, 1)",0,0,0,0', "at most 512"),
    "map": (lambda: MAP.replace("height 3", "height 999999999"), "at most 1,025"),
    "agents": (
        lambda: json.dumps({"walls": ["." * 300], "starts": CROWD, "goals": CROWD[::-1]}),
        "at most 1024",
    ),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_input_past_a_limit_is_refused_before_any_maze_is_built(tmp_path, monkeypatch, case):
    make, cause = TOO_MUCH[case]
    (tmp_path / "big").write_text(make())
    monkeypatch.delattr(Source, "maze")
    with pytest.raises(GridnavError, match=cause):
        read_mazes(tmp_path / "big")


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    tracemalloc.start()
    try:
        with pytest.raises(GridnavError, match="too large for a file of mazes"):
            read_mazes(tmp_path / "big")
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_the_largest_maze_is_read(tmp_path):
    floor = "." * (MAX_TILES_A_SIDE - 1)
    rows = [f"S{floor}", *[f".{floor}"] * (MAX_TILES_A_SIDE - 2), f"{floor}G"]
    (tmp_path / "big").write_text("\n".join(rows))
    (maze,) = read_mazes(tmp_path / "big")
    assert maze.goals == ((1024, 1024),)


PIECES = [
    *(bytes([code]) for code in b'#. SGEX@T01\n\r\t,;"(){}[]-/\\\0\xff\x0c\x1c'),
    *(text.encode() for text in ("\ufeff", "\u2028", "²", "٣", "ſ", "ß", "```", "\\ud800")),  # noqa: RUF001
    *(b"9" * 5000, b"[" * 5000, b"1e999", b"null", b"cell,", b"map\n", b"height 2\n", b"\n\n"),
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 6])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 3, 20, 1000])
        other = rng.choice(list(SAMPLES.values())).encode()
        piece = rng.choice([b"", rng.choice(PIECES), data[start:end] * 2, other[start:end]])
        data = data[:start] + piece + data[end:]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_mazes_that_can_be_solved_or_a_fault_with_its_line(tmp_path, name):
    write_samples(tmp_path)
    rng, refused, rounds = random.Random(name), 0, 1500
    for _ in range(rounds):
        (tmp_path / name).unlink()  # writing over a file makes some file systems wait for the disk
        (tmp_path / name).write_bytes(damaged(SAMPLES[name].encode(), rng))
        try:
            mazes = read_mazes(tmp_path / name)
        except GridnavError as error:
            assert str(error).startswith(str(tmp_path))
            assert ", line " in str(error)
            refused += 1
        else:
            assert mazes
            assert all(maze.route(agent=seat) for maze in mazes for seat in range(len(maze.goals)))
    assert 0 < refused < rounds
