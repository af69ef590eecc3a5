"""Plays a checkpoint and prints its scores, for `rllib evaluate`."""

import json
import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import gymnasium

import gridnav
from gridnav_baselines.agents import Checkpoint, open_checkpoint
from gridnav_baselines.standard_task import standard_options

_IDS = [name for name in gymnasium.registry if name.startswith("gridnav/")]
_SHOWN = ("reached_goal", "path_efficiency", "progress_metric", "invalid_move_rate", "score")
_ACTIONS = {name: action for action, name in enumerate([*gridnav.MOVES, "STAY"])}
_ACTIONS |= {"unusable": 4, "cut_off": 4, "illegal": 5, "give_up": 6}
_FIRST_BATCH = 64


@dataclass(frozen=True)
class _Episode:
    record: Any
    metrics: dict[str, float]
    maze: gridnav.Maze


def roll_out(
    path: Path,
    *,
    algo: str | None,
    env: str | None,
    config: str,
    steps: int,
    episodes: int,
    out: Path | None,
    render: bool,
    save_info: bool,
    track_progress: bool,
) -> None:
    """Print each finished episode's reward, and then the scores."""
    if not steps and not episodes:
        raise gridnav.GridnavError("--steps and --episodes are both 0; set a limit with either")
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise gridnav.GridnavError(f"--out names a file in a folder that exists, and {out} is not")
    overrides, seed = _parse_config(config, env)
    checkpoint = open_checkpoint(path)
    if algo and algo.upper() != checkpoint.algorithm.upper():
        raise gridnav.GridnavError(f"{path} was trained with {checkpoint.algorithm}, not {algo}")
    options = _options(checkpoint, overrides, path)
    tracker = out.with_name(f"__progress_{out.name}") if out and track_progress else None
    if track_progress and not out:
        click.echo("Notice: --track-progress needs --out, and does nothing without it.", err=True)

    saved, by_tier = [], defaultdict(list)
    replayer = _Replayer(options, team=checkpoint.policy.team_aware, render=render)
    for number, episode in enumerate(_play(checkpoint.policy, options, seed, steps, episodes)):
        transitions = replayer.replay(episode)
        reward = sum(
            sum(r.values()) if isinstance(r, dict) else r for *_, r, _, _, _ in transitions
        )
        click.echo(f"Episode #{number}: reward: {reward}")
        by_tier[_tier(episode.maze)].append(episode.metrics)
        if out:
            saved.append([step if save_info else step[:-1] for step in transitions])
        if tracker:
            gridnav.write_atomically(tracker, f"{number + 1} episodes completed")
    if out:
        gridnav.write_atomically(out, pickle.dumps(saved))
    if tracker:
        tracker.unlink(missing_ok=True)
    where = f"the {options['split']} split"
    if options.get("mazes"):
        given = "mazes" in overrides
        where = "the given mazes" if given else "the run's own mazes, training mazes included"
    if checkpoint.policy.describe().get("trained_on_test"):
        where += " (trained on test)"
    _print_scores(by_tier, where)


def _parse_config(text: str, env: str | None) -> tuple[dict[str, Any], int]:
    """The env options that the flags ask for, and the suite's seed."""
    try:
        config = json.loads(text)
        options = dict(config.pop("env_config", {}))
        seed = int(config.pop("seed", 42))
    except (ValueError, TypeError, AttributeError):
        raise gridnav.GridnavError(
            '--config is a JSON object, such as \'{"env_config": {"maze_sizes": "10"}}\''
        ) from None
    env = env or config.get("env")
    if ignored := sorted(config.keys() - {"env"}):
        click.echo(f"Notice: --config's {', '.join(ignored)} has no effect here.", err=True)
    if env is None:
        return options, seed
    name = str(env).removeprefix("gridnav:")
    if name not in _IDS:
        raise gridnav.GridnavError(f"unknown env {env!r}; choose from {', '.join(_IDS)}")
    return {"maze_sizes": "3,4,6"} | gymnasium.spec(name).kwargs | options, seed


def _options(checkpoint: Checkpoint, overrides: dict[str, Any], path: Path) -> dict[str, Any]:
    if checkpoint.env is None and not overrides:
        raise gridnav.GridnavError(
            f"{path} was trained on an env of your own, whose sizes, view and moves it doesn't "
            "say; give them with --env, or --config's env_config"
        )
    team = checkpoint.policy.team_aware
    return standard_options(checkpoint.env or {}, {"split": "test", **overrides}, team=team)


def _play(
    policy: gridnav.Policy, options: dict[str, Any], seed: int, steps: int, episodes: int
) -> Iterator[_Episode]:
    """The suite's episodes in order, as far as they end within both limits."""
    done = used = 0
    while not episodes or done < episodes:
        # How many fit the steps isn't known in advance, so the suite grows as it is played.
        count = min(episodes or 10**9, max(_FIRST_BATCH, 2 * done)) if steps else episodes
        mazes = gridnav.MazeTask(episodes=count, seed=seed, **options).mazes[done:]
        if not mazes:
            click.echo(
                f"Notice: there are only {done} distinct mazes, and all are played.", err=True
            )
            return
        given: dict[str, Any] = options | {"mazes": mazes}
        run = gridnav.evaluate(policy, gridnav.MazeTask(**given))
        for record, metrics, maze in zip(run.finished, run.metrics, mazes, strict=True):
            used += max(len(seat.choices) for seat in record.seats)
            if steps and used > steps:
                if episodes:
                    click.echo(
                        f"Notice: --steps {steps} ran out after {done} of {episodes} episodes; "
                        "add --steps 0 to play them all.",
                        err=True,
                    )
                return
            yield _Episode(record, metrics, maze)
            done += 1


class _Replayer:
    """Plays the runner's records again in the env, for its rewards and observations."""

    def __init__(self, options: dict[str, Any], *, team: bool, render: bool) -> None:
        options = options | {"extra_actions": True, "render_mode": "human" if render else None}
        self._team = team or options.get("num_agents", 1) > 1
        make: Any = gridnav.parallel_env if self._team else _single_env
        self._env = make(**options)

    def replay(self, episode: _Episode) -> list[list[Any]]:
        """[observation, action, next observation, reward, terminated, truncated, info] by step."""
        seats = [
            [
                _ACTIONS[choice or kind]
                for choice, kind in zip(seat.choices, seat.kinds, strict=True)
            ]
            for seat in episode.record.seats
        ]
        observation, _ = self._env.reset(options={"maze": episode.maze})
        transitions = []
        for turn in range(max(map(len, seats))):
            action: Any = {
                f"agent_{n}": own[turn] for n, own in enumerate(seats) if turn < len(own)
            }
            action = action if self._team else action["agent_0"]
            transitions.append([observation, action, *self._env.step(action)])
            observation = transitions[-1][2]
        return transitions


def _single_env(**options: Any) -> gymnasium.Env[Any, Any]:
    return gymnasium.make("gridnav/Maze-v0", **options)


def _tier(maze: gridnav.Maze) -> str:
    height, width = maze.walls.shape
    if not maze.has_cells:
        return f"{height}x{width} tiles"
    size = f"{height // 2}x{width // 2}"
    return {"3x3": "easy", "4x4": "medium", "6x6": "hard"}.get(size, size)


def _print_scores(by_tier: dict[str, list[dict[str, float]]], where: str) -> None:
    if not by_tier:
        click.echo("No episode ended within --steps, so nothing is scored.")
        return
    if len(by_tier) > 1:
        by_tier = by_tier | {"all": [metrics for tier in by_tier.values() for metrics in tier]}
    click.echo(f"\nScores on {where}:\n{'':18}" + "".join(f"{tier:>12}" for tier in by_tier))
    click.echo(f"{'episodes':18}" + "".join(f"{len(tier):>12}" for tier in by_tier.values()))
    for name in _SHOWN:
        means = [sum(metrics[name] for metrics in tier) / len(tier) for tier in by_tier.values()]
        click.echo(f"{name:18}" + "".join(f"{mean:>12.3f}" for mean in means))
