import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gridnav
from plain_mazes import HOOK, RIGHT, STEPS, drawn


def text_after_one_move(style=None, **options):
    env = gridnav.TextObservation(gymnasium.make("gridnav/Hard-v0", **options), **style or {})
    env.reset(options={"maze": drawn(HOOK)})
    return env.step(RIGHT)[0].split("\n")


def test_the_full_view_is_the_picture_without_padding():
    assert text_after_one_move() == [
        *("#####", "#S@.#", "###.#", "#G..#", "#####"),
        "You are at (1, 2).",
    ]


def test_cell_moves_keep_the_picture_and_count_cells():
    assert text_after_one_move(moves="cell") == [
        *("#####", "#S.@#", "###.#", "#G..#", "#####"),
        "You are at (0, 1).",
    ]


def test_spaced_tiles_counted_from_one():
    lines = text_after_one_move({"spaced": True, "origin": 1})
    assert (lines[1], lines[-1]) == ("# S @ . #", "You are at (2, 3).")


def test_neighbours_in_place_of_the_picture():
    assert text_after_one_move({"neighbours": True}, moves="cell") == [
        "You are at (0, 1). The goal is at (1, 0). You started at (0, 0).",
        "The grid has 2 rows and 2 columns.",
        "From (0, 0) you can move to (0, 1).",
        "From (0, 1) you can move to (1, 1), (0, 0).",
        "From (1, 0) you can move to (1, 1).",
        "From (1, 1) you can move to (0, 1), (1, 0).",
    ]


def test_the_local_view():
    assert text_after_one_move(view="local") == [
        "You are at (1, 2). The goal is at (3, 1). You started at (1, 1).",
        "The grid has 5 rows and 5 columns.",
        "Open moves: LEFT, RIGHT.",
    ]
    lines = text_after_one_move(view="local", view_radius=1)
    assert lines[:5] == ["?###?", "#S@.#", "?##.#", "?G?.?", "?????"]


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_the_text_shows_what_the_env_renders(moves):
    env = gridnav.TextObservation(
        gymnasium.make("gridnav/Maze-v0", moves=moves, render_mode="ansi")
    )
    for seed in range(30):
        assert env.reset(seed=seed)[0].startswith(env.render() + "\nYou are at")


def test_the_wrapper_passes_on_the_seed():
    plain = gymnasium.make("gridnav/Hard-v0")
    wrapped = gridnav.TextObservation(gymnasium.make("gridnav/Hard-v0"))
    plain.reset(seed=3)
    wrapped.reset(seed=3)
    assert wrapped.unwrapped.maze == plain.unwrapped.maze


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped version")
@pytest.mark.parametrize("style", [{}, {"spaced": True}, {"neighbours": True}])
@pytest.mark.parametrize("options", [{}, {"moves": "cell"}, {"view": "local", "view_radius": 2}])
def test_gymnasiums_checker(style, options):
    check_env(gridnav.TextObservation(gymnasium.make("gridnav/Maze-v0", **options), **style))


@pytest.mark.parametrize("origin", [0, 1, -12, 995])
@pytest.mark.parametrize("options", [{}, {"moves": "cell"}, {"view": "local", "view_radius": 2}])
def test_neighbours_lists_every_open_move_in_view(origin, options):
    env = gymnasium.make("gridnav/Maze-v0", maze_sizes="5x11", **options)
    tensor, expected = env.reset(seed=0)[0], []
    for row, col in np.argwhere(tensor[..., gridnav.Channel.VISIBLE]).tolist():
        steps = (step for step, wall in zip(STEPS, tensor[row, col], strict=False) if not wall)
        y, x = row + origin, col + origin
        if ways := [str((y + down, x + right)) for down, right in steps]:
            expected.append(f"From {(y, x)} you can move to {', '.join(ways)}.")
    text = gridnav.TextObservation(env, neighbours=True, origin=origin).observation(tensor)
    assert text.split("\n")[2:] == expected


@pytest.mark.parametrize("options", [{}, {"copy": False}, {"shared_memory": False}])
def test_text_from_other_processes(options):
    def texts(mode, **vector_kwargs):
        wrappers = [gridnav.TextObservation]
        envs = gymnasium.make_vec("gridnav/Maze-v0", 2, mode, vector_kwargs, wrappers)
        seen = [tuple(envs.reset(seed=0)[0])]
        seen += [tuple(envs.step([action] * 2)[0]) for action in range(4)]
        envs.close()
        return seen

    assert texts("async", **options) == texts("sync")
