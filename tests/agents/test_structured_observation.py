"""A search agent's structured observation must hold only what the tensor does."""

import numpy as np
import pytest

import gridnav
from gridnav import MazeTask, evaluate
from gridnav.envs.structured_observation import StructuredObservation, from_tensor

SETTINGS = [
    {},
    {"moves": "cell", "num_agents": 5},
    {"num_agents": 3, "collisions": "none"},
    {"view": "local", "num_agents": 3},
    {"view": "local", "view_radius": 2, "num_agents": 5},
    {"view": "local", "view_radius": 1, "moves": "cell"},
]
AGENTS = ["bfs", "dfs", "wall-follower", "least-visited", "lookahead,depth=4", "cooperative"]


def task(options):
    return MazeTask("4x5", episodes=3, split="val", max_turns=40, **options)


def known(observation):
    """All that a walker can read from a structured observation."""
    seen = {
        place: observation.ways(place)
        for place in np.ndindex(observation.shape)
        if observation.sees(place)
    }
    crowd = observation.crowd.positions.tolist(), observation.crowd.goals.tolist()
    return observation.here, observation.goal, observation.shape, seen, observation.seat, crowd


@pytest.mark.parametrize("options", SETTINGS)
def test_a_structured_observation_holds_just_what_the_tensor_does(options):
    compared = []

    def compare(match):
        for seat in match.episode.active:
            observation, tensor = match.turn_in_play(seat).observation, match.turn(seat).observation
            assert isinstance(observation, StructuredObservation)
            compared.append(
                known(observation) == known(from_tensor(tensor, len(observation.crowd.goals)))
            )

    evaluate("cooperative", task(options), on_turn=compare)
    assert len(compared) > 20
    assert all(compared)


@pytest.mark.parametrize(
    ("agent", "options"),
    [(agent, options) for agent in AGENTS for options in SETTINGS]
    + [("pibt", options) for options in SETTINGS[:3]],
)
def test_each_seat_plays_the_same_from_its_own_tensors_with_no_work_shared(agent, options):
    watched, kinds = gridnav.make_policy(agent), set()
    act = watched.act
    watched.act = lambda turns: kinds.update(type(turn.observation) for turn in turns) or act(turns)
    ours, theirs = (
        [seat.choices for record in evaluate(one, task(options)).records for seat in record.seats]
        for one in (agent, watched)
    )
    assert ours == theirs
    assert kinds == {np.ndarray}


@pytest.mark.parametrize("agent", ["bfs", "dfs", "random", "cooperative", "pibt"])
def test_no_tensor_is_made_for_a_search_agent(agent, monkeypatch):
    monkeypatch.delattr("gridnav.envs.engine.paint")
    assert evaluate(agent, task({"num_agents": 2})).summary()["turns"] > 1
