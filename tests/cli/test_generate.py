"""`gridnav generate`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import gridnav
from gridnav.cli import main, maze_export
from maze_samples import PICTURE, write_samples


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_samples(tmp_path)


def generate(arguments, status=0):
    result = CliRunner().invoke(main, ["generate", *arguments.split()])
    assert result.exit_code == status, result.output
    return result


def test_by_default_it_prints_the_first_maze_that_compare_plays():
    assert generate("").stdout == f"{gridnav.MazeTask('hard', episodes=1).mazes[0]}\n"


@pytest.mark.parametrize("name", ["suite.txt", "new/suite.JSONL"])
def test_a_suite_reads_back_equal(name):
    flags = "--maze-sizes easy,1x2 --tier 5x2 --extra-passage-frac 0.5 --seed 7 --placement random"
    generate(f"{flags} --split all --num-examples 30 --out {name}")
    options = {"extra_passage_frac": 0.5, "seed": 7, "placement": "random", "split": "all"}
    assert gridnav.read_mazes(name) == gridnav.suite(30, maze_sizes="3,1x2,5x2", **options)


@pytest.mark.parametrize("name", ["kinds.txt", "kinds.jsonl"])
def test_every_generator_reads_back_equal(name):
    generators = "wilson,prim,rooms,scatter,py:user_generators:speckled"
    flags = " ".join(f"--generator {one}" for one in generators.split(","))
    generate(f"{flags} --num-examples 40 --out {name}")
    assert gridnav.read_mazes(name) == gridnav.suite(40, maze_sizes="hard", generator=generators)


@pytest.mark.parametrize("form", ["ascii", "jsonl"])
@pytest.mark.parametrize("name", ["solved.txt", "cells.csv", "yard.scen"])
def test_a_converted_file_reads_back_equal(tmp_path, name, form):
    (tmp_path / "printed").write_text(generate(f"--mazes {name} --format {form}").stdout)
    assert gridnav.read_mazes("printed") == gridnav.read_mazes(name)


def test_several_agents_survive_json_lines():
    generate("--agents 4 --num-examples 5 --out teams.jsonl")
    assert gridnav.read_mazes("teams.jsonl") == gridnav.suite(5, maze_sizes="hard", num_agents=4)


@pytest.mark.parametrize(
    ("moves", "route"),
    [
        ("cell", "RIGHT DOWN RIGHT UP"),
        ("tile", "RIGHT RIGHT DOWN DOWN RIGHT RIGHT UP UP"),
    ],
)
def test_json_lines_hold_the_optimal_route(moves, route):
    line = json.loads(generate(f"--mazes own.txt --format jsonl --moves {moves}").stdout)
    assert (line["routes"], line["optimal_steps"]) == ([route.split()], [len(route.split())])


def test_each_maze_gets_a_png():
    generate("--mazes yard.scen --out yard.png")
    for index, maze in enumerate(gridnav.read_mazes("yard.scen")):
        with Image.open(f"yard-{index}.png") as picture:
            corners = np.asarray(picture.convert("L"))[::24, ::24]
        assert ((corners < 100) == maze.walls).all()


@pytest.mark.parametrize("name", ["twins.txt", "twins.jsonl"])
@pytest.mark.parametrize("form", [{"depth": 7}, {"depth": 16, "kind": "goal", "forks": 2}])
def test_twins_read_back_equal(name, form):
    options = {"tier": 8, "generator": "wilson", "seed": 1, "split": "val", **form}
    flags = " ".join(f"--{key} {value}" for key, value in options.items())
    generate(f"--twins --num-examples 12 {flags} --out {name}")
    pairs = gridnav.twins(12, **options)
    assert gridnav.read_mazes(name) == [maze for pair in pairs for maze in pair.mazes]


def test_each_twin_says_its_pair_right_move_and_moved_wall(tmp_path):
    flags = "--twins --depth 15 --num-examples 2"
    lines = list(map(json.loads, generate(f"{flags} --format jsonl").stdout.splitlines()))
    assert [(line["pair"], line["twin"]) for line in lines] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    for number, line in enumerate(lines):
        row, col = line["moved_wall"]
        assert (line["walls"][row][col], lines[number ^ 1]["walls"][row][col]) == ("#", ".")
        assert (line["right_move"], line["depth"]) == (line["routes"][0][0], 15)
    title = f"Twin 1b: depth 15, right move {line['right_move']}, moved wall ({row}, {col})\n"
    assert title in generate(flags).stdout
    generate(f"{flags} --out twin.png")
    names = sorted(path.stem for path in tmp_path.glob("*.png"))
    assert names == ["twin-0a", "twin-0b", "twin-1a", "twin-1b"]


def test_each_goal_twin_says_its_kind_and_right_move():
    flags = "--twins --kind goal --depth 16"
    first, second = map(json.loads, generate(f"{flags} --format jsonl").stdout.splitlines())
    assert first["walls"] == second["walls"]
    for line in (first, second):
        assert (line["kind"], line["depth"], line["optimal_steps"]) == ("goal", 16, [16])
        assert line["right_move"] == line["routes"][0][0]
        assert "moved_wall" not in line
    title = f"right move {line['right_move']}, moved goal {tuple(line['goals'][0])}\n"
    assert title in generate(flags).stdout


def test_the_goal_is_as_far_as_asked():
    lines = generate("--goal-distance 4-6 --num-examples 20 --format jsonl").stdout.splitlines()
    assert {json.loads(line)["optimal_steps"][0] for line in lines} == {4, 6}


def test_it_says_when_a_size_runs_out():
    assert "only 2 such mazes" in generate("--tier 1x2 --split all --num-examples 5").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--agents 2 --out own.txt", "use --format jsonl"),
        ("--format png", "name a file with --out"),
        ("--out mazes.xlsx", "or name a --format"),
        ("--out .", "is a folder"),
        ("--out own.txt/below.txt", "can't write to"),
        ("--mazes own.txt --out ./own.txt", "is an input of this command"),
        ("--mazes own.txt --seed 1", "--seed is for generated mazes"),
        ("--mazes yard.scen --moves cell --format jsonl", "play it with tile moves"),
        ("--num-examples 0", "1 to 1,000,000 mazes"),
        ("--twins", "needs a --depth"),
        ("--depth 7", "add --twins"),
        ("--kind goal", "--kind is for twins"),
        ("--forks 0", "--forks is for twins"),
        ("--twins --depth 7 --goal-distance 8", "--goal-distance is not for twins"),
        ("--mazes own.txt --goal-distance 8", "--goal-distance is for generated mazes"),
        ("--twins --depth 7 --agents 2", "--agents is not for twins"),
        ("--twins --depth 7 --mazes own.txt", "--mazes is not for twins"),
        ("--twins --depth 7 --num-examples 0", "1 to 1,000,000 pairs"),
        ("--twins --depth 63 --out own.txt", "hard can't hold"),
        ("--tier 513", "at most 512 cells a side"),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(tmp_path, arguments, cause):
    result = generate(arguments, status=2)
    assert cause in result.stderr
    assert (result.stdout, (tmp_path / "own.txt").read_text()) == ("", PICTURE)


def test_it_writes_nothing_too_large_to_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(maze_export, "MAX_FILE_BYTES", 1000)
    assert "ask for fewer" in generate("--num-examples 6 --out big.txt", status=2).stderr
    assert not (tmp_path / "big.txt").exists()
