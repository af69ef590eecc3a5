import gymnasium
import pytest

import gridnav
from gridnav import Decision, GridnavError, Player, make_policy
from plain_mazes import HOOK, drawn
from toy_policies import Scripted


def play(env, policy, **reset):
    observation, info = env.reset(**reset)
    player, ended = Player(policy, env.unwrapped.setting), False
    while not ended:
        assert not player.is_over(observation)
        observation, _, terminated, truncated, info = env.step(player.act(observation))
        ended = terminated or truncated
    assert player.is_over(observation)
    return player, info


@pytest.mark.parametrize("agent", ["astar", "dfs", "wall-follower"])
def test_a_player_in_a_padded_env_plays_as_in_the_runner(agent):
    env = gymnasium.make("gridnav/Maze-v0", view="local")
    task = gridnav.MazeTask("3,4,6", episodes=9, view="local")
    run = gridnav.evaluate(agent, task)
    for maze, record, metrics in zip(task.mazes, run.records, run.metrics, strict=True):
        player, info = play(env, make_policy(agent), options={"maze": maze})
        assert [decision.choice for decision in player.decisions] == record.seats[0].choices
        assert info["score"] == metrics["score"]


@pytest.mark.parametrize("options", [{}, {"moves": "cell"}, {"max_turns": 7}])
def test_a_player_works_out_each_mazes_turn_limit(options):
    env = gymnasium.make("gridnav/Maze-v0", maze_sizes="3,7", **options)
    limits = set()
    for seed in range(6):
        policy = Scripted(*["UP"] * 200)
        play(env, policy, seed=seed)
        assert policy.given[0].max_turns == env.unwrapped.max_turns
        limits.add(env.unwrapped.max_turns)
    assert limits == ({7} if "max_turns" in options else {100, 137})


def test_a_player_never_guesses_a_turn_limit():
    with pytest.raises(GridnavError, match="give max_turns"):
        play(gymnasium.make("gridnav/Hard-v0"), Scripted(), options={"maze": drawn(HOOK)})


def test_no_move_is_played_in_a_missing_ones_place():
    policy = Scripted(Decision(kind="unusable"), Decision(kind="illegal"))
    with pytest.raises(GridnavError, match="extra_actions=True"):
        play(gymnasium.make("gridnav/Easy-v0"), policy)
    _, info = play(gymnasium.make("gridnav/Easy-v0", extra_actions=True), policy)
    assert (info["invalid_move_rate"], info["score"]) == (0.5, 0)
