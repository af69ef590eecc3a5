import random

import pytest

from gridnav import AgentSpec, GridnavError, Policy, make_policy
from gridnav.experiments.agents import Agent, folder_name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" BFS , ", AgentSpec("bfs")),
        ("rllib:C:\\runs\\ppo", AgentSpec("rllib", "C:\\runs\\ppo")),
        (
            "openai:org/Model:7b, Base-URL = http://127.0.0.1/v1?a=b ,temperature=0",
            AgentSpec(
                "openai",
                "org/Model:7b",
                {"base_url": "http://127.0.0.1/v1?a=b", "temperature": "0"},
            ),
        ),
        (
            'hf:m,name="a, b",extra={"k": [1, 2]}',
            AgentSpec("hf", "m", {"name": "a, b", "extra": {"k": [1, 2]}}),
        ),
    ],
)
def test_parsing(text, expected):
    assert AgentSpec.parse(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"an agent is KIND\[:TARGET\]"),
        ("astr", "did you mean 'astar'"),
        ("bfs,astar", "an agent is KIND"),
        ("bfs:fast", "bfs takes no target"),
        ("random,seed=1", "random takes no option 'seed'"),
        ("greedy,depth=3", "greedy takes no option 'depth'"),
        ("lookahead", "as in lookahead,depth=7"),
        ("lookahead:7", "as in lookahead,depth=7"),
        ("lookahead,depth=0", "depth: it should be greater than or equal to 1"),
        ("lookahead,depth=far", "depth: it should be a valid integer"),
        ("lookahead,depth=3,width=2", "unknown key 'width'"),
        ("hf:m,a=1,A=2", "a is given twice"),
        ("hf:m,a={", "not valid JSON"),
        ("hf:m,a=[1]2", "a comma must follow"),
        pytest.param("hf:m,a=" + "[" * 50_000, "not valid JSON", id="deep"),
        pytest.param("x" * 100_001, "at most 100,000 characters", id="long"),
        ("py:toy_policies", "py:module:factory"),
        ("py:no_such_module:make", "No module named 'no_such_module'"),
        ("py:toy_policies:missing", "has no attribute 'missing'"),
        ("py:toy_policies:chatty,a=1", "unexpected keyword argument 'a'"),
        ("py:toy_policies:Usage", "not a gridnav.Policy"),
    ],
)
def test_bad_specs_get_the_right_form(text, message):
    with pytest.raises(GridnavError, match=message):
        make_policy(text)


def test_a_syntax_error_never_quotes_a_value():
    with pytest.raises(GridnavError) as caught:
        AgentSpec.parse('openai:m,key="sk-secret')
    assert "secret" not in str(caught.value)


def test_a_factory_gets_the_options():
    assert make_policy("py:toy_policies:Paying,pause=0.5", concurrency=3).pause == 0.5


@pytest.mark.slow
def test_fuzzed_specs_give_a_policy_or_our_own_error():
    heads = ["bfs", "Random", "py:toy_policies:Paying", "py:toy_policies:", "bfs:", "", "?"]
    pieces = [*',,,==:"[]{}\\ \n\0.-', "\ud800", "\u0130", "1", "9" * 5000, "null", "NaN", "a"]
    pieces += [",name=", ",episodes=", ",group=", ",pause=", ",concurrency=", ",seats=", ",spec="]
    stream, made = random.Random(0), 0
    for _ in range(1500):
        text = stream.choice(heads) + "".join(stream.choices(pieces, k=stream.randrange(6)))
        try:
            agent = Agent.parse(text)
        except GridnavError:
            continue
        assert isinstance(agent.policies[0], Policy)
        assert folder_name(agent.key).replace("-", "").isalnum()
        made += 1
    assert 100 < made < 1400
