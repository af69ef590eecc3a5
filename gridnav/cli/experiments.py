"""`gridnav compare`, `gridnav probe` and `gridnav ladder`."""

import contextlib
import gc
import json
import shlex
import sys
from typing import Any

import click

import gridnav
from gridnav.cli import flags
from gridnav.terminal import printable


@click.command()
@flags.flags(flags.config, flags.agent, flags.tier, flags.mazes, flags.generator)
@click.option(
    "--episodes", type=int, help="How many episodes for each tier.  [default: 200, or a whole file]"
)
@flags.flags(flags.repeats, flags.seed, flags.split, flags.placement, flags.view, flags.moves)
@click.option(
    "--task",
    metavar="NAME",
    help="The task: maze, twc (TextWorld Commonsense), or your own as py:module:Class.  "
    "[default: maze]",
)
@flags.flags(flags.num_agents, flags.max_turns)
@click.option(
    "--probe/--no-probe",
    default=None,
    help="Also measure how far ahead each agent searches on hard mazes, as `gridnav probe` does.",
)
@flags.twins
@click.option(
    "--brief/--no-brief",
    default=None,
    help="Print only one table, with the success rate and the half depths.",
)
@flags.spending_and_output
def compare(**given: Any) -> None:
    """Evaluate agents on the same unseen mazes.

    Prints each agent's success rate and other metrics, with 95% confidence intervals. CONFIG is a
    TOML file or the name of a preset, and flags replace what it sets. With no config and no agent,
    the default comparison is played.

    \b
    Agents:
      Search and rules: astar, bfs, dfs, lookahead,depth=N, larger-side, greedy,
                        wall-follower, random
      Trained by RL:    ppo-sparse, ppo-conv, dqn-conv, ppo, dqn, ppo-explorer, rllib:PATH
      Language models:  llm-tuned, hf:MODEL, openai:MODEL,base_url=URL, inspect:PROVIDER/MODEL
      For teams:        cooperative, pibt, ppo-team
      Your own:         py:module:factory

    \b
    Examples:
      gridnav compare --agent astar --agent dfs --tier hard --episodes 50
      gridnav compare --agent ppo --agent random --out runs/first
    """
    _run("compare", **given)


@click.command()
@flags.flags(flags.config, flags.agent, flags.tier)
@flags.twins
@flags.flags(flags.generator, flags.repeats, flags.seed, flags.split, flags.moves)
@click.option(
    "--view", hidden=True, callback=lambda _, __, view: _refuse_local(view), expose_value=False
)
@flags.spending_and_output
def probe(**given: Any) -> None:
    """Measure how far ahead each agent searches.

    Agents play twins: two mazes that need different first moves. In wall twins one wall has moved,
    and in goal twins only the goal. The depth is the distance from the start to that wall or goal.
    An agent's half depth is the depth at which it gets both moves right in half of the pairs.

    Each maze takes one decision. The default tier is hard. CONFIG is a TOML file or the name of a
    preset, and flags replace what it sets.

    \b
    Examples:
      gridnav probe --agent astar --agent lookahead,depth=7 --agent greedy
      gridnav probe --agent lookahead,depth=20 --kind wall --kind goal --climb
    """
    _run("probe", **given)


@click.command()
@flags.flags(flags.config, flags.agent)
@click.option("--episodes", type=int, help="How many episodes for each size.  [default: 20]")
@click.option(
    "--metric",
    type=click.Choice(["optimal", "reached_goal"], case_sensitive=False),
    help="What counts as a pass: reaching the goal by a shortest route (optimal), or by any "
    "route.  [default: optimal, or reached_goal in the local view]",
)
@click.option(
    "--max-size", type=int, help="The largest size to play, in cells a side.  [default: 128]"
)
@flags.flags(flags.generator, flags.repeats, flags.seed, flags.split, flags.placement)
@flags.flags(flags.view, flags.moves)
@flags.spending_and_output
def ladder(**given: Any) -> None:
    """Find the size of maze at which each agent fails.

    Each agent plays mazes of 3, 4, 6, 8, 12 and so on, up to 128 cells a side. It stops after two
    sizes in a row at which less than half of its episodes pass (see --metric). Its half size is the
    size at which that share falls through 0.5.

    The default generator is wilson. CONFIG is a TOML file or the name of a preset, and flags
    replace what it sets.

    \b
    Example:
      gridnav ladder --agent dfs --agent lookahead,depth=8 --max-size 32
    """
    _run("ladder", **given)


def _refuse_local(view: str | None) -> None:
    if view and view.lower() != "full":
        raise gridnav.GridnavError("twins need the full view, since what differs must be in sight")


def _run(experiment: str, *, as_json: bool, **given: Any) -> None:
    """Play, and print. Exits with 1 if any episode is left unfinished."""
    gc.set_threshold(50_000)  # records pile up and hold no cycles, so frequent sweeps find nothing
    command = shlex.join(["gridnav", *sys.argv[1:]])
    # A user's policy, or a library, may print; standard output is for the results.
    with contextlib.redirect_stdout(sys.stderr):
        results: gridnav.Results = getattr(gridnav, experiment)(**given, command=command)
    if as_json:
        click.echo(json.dumps(results.rows(), indent=2, allow_nan=False))
        for note in results.caveats():
            click.echo(printable(note), err=True)
    else:
        results.show()
    if missing := sum(run.missing for run in results.runs):
        then = (
            "Run the same command to play them." if given["out"] else "With --out, a run resumes."
        )
        click.echo(f"Episodes left unfinished: {missing:,}. {then}", err=True)
        sys.exit(1)
