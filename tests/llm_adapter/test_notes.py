"""The `notes` and `compact` options."""

import pytest

import gridnav
import llm_adapter

PICTURE = "#####\n#S..#\n#.#.#\n#..G#\n#####"


def prompts(tmp_path, moves, view="local", **options):
    (tmp_path / "maze.txt").write_text(PICTURE)
    seen, replies = [], iter(moves)

    def model(messages):
        seen.append(messages[-1]["content"])
        return next(replies)

    policy = llm_adapter.from_function(model, prompts={"turn": "{observation}"}, **options)
    task = gridnav.MazeTask(mazes=tmp_path / "maze.txt", view=view, max_turns=len(moves))
    gridnav.evaluate(policy, task)
    return seen


def test_compact_tells_the_open_moves_and_which_way_the_goal_lies(tmp_path):
    _, second = prompts(tmp_path, ["RIGHT", "RIGHT"], compact=True)
    assert second == "LEFT open farther\nRIGHT open nearer"


def test_notes_count_arrivals_and_not_turns(tmp_path):
    moves = ["UP", "nothing", *["RIGHT", "LEFT"] * 4]
    seen = prompts(tmp_path, moves, compact=True, notes=True)
    assert [text.splitlines()[0] for text in seen[3::2]] == [
        f"LEFT {word} farther" for word in ("once", "twice", "often", "often")
    ]


@pytest.mark.parametrize("view", ["full", "local"])
def test_notes_alone_add_nothing_but_the_visits(tmp_path, view):
    plain = prompts(tmp_path, ["RIGHT", "RIGHT"], view)[1]
    noted = prompts(tmp_path, ["RIGHT", "RIGHT"], view, notes=True)[1]
    assert noted == f"{plain}\nUP new\nDOWN new\nLEFT once\nRIGHT new"


def test_where_they_have_no_meaning_they_are_refused():
    with pytest.raises(gridnav.GridnavError, match="plan takes no notes"):
        llm_adapter.from_function(str, strategy="plan", notes=True)
    with pytest.raises(gridnav.GridnavError, match="describe positions, and twc has none"):
        llm_adapter.from_function(str, compact=True).check(
            gridnav.Setting(game="twc", encodings=("text",))
        )
