"""The engine's state behind a small Python interface, shared by every env and the runner."""

import secrets
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from gridnav.envs import engine
from gridnav.envs.options import EnvOptions
from gridnav.envs.render import render
from gridnav.envs.scores import SCORES
from gridnav.envs.tensor import SOLO_CHANNELS, TEAM_CHANNELS, tensor_dtype, tensor_space
from gridnav.errors import GridnavError
from gridnav.limits import MAX_OBSERVATION_BYTES, MAX_TURNS
from gridnav.maze.generator import BLUEPRINT, generate
from gridnav.maze.kernel import Array
from gridnav.maze.keywords import GoalDistance
from gridnav.maze.maze import Maze, to_tile
from gridnav.maze.moves import TILES_A_MOVE, UNREACHABLE, Position
from gridnav.maze.rng import below, open_draw, stream_key
from gridnav.maze.suites import Dealer

NO_BLUEPRINTS = np.empty(0, BLUEPRINT)


def check_size(agents: int, shape: tuple[int, int], channels: int, games: int = 1) -> None:
    """Raise if so many observations are more than one step may give."""
    entries = games * agents * shape[0] * shape[1] * channels
    if entries * np.dtype(tensor_dtype(agents)).itemsize > MAX_OBSERVATION_BYTES:
        raise GridnavError(
            f"one step's observations would pass {MAX_OBSERVATION_BYTES:,} bytes; "
            "use fewer envs or agents, or smaller mazes"
        )


class World:
    """`games` mazes in play, each with the options' number of agents.

    With `team`, observations have the team channels and masks have STAY. Observations are
    (games, agents, height, width, channels) and masks (games, agents, actions).
    """

    def __init__(
        self, options: EnvOptions, shape: tuple[int, int], *, games: int = 1, team: bool = False
    ) -> None:
        agents, channels = options.num_agents, TEAM_CHANNELS if team else SOLO_CHANNELS
        if agents > 1 and not team:
            raise GridnavError("this env has one agent; for more, use gridnav.parallel_env")
        check_size(agents, shape, channels, games)
        self.options = options
        self.shape = shape
        self.actions = np.zeros((games, agents), np.int64)
        self._observations_shape = (games, agents, *shape, channels)
        self.dtype = tensor_dtype(agents)
        self.num_actions = engine.LEAVE + 1 if options.extra_actions else 5 if team else 4
        self._masks_shape = (games, agents, self.num_actions)
        self._loaded: dict[int, Maze] = {}
        self._canvas: Array | None = None
        rules = (
            *vars(options.reward).values(),
            *(TILES_A_MOVE[options.moves], options.view_radius, options.max_turns or 0),
            MAX_TURNS,
            *(options.view == "local", options.collisions == "block", False),
        )
        self.state = engine.State(
            rules=np.array([rules], engine.RULES),
            games=np.zeros(games, engine.GAME),
            seats=np.zeros((games, agents), engine.SEAT),
            scenery=np.zeros((games, *shape, channels), np.uint8),
            distance=np.empty((games, agents, shape[0] * shape[1]), np.int32),
        )
        self.state.games["over"] = True
        self._view_seats()

    def _view_seats(self) -> None:
        """Live views of what is read at every step. The seats' are (games, agents)."""
        seats = self.state.seats
        self.arrays = cast(engine.Arrays, tuple(self.state))
        self.rewards, self.active = seats["reward"], seats["active"]
        self.terminated, self.truncated = seats["terminated"], seats["truncated"]

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._view_seats()  # pickling and deepcopy turn views into copies

    def load(self, game: int, maze: Maze, max_turns: int | None = None) -> None:
        """Begin an episode on a given maze. The options' turn limit comes before `max_turns`."""
        height, width = maze.shape(self.options.moves)
        if height > self.shape[0] or width > self.shape[1]:
            raise GridnavError(
                f"this maze has {height}x{width} positions, and the env's observations only "
                f"{self.shape[0]}x{self.shape[1]}; make the env with mazes=[maze]"
            )
        if len(maze.starts) != self.options.num_agents:
            raise GridnavError(
                f"this maze is for {len(maze.starts)} agents, not {self.options.num_agents}"
            )
        ends = np.array(list(zip(maze.starts, maze.goals, strict=True)))
        engine.load(self.state, game, maze.walls.copy(), ends, max_turns or maze.max_turns)
        self._loaded[game] = maze
        for agent, steps in enumerate(self.state.seats[game]["optimal_steps"].tolist()):
            if steps == UNREACHABLE:
                self.state.games["over"][game] = True
                maze.route(agent=agent)  # raises, naming the start and the goal

    def paint_in_place(self) -> None:
        """Keep one array for all observations. Only for games of one agent."""
        self._canvas, self.state.rules["in_place"] = self.blank()[0], True

    def blank(self) -> tuple[Array, Array]:
        """Arrays to paint observations and masks in."""
        masks = np.empty(self._masks_shape, np.int8)
        if self._canvas is not None:
            return self._canvas, masks
        return np.empty(self._observations_shape, self.dtype), masks

    def observe(self) -> tuple[Array, Array]:
        """Every agent's observation and action mask."""
        observations, masks = self.blank()
        engine.paint(self.state, observations, masks, 0, len(masks), 0)
        return observations, masks

    def observe_seat(self, seat: int) -> Array:
        """One agent's observation, in a world of one game. It shares no memory with another's."""
        tensor = np.empty(self._observations_shape[2:], self.dtype)
        masks = np.empty((1, 1, self.num_actions), np.int8)
        engine.paint(self.state, tensor.reshape(1, 1, *tensor.shape), masks, 0, 1, seat)
        return tensor

    def advance(self) -> None:
        """Play `self.actions`, which the caller has checked."""
        engine.advance(self.state, self.actions, 0, len(self.actions))

    def step(self) -> tuple[Array, Array]:
        """Play `self.actions`, which the caller has checked, and observe."""
        observations, masks = self.blank()
        engine.play(self.arrays, self.actions, observations, masks)
        return observations, masks

    def position(self, game: int, agent: int) -> Position:
        """Where an agent is, in positions."""
        return divmod(int(self.state.seats[game, agent]["position"]), self.shape[1])

    def scores(self, game: int, agent: int) -> dict[str, float]:
        """An agent's scores, once its episode has ended."""
        seat = self.state.seats[game, agent]
        return {name: float(seat[name]) for name in SCORES}


class EnvWorld(World):
    """A world that supplies its own mazes: one seeded stream for each game."""

    def __init__(self, options: Mapping[str, Any], *, games: int = 1, team: bool = False) -> None:
        parsed = EnvOptions.parse(options)
        parsed.check_mazes()
        super().__init__(parsed, parsed.padded_shape(), games=games, team=team)
        self._deal_by(parsed)
        self.setting = parsed.setting(frozenset({self.shape}))
        self._draws_when_loaded: dict[int, int] = {}
        self.state.games["key"] = np.frombuffer(secrets.token_bytes(8 * games), np.uint64)
        # While a game's count of draws stays as noted, its maze is that of an earlier dealer.
        self._draws_at_change = np.full(games, -1)
        self._earlier_dealers = np.full(games, None)

    def _deal_by(self, options: EnvOptions) -> None:
        dealer = None if options.mazes else Dealer(options)
        if dealer and not dealer.compiled:
            for choice in range(len(dealer.blueprints)):
                options.check_generated(dealer.sample(choice))
        self.options, self._dealer = options, dealer
        # With none, the engine can't deal, and each new maze comes from `reset`.
        self.blueprints = dealer.blueprints if dealer and dealer.compiled else NO_BLUEPRINTS
        self.varied = dealer.varied if dealer else None

    def set_goal_distance(self, distance: GoalDistance) -> None:
        """Change the option for the mazes to come. A refusal changes nothing."""
        given = self.options.model_dump(exclude_unset=True) | {"mazes": self.options.mazes}
        earlier, draws = self._dealer, self.state.games["draws"]
        self._deal_by(EnvOptions.parse(given | {"goal_distance": distance}))
        self._earlier_dealers[draws != self._draws_at_change] = earlier
        self._draws_at_change[:] = draws

    def new_space(self) -> spaces.Box:
        """The space of one agent's observations."""
        return tensor_space(self.shape, self._observations_shape[-1], self.options.num_agents)

    def seed(self, game: int, seed: int) -> None:
        """Restart one game's stream."""
        self.state.games["key"][game] = stream_key(seed)
        self.state.games["draws"][game] = self.state.games["restarts"][game] = 0

    def reset(self, game: int, options: dict[str, Any] | None = None) -> None:
        """Begin an episode on `options["maze"]`, or else on the stream's next maze."""
        record = self.state.games[game]
        maze = options.get("maze") if options else None
        if maze is not None and not isinstance(maze, Maze):
            raise GridnavError(f'options["maze"] must be a gridnav.Maze, not {maze!r:.80}')
        limit, self._draws_at_change[game] = None, -1
        if maze is None and not len(self.blueprints):
            maze = self._draw(self._dealer, record["key"], record["draws"])
            limit = self.options.turn_limit(maze)
            record["draws"] += 1
        if maze is None:
            self._draws_when_loaded.pop(game, None)
            choice, tiles, ends = generate(
                self.blueprints, record["key"], record["draws"], self.varied
            )
            record["draws"] += 1
            engine.load(self.state, game, tiles, ends, self.blueprints["max_turns"].item(choice))
        else:
            self.load(game, maze, limit)
            self._draws_when_loaded[game] = int(record["draws"])

    def maze(self, game: int) -> Maze:
        """The maze in play. A generated one is drawn again, so that stepping keeps no copy."""
        record = self.state.games[game]
        if not record["height"]:
            raise GridnavError("there is no maze before the first reset()")
        if self._draws_when_loaded.get(game) == record["draws"]:
            return self._loaded[game]
        changed = self._draws_at_change[game] == record["draws"]
        dealer = self._earlier_dealers[game] if changed else self._dealer
        return self._draw(dealer, record["key"], record["draws"] - 1)

    def _draw(self, dealer: Dealer | None, key: np.uint64, index: int) -> Maze:
        if dealer is None:
            return self.options.mazes[below(open_draw(key, index), len(self.options.mazes))]
        _, tiles, ends = dealer.draw(key, index)
        maze = Maze(tiles, *ends.swapaxes(0, 1).tolist())
        self.options.check_generated(maze)
        return maze

    def agent_tiles(self, game: int) -> dict[int, Position]:
        """The tile of each agent to draw: those still in the maze, or the only one."""
        seats = self.state.seats[game]
        return {
            agent: to_tile(self.position(game, agent), self.options.moves)
            for agent, seat in enumerate(seats)
            if len(seats) == 1 or not seat["terminated"]
        }

    def render(self, mode: str | None, game: int = 0, *, group: int = 1) -> Any:
        """One game's frame. All images have the size that the largest maze needs.

        Each `group` games share the maze of the first of them.
        """
        maze = self.maze(game - game % group)
        if group > 1:
            start = divmod(int(self.state.seats[game, 0]["start"]), self.shape[1])
            maze = Maze(maze.walls, (to_tile(start, self.options.moves),), maze.goals)
        height, width = self.shape
        tiles = (2 * height + 1, 2 * width + 1) if self.options.moves == "cell" else self.shape
        return render(mode, maze, self.agent_tiles(game), tiles)


class Curriculum:
    """What a trainer may change in an env while it runs."""

    _world: EnvWorld

    def set_goal_distance(self, distance: GoalDistance) -> None:
        """Change the option `goal_distance` for all later episodes. Episodes under way go on.

        Args:
            distance: A number of tiles, a range such as `(2, 16)`, or None for the placement.

        Raises:
            GridnavError: If the env could not have been made with it. The env stays as it was.

        Examples:
            >>> env = gridnav.MazeEnv(maze_sizes="hard", goal_distance=2)
            >>> env.set_goal_distance(10)
            >>> env.reset(seed=0)[1]["optimal_steps"]
            10
        """
        self._world.set_goal_distance(distance)


class OneGame(Curriculum):
    """What an env that plays one maze at a time tells of it."""

    @property
    def maze(self) -> Maze:
        """The maze in play, for analysis. It is not for a policy's eyes."""
        return self._world.maze(0)

    @property
    def max_turns(self) -> int:
        """This episode's turn limit."""
        return int(self._world.state.games["max_turns"][0])
