import itertools
import random

import gymnasium
import numpy as np
import pytest
import supersuit
from pettingzoo import test as pettingzoo_test

import gridnav
from gridnav import Channel, GridnavError, Maze
from plain_mazes import LEFT, RIGHT, STAY, STEPS, drawn, floor, where

CROWDED = {"maze_sizes": "3", "moves": "cell", "num_agents": 4, "max_turns": 30}
KINDS = [
    {},
    {"text": True},
    {"end_together": True, **CROWDED},
    {"view": "local", "view_radius": 1, **CROWDED},
]


def corridor(starts, goals, **options):
    maze = drawn(".......", [(0, x) for x in starts], [(0, x) for x in goals])
    env = gridnav.parallel_env(mazes=[maze], **options)
    return env, env.reset(seed=0)[0]


def step(env, *actions):
    return env.step(dict(zip(env.agents, actions, strict=True)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", KINDS)
def test_pettingzoos_parallel_tests(options):
    pettingzoo_test.parallel_api_test(gridnav.parallel_env(**options), num_cycles=150)
    pettingzoo_test.parallel_seed_test(lambda: gridnav.parallel_env(**options), num_cycles=30)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", KINDS)
def test_pettingzoos_aec_tests(options):
    pettingzoo_test.api_test(gridnav.aec_env(**options), num_cycles=120)
    pettingzoo_test.seed_test(lambda: gridnav.aec_env(**options), num_cycles=30)
    pettingzoo_test.render_test(lambda **render: gridnav.aec_env(**options, **render))


@pytest.mark.filterwarnings("error")
def test_pettingzoos_state_test():
    pettingzoo_test.state_test(gridnav.aec_env(), gridnav.parallel_env(), num_cycles=20)


@pytest.mark.parametrize(
    ("starts", "actions", "ends"),
    [
        ([0, 2], [RIGHT, LEFT], [0, 2]),  # both want one position
        ([0, 1], [RIGHT, LEFT], [0, 1]),  # each wants the other's
        ([0, 1], [RIGHT, STAY], [0, 1]),
        ([0, 1], [LEFT, LEFT], [0, 1]),  # the first hits the wall, so the second can't follow
        ([0, 1, 2], [RIGHT, RIGHT, RIGHT], [1, 2, 3]),  # following
        ([0, 1, 3], [RIGHT, RIGHT, LEFT], [0, 1, 3]),  # a collision holds up the queue behind it
    ],
)
def test_collisions(starts, actions, ends):
    env, _ = corridor(starts, [6, 5, 4][: len(starts)])
    assert [where(seen)[1] for seen in step(env, *actions)[0].values()] == ends


def test_without_collisions_agents_pass_through_each_other():
    env, _ = corridor([0, 1], [6, 5], collisions="none")
    assert [where(seen)[1] for seen in step(env, RIGHT, LEFT)[0].values()] == [1, 0]


def test_a_collision_is_counted_apart_from_a_wall_hit():
    env, _ = corridor([0, 1], [6, 5], max_turns=1, reward={"collision_penalty": 2})
    _, rewards, _, _, infos = step(env, LEFT, LEFT)
    counts = [(info["invalid_move_rate"], info["collisions"]) for info in infos.values()]
    assert counts == [(1, 0), (0, 1)]
    assert rewards == {"agent_0": 0, "agent_1": -2}


def test_an_agent_that_arrives_leaves_the_maze():
    env, _ = corridor([0, 1], [6, 2])
    observations, rewards, *_ = step(env, RIGHT, RIGHT)
    assert (env.agents, rewards["agent_1"]) == (["agent_0"], 1.5)
    assert not observations["agent_0"][..., Channel.OTHERS : Channel.RANK].any()
    assert env.state()[0, :, 4:].T.tolist() == [[0, 1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 1]]
    assert where(step(env, RIGHT)[0]["agent_0"]) == (0, 2)


def test_one_arrives_on_the_turn_on_which_the_other_times_out():
    env, _ = corridor([0, 1], [6, 2], max_turns=1)
    _, _, terminations, truncations, _ = step(env, STAY, RIGHT)
    assert terminations == {"agent_0": False, "agent_1": True}
    assert truncations == {"agent_0": True, "agent_1": False}
    assert env.agents == []


def test_the_team_channels_say_whose_goal_is_whose():
    _, observations = corridor([0, 1, 3], [6, 5, 4])
    assert observations["agent_1"][0, :, Channel.OTHERS :].T.tolist() == [
        [1, 0, 0, 3, 0, 0, 0],
        [0, 0, 0, 0, 3, 0, 1],
        [0, 2, 0, 0, 0, 0, 0],
    ]


def test_the_local_view_hides_agents_out_of_sight_and_their_goals():
    _, observations = corridor([0, 1, 3], [6, 5, 4], view="local", view_radius=1)
    assert observations["agent_1"][0, :, Channel.OTHERS : Channel.RANK].T.tolist() == [
        [1, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 1],
    ]


def test_the_text_shows_the_other_agents():
    _, observations = corridor([0, 2], [6, 5], text=True)
    assert observations["agent_0"].split("\n") == [
        "@.A...G",
        "You are at (0, 0).",
        "You are agent 1. Your goal is at (0, 6).",
        "Agent 2 is at (0, 2), heading for (0, 5).",
    ]


def test_nobody_shares_a_position_or_passes_through_and_nobody_is_held_without_cause():
    env, stream, held = gridnav.parallel_env(**CROWDED), random.Random(0), 0
    for seed in range(60):
        before = {agent: where(seen) for agent, seen in env.reset(seed=seed)[0].items()}
        tiles = floor(env.maze)
        while env.agents:
            actions = {agent: stream.randrange(5) for agent in env.agents}
            wanted = {}
            for agent, action in actions.items():
                (y, x), (down, right) = before[agent], [*STEPS, (0, 0)][action]
                is_open = (2 * y + 1 + down, 2 * x + 1 + right) in tiles
                wanted[agent] = (y + down, x + right) if is_open else (y, x)
            after = {agent: where(seen) for agent, seen in env.step(actions)[0].items()}
            assert len(set(after.values())) == len(after)
            for one, other in itertools.combinations(after, 2):
                assert (after[one], after[other]) != (before[other], before[one])
            for agent in (agent for agent in after if after[agent] != wanted[agent]):
                assert after[agent] == before[agent]
                rivals = after.keys() - {agent}
                assert any(wanted[agent] in (wanted[rival], after[rival]) for rival in rivals)
                held += 1
            before = after
    assert held > 300


def test_renaming_the_agents_changes_no_outcome():
    stream = random.Random(0)
    for maze in gridnav.suite(40, maze_sizes="3", num_agents=4):
        order = stream.sample(range(4), 4)
        renamed = Maze(maze.walls, [maze.starts[n] for n in order], [maze.goals[n] for n in order])
        old_names = {f"agent_{new}": f"agent_{old}" for new, old in enumerate(order)}
        first, second = gridnav.parallel_env(**CROWDED), gridnav.parallel_env(**CROWDED)
        first.reset(options={"maze": maze})
        second.reset(options={"maze": renamed})
        while first.agents:
            actions = {agent: stream.randrange(5) for agent in first.agents}
            ours = first.step(actions)
            theirs = second.step({agent: actions[old_names[agent]] for agent in second.agents})
            for new, old in ((new, old_names[new]) for new in theirs[0]):
                assert where(theirs[0][new]) == where(ours[0][old])
                np.testing.assert_equal(
                    [of[new] for of in theirs[1:]], [of[old] for of in ours[1:]]
                )


@pytest.mark.parametrize("options", [{}, {"view": "local", "moves": "cell", "reward": "shaped"}])
def test_one_agent_plays_the_gymnasium_envs_game(options):
    team = gridnav.parallel_env(num_agents=1, maze_sizes="3,4", **options)
    single, stream = (
        gymnasium.make("gridnav/Maze-v0", maze_sizes="3,4", **options),
        random.Random(0),
    )
    for seed in [1, None, None, 2, None, None]:
        assert (team.reset(seed)[0]["agent_0"][..., :8] == single.reset(seed=seed)[0]).all()
        while team.agents:
            action = stream.randrange(4)
            seen, *rest, info = (part["agent_0"] for part in step(team, action))
            info = {**info, "action_mask": info["action_mask"][:4]}
            info.pop("collisions", None)
            np.testing.assert_equal((seen[..., :8], *rest, info), single.step(action))


def test_aec_and_parallel_agree():
    parallel, aec = gridnav.parallel_env(**CROWDED), gridnav.aec_env(**CROWDED)
    for seed in range(15):
        observations, infos = parallel.reset(seed=seed)
        expected = {name: [(observations[name], 0, False, False, infos[name])] for name in infos}
        streams = {name: random.Random(f"{seed} {name}") for name in infos}
        while parallel.agents:
            result = parallel.step({name: streams[name].randrange(5) for name in parallel.agents})
            for name in result[0]:
                expected[name].append(tuple(part[name] for part in result))
        aec.reset(seed=seed)
        seen = {name: [] for name in infos}
        streams = {name: random.Random(f"{seed} {name}") for name in infos}
        for name in aec.agent_iter():
            seen[name].append(last := aec.last())
            aec.step(None if last[2] or last[3] else streams[name].randrange(5))
        np.testing.assert_equal(seen, expected)


def test_more_agents_than_there_is_room_for():
    with pytest.raises(GridnavError, match="a 3x3 maze has room for 4 agents, not 5"):
        gridnav.parallel_env(maze_sizes="3", num_agents=5)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"agent_0": STAY}, "agent_1 has no action"),
        ({"agent_0": STAY, "agent_1": STAY, "agent_2": STAY}, "'agent_2' has left the maze"),
        ({"agent_0": STAY, "robot": STAY}, "'robot' is not an agent"),
        ({"agent_0": RIGHT, "agent_1": 5}, r"4 \(STAY\), not 5"),
        ([STAY, STAY], "a dict by agent"),
    ],
)
def test_wrong_actions_get_a_clear_error_and_move_nobody(actions, message):
    env, _ = corridor([0, 2, 3], [6, 5, 4])
    step(env, STAY, STAY, RIGHT)
    before = env.state()
    with pytest.raises(GridnavError, match=message):
        env.step(actions)
    assert (env.state() == before).all()


def test_the_aec_env_refuses_a_wrong_action_at_once():
    env = gridnav.aec_env(num_agents=2, max_turns=1)
    env.reset(seed=0)
    with pytest.raises(GridnavError, match="not None"):
        env.step(None)
    env.step(STAY)
    env.step(STAY)
    with pytest.raises(GridnavError, match="has left the maze"):
        env.step(STAY)


def test_a_step_after_the_end_raises():
    env, _ = corridor([0], [1])
    step(env, RIGHT)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})


def test_supersuit_makes_a_vector_env_of_a_team_that_ends_together():
    env, _ = corridor([0, 1], [3, 2], end_together=True)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    first = envs.reset(seed=0)[0]
    for _ in range(2):
        steps = [envs.step(np.full(4, RIGHT)) for _ in range(3)]
        assert [one[1].tolist() for one in steps] == [[0, 1.5] * 2, [0, 0] * 2, [1.5, 0] * 2]
        assert [one[2].tolist() for one in steps] == [[0] * 4, [0] * 4, [1] * 4]
        assert [info["score"] for info in steps[-1][4]] == [1.5] * 4
        assert (steps[-1][0] == first).all()


def test_agents_share_their_spaces_bounds_and_not_their_random_streams():
    env = gridnav.parallel_env()
    one, two = map(env.observation_space, env.possible_agents[:2])
    assert one.high is two.high
    assert one.np_random is not two.np_random


@pytest.mark.parametrize(("agents", "dtype"), [(255, np.uint8), (256, np.uint16)])
def test_ranks_take_one_byte_as_long_as_they_fit(agents, dtype):
    env = gridnav.parallel_env(maze_sizes="23", moves="cell", num_agents=agents)
    observations, last = env.reset(seed=0)[0], f"agent_{agents - 1}"
    assert observations[last].dtype == env.state().dtype == dtype
    assert observations[last] in env.observation_space(last)
    assert env.state() in env.state_space
    assert observations[last][..., Channel.RANK].max() == env.state().max() == agents
    assert np.unique(observations[last][..., Channel.OTHERS]).tolist() == list(range(agents))
