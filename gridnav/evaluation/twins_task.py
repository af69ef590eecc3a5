"""Twins as a task: each maze of a pair is an episode, which ends after its first decision."""

from collections.abc import Mapping, Sequence
from typing import Any

from gridnav.agents.policy import Decision, Policy
from gridnav.envs.options import EnvOptions, Setting
from gridnav.evaluation.maze_task import MazeEpisode, MazeTask
from gridnav.evaluation.task import Task
from gridnav.maze.keywords import Split, TwinKind
from gridnav.maze.maze import Moves
from gridnav.maze.moves import ACTIONS
from gridnav.maze.suites import parse_size, tier_name
from gridnav.maze.twins import Twins, twins

DEFAULT_PAIRS = 50


class TwinsTask(Task):
    """A test of search: pairs of mazes that differ in one thing, and need different first moves.

    Episodes 0 and 1 are the first pair, 2 and 3 the second, and so on. Each ends after one
    decision, with a second try after an unusable or cut-off reply. A policy gets the usual
    instructions, and the same seed in both mazes of a pair.
    `gridnav.probe` plays this task at several depths.

    Args:
        tier: `easy`, `medium`, `hard`, or a size such as `16`.
        depth: The shortest path, in tiles, from the start to a tile that differs.
        kind: `wall` moves one wall, and `goal` moves only the goal.
        forks: The fewest forks on each corridor that must be read, as in `gridnav.twins`.
        pairs: How many pairs. A smaller suite is the beginning of a larger one.
        seed: The seed of the mazes, and of the policies' random choices.
        split: `train`, `val`, `test` or `all`.
        generator: `backtracker`, `wilson` or `prim`.
        moves: `tile` or `cell`.

    Raises:
        GridnavError: If the size is too small for the depth.

    Examples:
        >>> run = gridnav.evaluate("astar", gridnav.TwinsTask("hard", depth=7, pairs=5))
        >>> gridnav.Results([run]).rows()[0]["both_right"]
        1.0
    """

    def __init__(
        self,
        tier: str | int = "hard",
        *,
        depth: int,
        kind: TwinKind = "wall",
        forks: int = 0,
        pairs: int = DEFAULT_PAIRS,
        seed: int = 42,
        split: Split = "test",
        generator: str = "backtracker",
        moves: Moves = "tile",
    ) -> None:
        size = tier_name(parse_size(str(tier)))
        base = MazeTask(size, episodes=1, seed=seed, split=split, generator=generator, moves=moves)
        about = base.describe()
        source = {key: about[key] for key in ("seed", "split", "generator")}
        self.pairs = twins(pairs, depth=depth, kind=kind, forks=forks, tier=size, **source)
        kind, depth = self.pairs[0].kind, self.pairs[0].depth
        name = "twins" if kind == "wall" else f"{kind} twins"
        with_forks = f" with {forks} fork{'s' * (forks > 1)}" if forks else ""
        self.tier = f"{size} {name} at depth {depth}{with_forks}"
        self.seed, self.setting = base.seed, base.setting
        self._base = base
        self._storage_name = f"{name.replace(' ', '-')}-{base.storage_name()}-depth-{depth}"
        kept = ("seed", "maze_sizes", "split", "generator", "moves")
        self._description = {"game": "twins", **{key: about[key] for key in kept}, "depth": depth}
        if kind != "wall":
            self._description["kind"] = kind
        if forks:
            self._description["forks"] = int(forks)
            self._storage_name += f"-forks-{forks}"
        if len(self.pairs) < pairs:
            self.notice = f"{self.tier} has only {len(self.pairs)} pairs; all are played."

    def __len__(self) -> int:
        return 2 * len(self.pairs)

    def describe(self) -> dict[str, Any]:
        """Return the seed, the mazes' options, the moves, the depth, and any kind or forks."""
        return self._description

    def wording(self, policy: Policy) -> str:
        """Return the rules and the feedback as a policy would read them, as in a `MazeTask`.

        Args:
            policy: The policy, whose text style affects the wording.
        """
        return self._base.wording(policy)

    def storage_name(self) -> str:
        """Return a name with the tier and the depth, such as `twins-hard-depth-7`."""
        return self._storage_name

    def first_episodes(self, limit: int | None) -> int:
        """Count the episodes that an agent plays.

        Args:
            limit: The agent's own `episodes` option, which here counts pairs, or None.

        Returns:
            Two episodes for each pair.
        """
        return super().first_episodes(limit and 2 * limit)  # an agent's limit counts pairs

    def seed_number(self, index: int) -> int:
        """Give both mazes of a pair the same seed.

        Args:
            index: The episode's number.

        Returns:
            The pair's number.
        """
        return index // 2

    def start(self, index: int, policies: Sequence[Policy]) -> "_FirstMove":
        """Start an episode on one maze of a pair.

        Args:
            index: The episode's number, from 0.
            policies: A list with the one policy.

        Returns:
            The episode, which ends after its first decision.
        """
        pair, side = divmod(index, 2)
        return _FirstMove(self.pairs[pair], side, self._base.options, self.setting, policies)


class _FirstMove(MazeEpisode):
    def __init__(
        self,
        pair: Twins,
        side: int,
        options: EnvOptions,
        setting: Setting,
        policies: Sequence[Policy],
    ) -> None:
        super().__init__(pair.mazes[side], options, setting, policies)
        self._answer: str | None = None
        self._is_second_try = False
        self.description["right_move"] = ACTIONS[pair.moves[side]]
        if pair.walls:
            self.description["moved_wall"] = list(pair.walls[side])

    def turn_range(self, seat: int) -> tuple[int, int]:
        return 1, 2

    def step(self, decisions: Mapping[int, Decision]) -> None:
        super().step(decisions)
        # An unusable reply is no wrong move. It gets one correction, as it would in an episode.
        if self._is_second_try or decisions[0].kind not in ("unusable", "cut_off"):
            self._answer, self.active = decisions[0].choice, []
        self._is_second_try = True

    def outcome(self, seat: int) -> dict[str, Any]:
        return {"scores": {"score": float(self._answer == self.description["right_move"])}}
