"""The public API as an editor and the reference show it: names, typed keywords and docstrings."""

import ast
import dataclasses
import doctest
import inspect
import re
import tomllib
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

import gridnav
import gridnav_baselines
import llm_adapter
from gridnav.envs.keywords import TaskKeywords, TeamEnvKeywords, TextStyleKeywords
from gridnav.envs.options import REWARDS, EnvOptions
from gridnav.experiments.options import CompareKeywords
from gridnav.maze.suites import Recipe

PACKAGES = {"gridnav": gridnav, "gridnav_baselines": gridnav_baselines, "llm_adapter": llm_adapter}
PUBLIC = [f"{name}.{one}" for name, package in PACKAGES.items() for one in package.__all__]


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert gridnav.__version__ == project["version"]


@pytest.mark.parametrize("package", [gridnav, gridnav_baselines])
def test_the_stub_exports_just_the_names_that_it_imports(package):
    stub = ast.parse(Path(package.__file__).with_suffix(".pyi").read_text())
    assert sorted(ast.literal_eval(stub.body[-1].value)) == package.__all__
    assert not any(inspect.ismodule(getattr(package, name)) for name in package.__all__)


def keys(keywords):
    return set(keywords.__annotations__)


def test_the_typed_keywords_are_the_real_options():
    assert keys(gridnav.SuiteKeywords) == set(Recipe.model_fields)
    assert keys(gridnav.EnvKeywords) == set(EnvOptions.model_fields)
    assert keys(TaskKeywords) == set(EnvOptions.model_fields) - {"mazes"}
    assert keys(TextStyleKeywords) == {one.name for one in dataclasses.fields(gridnav.TextStyle)}
    named = set(inspect.signature(gridnav.MazeParallelEnv).parameters) - {"options"}
    assert keys(TeamEnvKeywords) == keys(gridnav.EnvKeywords) | named


def test_the_typed_keywords_of_make_policy_are_those_of_all_agents():
    from gridnav.agents.keywords import AgentKeywords
    from gridnav.agents.lookahead import LookaheadOptions
    from gridnav_baselines.agents import _Options
    from llm_adapter.agents import _Inspect, _Local, _Server

    models = LookaheadOptions, _Options, _Inspect, _Local, _Server
    assert keys(AgentKeywords) == {name for one in models for name in one.model_fields}


def test_the_typed_keywords_offer_the_real_values():
    hints = gridnav.EnvKeywords.__annotations__
    for name, field in EnvOptions.model_fields.items():
        if get_origin(field.annotation) is Literal:
            assert hints[name] == field.annotation
    assert get_args(get_args(hints["reward"])[0]) == tuple(REWARDS)


def test_every_keyword_is_explained():
    explained = gridnav.EnvKeywords.__doc__ + gridnav.SuiteKeywords.__doc__
    assert set(re.findall(r"^ +(\w+) \(", explained, re.M)) == keys(gridnav.EnvKeywords)
    assert set(re.findall(r"`(\w+)`", gridnav.compare.__doc__)) >= keys(CompareKeywords)


def documented(path):
    """A public function or class, and the class's own public methods and properties."""
    package, name = path.split(".")
    thing = getattr(PACKAGES[package], name)
    if callable(thing):
        yield path, thing
    for member in vars(thing) if inspect.isclass(thing) else ():
        value = getattr(thing, member, None)
        if not member.startswith("_") and (inspect.isroutine(value) or isinstance(value, property)):
            yield f"{path}.{member}", value


@pytest.mark.parametrize("path", PUBLIC)
def test_a_docstring_names_the_real_arguments(path):
    for name, thing in documented(path):
        assert thing.__doc__, name
        section = re.search(r"^Args:\n((?: .*\n?)+)", inspect.cleandoc(thing.__doc__), re.M)
        if section or inspect.isfunction(thing) or inspect.ismethod(thing):
            listed = re.findall(r"^ {4}\**(\w+):", section[1], re.M) if section else []
            assert listed == [one for one in inspect.signature(thing).parameters if one != "self"]


@pytest.mark.parametrize("path", PUBLIC)
def test_a_docstrings_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    for name, thing in documented(path):
        test = doctest.DocTestParser().get_doctest(thing.__doc__, dict(PACKAGES), name, None, 0)
        assert not doctest.DocTestRunner(verbose=False).run(test).failed
