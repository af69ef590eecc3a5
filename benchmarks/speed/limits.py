"""CPU time and peak memory of large mazes and crowds. Each row runs in a process of its own.

python -m benchmarks.speed.limits [NAME]...
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import gridnav
from benchmarks.processes import measure


def turn_times(agent: Any, task: gridnav.MazeTask) -> tuple[list[float], dict[str, Any]]:
    """The CPU seconds of each whole turn of an episode through the runner, and its scores."""
    clock: list[float] = []
    run = gridnav.evaluate(agent, task, on_turn=lambda _: clock.append(time.process_time()))
    return np.diff(clock).tolist(), run.summary()


def compile_for(agent: str, agents: int = 1) -> None:
    gridnav.evaluate(agent, gridnav.MazeTask("hard", episodes=3, num_agents=agents, split="val"))


def ppo() -> None:
    """Memory is greatest while the first batches are planned, so five turns show its peak."""
    task = gridnav.MazeTask("256", episodes=128, max_turns=5, split="val")
    began = time.process_time()
    gridnav.evaluate("ppo", task)
    print(f"`ppo`, the first 5 turns of 128 mazes of 256x256: {time.process_time() - began:.0f} s")


def text() -> None:
    for name, style in (("the picture", {}), ("`neighbours`", {"neighbours": True})):
        reader = gridnav.Policy.from_function(lambda _: "UP", encoding="text")
        reader.text_style = gridnav.TextStyle(**style)
        for size in (64, 128, 512):
            task = gridnav.MazeTask(size, episodes=1, max_turns=11, split="val")
            took = np.median(turn_times(reader, task)[0])
            print(f"A turn of text, {name}, {size}x{size}: {1000 * took:.1f} ms")


def search() -> None:
    for agent in ("bfs", "dfs"):
        compile_for(agent)
        for size in (32, 128, 512):
            task = gridnav.MazeTask(size, episodes=1, max_turns=2000, split="val")
            first, *rest = turn_times(agent, task)[0]
            print(
                f"`{agent}`, {size}x{size}: {1000 * first:.1f} ms for the first turn, "
                f"then {1e6 * np.mean(rest):.0f} microseconds"
            )


def local() -> None:
    for agent in ("dfs", "bfs"):
        for size in (32, 64, 128):
            task = gridnav.MazeTask(size, episodes=1, view="local", max_turns=2000, split="val")
            took = np.mean(turn_times(agent, task)[0][1:])
            print(
                f"`{agent}` in the local view, {size}x{size}: {1e6 * took:,.0f} microseconds a turn"
            )


def pettingzoo() -> None:
    peaks = []
    for agents in (16, 48):
        env = gridnav.parallel_env(maze_sizes="512", num_agents=agents)
        size = env.reset(seed=0)[0]["agent_0"].nbytes
        env.step(dict.fromkeys(env.agents, 0))
        del env
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks.append(peak * (1 if sys.platform == "darwin" else 1024))
    each = (peaks[1] - peaks[0]) / 32
    print(f"PettingZoo, 512x512: {each / 1e6:.1f} MB an agent; an observation is {size / 1e6:.1f}")


def vector() -> None:
    envs = gymnasium.make_vec("gridnav/Easy-v0", num_envs=2**18)
    clock = [time.process_time()]
    envs.reset(seed=0)
    clock.append(time.process_time())
    for _ in range(2):
        envs.step(np.zeros(envs.num_envs, int))
        clock.append(time.process_time())
    reset, _, step = np.diff(clock)
    print(f"{envs.num_envs:,} easy envs: {reset:.1f} s to reset, {step:.2f} s a step")


def scenario(folder: str, side: int, tasks: int) -> Path:
    """Moving AI files: `scatter`'s tiles as the map, and random tasks on it."""
    (maze,) = gridnav.suite(1, maze_sizes=side // 2, generator="scatter", split="val")
    walls, rng = maze.walls, np.random.default_rng(0)
    side = len(walls)
    rows = "\n".join("".join(row) for row in np.where(walls, "@", "."))
    Path(folder, "a.map").write_text(f"type octile\nheight {side}\nwidth {side}\nmap\n{rows}\n")
    ends = rng.permutation(np.argwhere(~walls))[: 2 * tasks, ::-1].reshape(tasks, 4)
    lines = (f"0 a.map {side} {side} {' '.join(map(str, task))} 0\n" for task in ends)
    Path(folder, "a.scen").write_text("version 1\n" + "".join(lines))
    return Path(folder, "a.scen")


def crowd(agent: str, side: int, agents: int) -> None:
    compile_for(agent, 4)
    with tempfile.TemporaryDirectory() as folder:
        task = gridnav.MazeTask(mazes=scenario(folder, side, agents), num_agents=agents)
    (first, *rest), row = turn_times(agent, task)
    print(
        f"`{agent}`, {agents:,} agents on {side}x{side} tiles: {first:.2f} s for the first turn, "
        f"{1000 * np.mean(rest[:10]):.1f} ms for each of the next ten, "
        f"{first + sum(rest):.1f} s for all {1 + len(rest):,}; "
        f"{row['reached_goal']:.3f} arrive, efficiency {row['path_efficiency']:.2f}"
    )


def cooperative() -> None:
    crowd("cooperative", 33, 128)
    crowd("cooperative", 65, 255)


def pibt() -> None:
    for side, agents in ((33, 128), (65, 1024), (257, 1024)):
        crowd("pibt", side, agents)


def teams() -> None:
    for tier, agents, episodes in (("easy", 4, 200), ("hard", 4, 200), ("16", 32, 20)):
        task = gridnav.MazeTask(tier, episodes=episodes, num_agents=agents)
        row = gridnav.evaluate("pibt", task).summary()
        print(
            f"`pibt`, {agents} agents, {episodes} `test` mazes of {tier}: "
            f"{row['reached_goal']:.3f} arrive, efficiency {row['path_efficiency']:.2f}"
        )


WORK: dict[str, Callable[[], None]] = {
    work.__name__: work
    for work in (ppo, text, search, local, pettingzoo, vector, cooperative, pibt, teams)
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(WORK)
    if names[0] == "--here":
        WORK[names[1]]()
    elif unknown := set(names) - set(WORK):
        sys.exit(f"unknown name {unknown.pop()}; choose from {', '.join(WORK)}")
    else:
        for name in names:
            done = measure(sys.executable, "-m", __spec__.name, "--here", name, OMP_NUM_THREADS="1")
            print(f"{name}: peak memory {done.megabytes:,.0f} MB\n{done.output}", flush=True)
