"""The maze readers: clean files, files as people save them, and files with a fault."""

import json
import re

import gymnasium
import pytest

import gridnav
from gridnav import GridnavError, read_mazes
from maze_samples import CSV, MAP, PICTURE, SAMPLES, SCEN, SOLVED, TEAM, write_samples


@pytest.fixture
def read(tmp_path):
    write_samples(tmp_path)

    def read(name, content=None):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mazes(tmp_path / name)

    return read


def test_a_picture_needs_no_border_and_no_odd_sides(read):
    first, second = read("two.txt", "S.#.\n...G\n\nG\n.\nS\n")
    assert (str(first), len(first.route())) == ("S.#.\n...G", 4)
    assert (second.starts, second.goals) == (((2, 0),), ((0, 0),))


def test_maze_datasets_solution_is_read_as_floor(read):
    assert [str(maze) for maze in read("solved.txt")] == [PICTURE.strip()]


def test_pyamaze_runs_from_the_last_cell_to_the_first(read):
    (maze,) = read("cells.csv")
    assert str(maze) == "#######\n#G....#\n#.#.###\n#.#..S#\n#######"
    assert len(maze.route("cell")) == 3


def test_a_scenario_has_x_as_the_column_and_its_own_lengths_are_ignored(read):
    first, second = read("yard.scen")
    assert str(first) == "S.#G\n.##.\n...."
    assert [len(first.route()), len(second.route())] == [7, 3]
    assert (second.starts, second.goals) == (((2, 0),), ((0, 1),))
    assert first.walls is second.walls


def test_a_map_finds_its_one_scenario(read, tmp_path):
    (tmp_path / "yard-2.scen").write_text(SCEN.replace("yard.map", "back-yard.map"))
    assert read("yard.map") == read("yard.scen")
    (tmp_path / "more.scen").write_text(SCEN)
    with pytest.raises(GridnavError, match=r"2 \.scen files beside it name it; give one"):
        read("yard.map")
    with pytest.raises(GridnavError, match=r"no \.scen file beside it"):
        read("alone.map", MAP)


def test_a_scenarios_map_may_be_in_the_folder_that_it_names(read, tmp_path):
    expected = read("yard.scen")
    (tmp_path / "maps").mkdir()
    (tmp_path / "yard.map").rename(tmp_path / "maps" / "yard.map")
    assert read("yard.scen") == expected


def test_json_lines_keep_each_agents_own_goal(read):
    (maze,) = read("team.jsonl")
    assert (maze.starts, maze.goals) == (((0, 0), (1, 2)), ((1, 1), (0, 1)))


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: f"\n  \n{text}\n\t\n\n",
    "no last line break": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "indented": lambda text: "".join("    " + line for line in text.splitlines(keepends=True)),
    "code fence": lambda text: f"```text\n{text}```\n",
    "title in Latin-1": lambda text: f"Labyrinthe d'été\n{text}".encode("latin-1"),
} | {
    title: lambda text, title=title: f"{title}\n{text}"
    for title in (
        *("Maze 10", "EASY", "# My maze", "### Level 1 ###", "Version 2", "迷宫", "3"),
        *("Height map, by cell", "Results\n=======\n"),
    )
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name, way):
    clean = read(name)
    assert read(name, SAVED[way](SAMPLES[name])) == clean


@pytest.mark.parametrize(
    "text", [PICTURE.lower(), "\n".join(map(" ".join, PICTURE.split())), PICTURE.replace(".", " ")]
)
def test_a_picture_in_another_hand(read, text):
    assert read("other.MAP", text) == read("own.txt")


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("marks", ["AB.", "AB ", "ab "])
def test_a_picture_that_leads_from_a_to_b(read, marks, way):
    text = PICTURE.translate(str.maketrans("SG.", marks))
    assert read("ab.txt", SAVED[way](text)) == read("own.txt")


def test_a_and_b_need_no_border_and_may_stand_alone_in_a_row(read):
    first, second = read("ab.txt", "Mazes from A to B\nA\n ##\n  B\n\nB..A\n")
    assert (str(first), str(second)) == ("S..\n.##\n..G", "G..S")


def test_beside_an_s_the_letters_a_and_b_are_titles(read):
    assert read("two.txt", f"A\n{PICTURE}B\n{PICTURE}") == read("own.txt") * 2


def test_titles_part_pictures_without_blank_lines(read):
    assert read("two.txt", f"Maze 10\n{PICTURE}Maze 11\n{PICTURE}") == read("own.txt") * 2


def table(separator, change=lambda row: row):
    rows = [["cell", *"EWNS"]]
    rows += [[line[1:7], *line[9:].split(",")] for line in CSV.splitlines()[1:]]
    quoted = ([f'"{one}"' if separator in one else one for one in change(row)] for row in rows)
    return "\n".join(map(separator.join, quoted))


@pytest.mark.parametrize(
    "text",
    [
        table(";"),
        table("\t"),
        "sep=;\n" + table(";"),
        "My maze,,,,\n,,,,\n" + table(",") + "\n,,,,\n,,,,",
        table(",", lambda row: row[::-1]),
        table(",", lambda row: ["", *row, "note", ""]),
        table(",", lambda row: [one.swapcase() for one in row]),
        table(";", lambda row: [f'"{one}"' for one in row]),
        table(";", lambda row: [f"{one},00" if one.isdigit() else one for one in row]),
        "\n".join([CSV.splitlines()[0], *sorted(CSV.splitlines()[1:], reverse=True)]),
    ],
)
def test_a_csv_that_went_through_a_spreadsheet(read, text):
    assert read("saved.csv", text) == read("cells.csv")


def entry(**changes):
    return TEAM + json.dumps(json.loads(TEAM) | changes)


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.txt", "Title\n#####\n#S.G#\n####\n", 4, "ragged rows: this one has 4 tiles"),
        ("a.txt", "####\n#S.G#\n#####\n", 1, "ragged rows"),
        ("a.txt", "#####\n#S?G#\n#####\n", 2, "unknown character '?' at tile 3"),
        ("a.txt", "..o\nS.G\n", 1, "unknown character 'o'"),
        ("a.txt", "#######\n#S...G#\n# abc #\n", 3, "unknown character ' '"),
        ("a.txt", "S.X\n..G\n", 1, "unknown character 'X'"),
        ("a.txt", "XXXXX\nXS EX\nXXXXX\n", 1, "unknown character 'X'"),
        ("a.txt", "S.G\n\n...\n..G\n", 3, "lines 3 to 4 has no start"),
        ("a.txt", "S..\n", 1, "no goal"),
        ("a.txt", "A..\n", 1, "no goal; mark one with B"),
        ("a.txt", "S.A.G\n", 1, "unknown character 'A'"),
        ("a.txt", "A..\n..G\n", 2, "unknown character 'G'"),
        ("a.txt", "a..B\nb..A\n", 2, "JSON Lines for several agents"),
        ("a.txt", "S..G\n\n#A..B#\n", 3, "A and B, in a file with no S"),
        ("a.txt", "S.G\n...\nG..\n", 3, "two goals: the first is on line 1"),
        ("a.txt", "S.G\nS..\n", 2, "two starts"),
        ("a.txt", "\nS#.\n#.G\n", 3, "the goal (1, 2) is unreachable"),
        ("a.txt", SOLVED.replace("S", " "), 1, "no start"),
        ("a.txt", "\n0 1 0\n0 0 0\n", 2, "The formats that gridnav reads are"),
        ("a.txt", " \n", 1, "the file is empty"),
        ("a.txt", PICTURE.encode("utf-16"), 1, "not UTF-8 text"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 1, "reads no image"),
        ("a.csv", CSV.replace('1)",1,0,0,1', '1)",0,0,0,1'), 4, "(1, 1), on line 2, is closed"),
        ("a.csv", CSV.replace('1)",1,0,0,1', '1)",1,1,0,1'), 2, "open to the W, out of the maze"),
        ("a.csv", CSV.replace('1)",1,0,0,1', '1)",1,0,0,2'), 2, "S is 1 (open) or 0 (wall)"),
        ("a.csv", CSV.replace('1)",1,0,0,1', '1)",1,0,0'), 2, "S is 1 (open) or 0 (wall), not ''"),
        ("a.csv", CSV.replace("(2, 1)", "(1, 1)"), 3, "already on line 2"),
        ("a.csv", CSV.replace("(2, 1)", "(0, 1)"), 3, "run from 1"),
        ("a.csv", CSV.replace("(2, 1)", "two"), 3, "a cell is written"),
        ("a.csv", CSV.rsplit('"(', 1)[0], 6, "without a row for cell (2, 3)"),
        ("a.csv", CSV.split("\n", 1)[1], 1, "needs a header"),
        ("a.csv", "cell,E,W,N,S\n", 1, "no cells"),
        ("a.csv", 'cell,E,W,N,S\n"(1, 1)",0,0,0,0\n"(1, 2)",0,0,0,0', 2, "(1, 1) is unreachable"),
        ("yard.map", MAP.replace("..T.", "..T"), 5, "ragged rows"),
        ("yard.map", MAP.replace("..T.", "..#."), 5, "unknown character '#'"),
        ("yard.map", MAP.replace("height 3", "height 4"), 7, "4 rows, and the map has 3"),
        ("yard.map", MAP + "....\n", 8, "the map has more"),
        ("yard.map", MAP.replace("width 4", "width 5"), 5, "5 tiles, and the rows have 4"),
        ("yard.map", MAP.replace("width 4\n", ""), 3, "type, height, width and map"),
        ("a.scen", SCEN.replace("yard", "gone"), 2, "put gone.map beside this file"),
        ("a.scen", SCEN.replace("4\t3\t0\t0", "8\t6\t0\t0"), 2, "a map 8 wide and 6 high"),
        ("a.scen", SCEN.replace("0\t2\t1\t0", "2\t0\t1\t0"), 3, "start at x=2, y=0 is not open"),
        ("a.scen", SCEN.replace("0\t2\t1\t0", "0\t2\t1\t3"), 3, "goal at x=1, y=3 is not open"),
        ("a.scen", SCEN.replace("0\t2\t1\t0", "0\t2\t0\t2"), 3, "must be different tiles"),
        ("a.scen", SCEN.replace("\t0\t0\t3", "\t0\t3"), 2, "a task has 9 fields"),
        ("a.jsonl", TEAM[1:] + TEAM, 1, "Invalid JSON"),
        ("a.jsonl", f"[{TEAM}]", 1, "a JSON array"),
        ("a.jsonl", TEAM + '{"walls": ["..."]}', 2, "starts: Field required"),
        ("a.jsonl", entry(walls=["...", ".."]), 2, "ragged rows"),
        ("a.jsonl", entry(walls=["..S", "..."]), 2, "unknown character 'S'"),
        ("a.jsonl", entry(starts=[[0, 0]]), 2, "one start and one goal for each agent"),
        ("a.jsonl", entry(starts=[[0, 0], [-1, 0]]), 2, "(-1, 0) is not a floor tile"),
        ("a.jsonl", entry(walls=["..#", ".#."], goals=[[1, 0], [0, 1]]), 2, "is unreachable"),
    ],
)
def test_a_fault_is_told_with_its_file_line_and_cause(read, tmp_path, name, content, line, cause):
    with pytest.raises(GridnavError) as refusal:
        read(name, content)
    assert str(refusal.value).startswith(f"{tmp_path / name}, line {line}: ")
    assert cause in str(refusal.value)


def test_each_task_of_a_map_is_checked_against_its_own_region(read, tmp_path):
    (tmp_path / "cut.map").write_text("type octile\nheight 1\nwidth 5\nmap\n..@..\n")
    tasks = [f"0 cut.map 5 1 {start} 0 {goal} 0 1" for start, goal in ((0, 1), (3, 4), (4, 0))]
    with pytest.raises(GridnavError, match="line 3: the goal at x=0, y=0 is unreachable"):
        read("cut.scen", "\n".join(tasks))


@pytest.mark.parametrize("name", ["missing.txt", ".", "nul\0.txt"])
def test_what_is_not_a_file(read, name):
    with pytest.raises(GridnavError, match="can't read the mazes in"):
        read(name)


def test_envs_and_tasks_take_a_file(read, tmp_path):
    env = gymnasium.make("gridnav/Maze-v0", mazes=tmp_path / "cells.csv", moves="cell")
    assert env.reset(seed=0)[1]["optimal_steps"] == 3
    row = gridnav.evaluate("bfs", gridnav.MazeTask(mazes=tmp_path / "yard.scen")).summary()
    assert (row["episodes"], row["turns"], row["score"]) == (2, 5, 1.5)


NO_BORDER = "S #  \n# # #\n   # \n#    \n   #G\n"


@pytest.mark.parametrize("way", [str, *SAVED.values(), lambda text: re.sub(" +\n", "\n", text)])
def test_spaces_for_floor_and_no_outer_wall(read, way):
    (maze,) = read("open.txt", way(NO_BORDER))
    assert [maze] == read("dots.txt", NO_BORDER.replace(" ", "."))
    assert len(maze.route()) == 8


def test_a_short_row_inside_an_outer_wall_is_still_a_mistake(read):
    with pytest.raises(GridnavError, match="line 3: ragged rows"):
        read("a.txt", "#####\n#S G#\n# #\n#####\n")
