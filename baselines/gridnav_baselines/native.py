"""Checkpoints that plain RLlib saved. They are pickles: opening one runs its code."""

import contextlib
import hashlib
import logging
import pickle
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import tree
from ray.rllib.connectors.env_to_module import EnvToModulePipeline
from ray.rllib.connectors.module_to_env import GetActions
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module import MultiRLModule, RLModule
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

import gridnav
from gridnav_baselines.config import generates_test_mazes
from gridnav_baselines.fixed_module import FixedModule
from gridnav_baselines.padding import pad
from gridnav_baselines.weights_format import Accepts

_CLASS_FILE = "class_and_ctor_args.pkl"
_MODULES = Path("learner_group", "learner", "rl_module")
_CONNECTORS = Path("env_runner", "env_to_module_connector")
_TRUSTED = "It must come from this version of RLlib, with its classes importable from here."


class NativePolicy(gridnav.Policy):
    """Plays one module of an algorithm's checkpoint greedily, through its saved connectors.

    `env` holds the training env's options, or is None if the env was not one of gridnav's own.
    """

    def __init__(self, path: Path, module_id: str | None) -> None:
        self._path = path = path.resolve()
        if not (path / _MODULES).is_dir():
            raise gridnav.GridnavError(
                f"{path} is not a whole checkpoint of RLlib's current API stack; give the folder "
                "that Algorithm.save_to_path wrote"
            )
        logging.getLogger("ray.rllib").setLevel(logging.ERROR)  # it warns of its own defaults
        if (folder := str(Path.cwd())) not in sys.path:
            sys.path.append(folder)  # the classes that it names may be in the working folder
        with _refusing(path):
            saved = _unpickle(path / _CLASS_FILE)
            config = saved["ctor_args_and_kwargs"][0][0]
            self.algorithm: str = saved["class"].__name__
            self._module_id = module_id or _only_learner(path / _MODULES)
            self._module = _load_module(path / _MODULES / self._module_id)
            for file in (path / _CONNECTORS).rglob(_CLASS_FILE):
                _unpickle(file)
            self._connectors = EnvToModulePipeline.from_checkpoint(path / _CONNECTORS)
        self._multi_module = MultiRLModule(rl_module_specs={})
        self._multi_module.add_module(self._module_id, self._module)
        space = self._connectors.input_observation_space
        self._agents = list(space.spaces) if isinstance(space, gymnasium.spaces.Dict) else []
        self._space = space[self._agents[0]] if self._agents else space
        shape: tuple[int, ...] = getattr(self._space, "shape", None) or ()
        if len(shape) != 3 or shape[2] not in (8, len(gridnav.Channel)):
            raise gridnav.GridnavError(
                f"{path} was trained on {config['env']} with observations of shape {shape}, and "
                "gridnav's are (height, width, 8 or 11); to reshape them, use a connector"
            )
        self.team_aware = shape[2] > 8
        self.env = _env_options(config["env"], dict(config["env_config"]))

    def check(self, setting: gridnav.Setting) -> None:
        super().check(setting)
        env = self.env or {"view": setting.view, "moves": setting.moves}
        views, moves = (env.get("view", "full"),), (env.get("moves", "tile"),)
        Accepts(views=views, moves=moves, largest_shape=self._space.shape[:2]).check(setting)
        if self.team_aware and setting.num_agents == 1:
            raise gridnav.GridnavError(
                "its weights read a team's observations; use --num-agents 2 or more"
            )

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for _, weights in sorted(self._module.get_state().items()):
            digest.update(np.asarray(weights).tobytes())
        about = {"policy": f"rllib-{self.algorithm}", "weights": digest.hexdigest()[:16]}
        return about | ({"trained_on_test": True} if generates_test_mazes(self.env or {}) else {})

    def start(self, briefing: gridnav.Briefing) -> list[Any]:
        return []

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        return [self._decide(turn) for turn in turns]

    def _decide(self, turn: gridnav.Turn) -> gridnav.Decision:
        """The memory holds RLlib's episode, and the last output. Rewards are given as 0."""
        observation = pad(turn.observation, self._space.shape)
        if turn.memory:
            episode, action, extra = turn.memory
            self._add_step(episode, observation, action, extra)
        else:
            episode = self._new_episode(observation)
        module: Any = self._multi_module if self._agents else self._module
        batch = self._connectors(
            rl_module=module, batch={}, episodes=[episode], explore=False, shared_data={}
        )
        output = self._module.forward_inference(batch[self._module_id] if self._agents else batch)
        GetActions()._get_actions(output, self._module, explore=False)
        action = int(output[Columns.ACTIONS].reshape(-1)[0])
        state = output.get(Columns.STATE_OUT)
        extra = (
            {Columns.STATE_OUT: tree.map_structure(lambda x: x[0].detach().numpy(), state)}
            if state
            else {}
        )
        turn.memory[:] = episode, action, extra
        if action < len(turn.choices):
            return gridnav.Decision(turn.choices[action])
        return gridnav.Decision(kind=("unusable", "illegal", "give_up")[action - 4])

    def _new_episode(self, observation: Any) -> Any:
        if not self._agents:
            return SingleAgentEpisode(observations=[observation], len_lookback_buffer=0)
        episode = MultiAgentEpisode(agent_to_module_mapping_fn=lambda *_, **__: self._module_id)
        episode.add_env_reset(observations={self._agents[0]: observation})
        return episode

    def _add_step(self, episode: Any, observation: Any, action: int, extra: Any) -> None:
        if not self._agents:
            episode.add_env_step(observation, action, 0.0, extra_model_outputs=extra)
        else:
            agent = self._agents[0]
            seen, did, paid = {agent: observation}, {agent: action}, {agent: 0.0}
            episode.add_env_step(seen, did, paid, extra_model_outputs={agent: extra})


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except gridnav.GridnavError:
        raise
    except (ImportError, AttributeError) as error:
        raise gridnav.GridnavError(
            f"{path} needs code that is missing: {error}. {_TRUSTED}"
        ) from error
    except Exception as error:  # a damaged pickle can raise anything
        raise gridnav.GridnavError(
            f"{path} is truncated or damaged: {type(error).__name__}: {error}"
        ) from error


def _unpickle(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def _only_learner(modules: Path) -> str:
    found = [
        path.parent.name
        for path in sorted(modules.glob(f"*/{_CLASS_FILE}"))
        if _unpickle(path)["class"] is not FixedModule
    ]
    if len(found) != 1:
        raise gridnav.GridnavError(
            f"the checkpoint has the modules {found}; choose one, as rllib:PATH,module=ID"
        )
    return found[0]


def _load_module(folder: Path) -> Any:
    """The module with all its weights. RLlib would return an empty or a random one instead."""
    if not folder.is_dir():
        raise gridnav.GridnavError(f"the checkpoint has no module {folder.name!r}")
    _unpickle(folder / _CLASS_FILE)
    module: Any = RLModule.from_checkpoint(folder)
    missing = module.state_dict().keys() - _unpickle(folder / "module_state.pkl").keys()
    if missing:
        raise gridnav.GridnavError(f"{folder} has no weights for {', '.join(sorted(missing))}")
    return module.eval()


def _env_options(env: Any, options: dict[str, Any]) -> dict[str, Any] | None:
    name = str(getattr(env, "__name__", env)).removeprefix("gridnav:")
    if name == "TeamEnv":
        return options
    if name.startswith("gridnav/") and name in gymnasium.registry:
        return gymnasium.spec(name).kwargs | options
    return None
