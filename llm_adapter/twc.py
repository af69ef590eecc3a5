"""TextWorldExpress's Commonsense game, as a task."""

import contextlib
import importlib.metadata
import importlib.util
import json
import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field

import gridnav

_Result = TypeVar("_Result")

_FIRST_SEED = {"train": 0, "dev": 10_000, "test": 20_000}
_GAMES_A_FOLD = 1000
_INSTRUCTIONS = (
    "You are playing a text game. {task}\nYou have {max_turns} turns. Each turn you see the result "
    "of your last action, and the actions that are open to you."
)


class _Options(gridnav.Options):
    fold: Literal["train", "dev", "test"] = "test"
    game_params: str = ""
    episodes: int = Field(default=50, ge=1, le=_GAMES_A_FOLD)
    max_turns: int = Field(default=50, ge=1)
    seed: int = 42


class _Java:
    """One JVM that holds any number of games. It also ends if this process is killed.

    The package's own env starts a JVM for every game, which is too much for a batch of them.
    """

    def __init__(self) -> None:
        from py4j import java_gateway
        from textworld_express.constants import BASEPATH, JAR_PATH

        try:
            port, token, self._process = java_gateway.launch_gateway(
                classpath=JAR_PATH,
                cwd=BASEPATH,
                die_on_exit=True,
                enable_auth=True,
                return_proc=True,
                create_new_process_group=True,  # so that Ctrl-C is never recorded as an outage
            )
        except (OSError, ValueError):
            raise gridnav.GridnavError("Java did not start; check `java -version`") from None
        # Games are freed by hand, since py4j's finalisers would call a JVM that has ended.
        parameters = java_gateway.GatewayParameters(
            port=port, auth_token=token, enable_memory_management=False
        )
        self._gateway = java_gateway.JavaGateway(gateway_parameters=parameters)
        self._lock = threading.Lock()

    def new_game(self, game_params: str) -> Any:
        """A simulator with these parameters."""
        game = self.call(lambda: self._gateway.jvm.textworldexpress.runtime.PythonInterface())
        if fault := self.call(lambda: game.load("twc", game_params)):
            raise gridnav.GridnavError(f"twc: game_params: {fault.strip()}")
        return game

    def free(self, game: Any) -> None:
        """Let the JVM forget a simulator."""
        with contextlib.suppress(gridnav.ServiceError):
            self.call(lambda: self._gateway.detach(game))

    def call(self, function: Callable[[], _Result]) -> _Result:
        """Talk to the JVM. Its failures are outages, which are no fault of the agent's."""
        from py4j.protocol import Py4JError

        with self._lock:
            if not self.is_running():
                raise gridnav.ServiceError("TextWorldExpress's Java process has ended")
            try:
                return function()
            except Py4JError as error:
                said = " ".join(str(error).splitlines()[:2])
                raise gridnav.ServiceError(f"TextWorldExpress failed: {said}") from None

    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        with self._lock:
            self._gateway.close()
            self._process.kill()
            self._process.wait()
            self._process.stdin.close()


class TwcTask(gridnav.Task):
    """The first `episodes` games of a fold. `seed` seeds the policies, and changes no game."""

    tier = "twc"
    setting = gridnav.Setting(game="twc", encodings=("text",))

    def __init__(self, **options: Any) -> None:
        self._options = _Options.parse(options, source="twc")
        self.seed = self._options.seed
        _check_installed()
        self._java: _Java | None = None
        self._lock = threading.Lock()
        if self._options.game_params:
            try:
                self._running().new_game(self._options.game_params)
            finally:
                self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_java": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def __len__(self) -> int:
        return self._options.episodes

    def describe(self) -> dict[str, Any]:
        version = importlib.metadata.version("textworld-express")
        return {"game": "twc", **self._options.model_dump(exclude={"episodes"}), "version": version}

    def wording(self, policy: gridnav.Policy) -> str:
        return _INSTRUCTIONS

    def start(self, index: int, policies: Sequence[gridnav.Policy]) -> gridnav.Episode:
        return _TwcEpisode(self._running(), self._options, _FIRST_SEED[self._options.fold] + index)

    def close(self) -> None:
        with self._lock:
            java, self._java = self._java, None
        if java:
            java.close()

    def _running(self) -> _Java:
        with self._lock:
            if self._java is None or not self._java.is_running():
                self._java = _Java()
            return self._java


class _TwcEpisode(gridnav.Episode):
    """A policy sees the game's reply and its valid actions, and nothing else of the state."""

    def __init__(self, java: _Java, options: _Options, seed: int) -> None:
        self._java, self._game = java, java.new_game(options.game_params)
        self._state = json.loads(
            java.call(lambda: self._game.generateNewGameJSON(seed, options.fold, False))
        )
        self._task = java.call(lambda: self._game.getTaskDescription())
        self._observations = [self._state["observation"].strip()]
        self.max_turns = options.max_turns
        self.description = {"seed": seed, "fold": options.fold, "max_turns": self.max_turns}
        self.active = [0]

    def instructions(self, seat: int) -> str:
        return _INSTRUCTIONS.format(task=self._task, max_turns=self.max_turns)

    def observe(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        return self._observations[-1], tuple(dict.fromkeys(self._state["validActions"])), ""

    def step(self, decisions: Mapping[int, gridnav.Decision]) -> None:
        decision = decisions[0]
        if decision.choice is not None:
            self._state = json.loads(self._java.call(lambda: self._game.stepJSON(decision.choice)))
        state = self._state
        self._observations.append(state["observation"].strip())
        ended = state["tasksuccess"] or state["taskfailure"] or state["score"] >= 1
        if ended or decision.kind == "give_up" or len(self._observations) > self.max_turns:
            self.active = []

    def outcome(self, seat: int) -> dict[str, Any]:
        scores = {"score": self._state["score"], "success": float(self._state["tasksuccess"])}
        return {"scores": scores, "task": self._task, "observations": self._observations}

    def close(self) -> None:
        self._java.free(self._game)


def _check_installed() -> None:
    if importlib.util.find_spec("textworld_express") is None:
        raise gridnav.GridnavError(
            "twc needs TextWorldExpress; in gridnav's folder, run: pip install '.[textworld]'"
        )
    home = os.environ.get("JAVA_HOME")  # py4j looks there first
    if not shutil.which(Path(home, "bin", "java") if home else "java"):
        where = f"JAVA_HOME, {home}, has" if home else "PATH has"
        raise gridnav.GridnavError(
            f"twc needs Java, and {where} none; install a runtime, such as default-jre-headless"
        )
