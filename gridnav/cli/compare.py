"""`gridnav compare`."""

import gc
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("config", required=False)
@click.option(
    "--agent", "agents", multiple=True, metavar="SPEC", help="KIND[:TARGET][,key=value]..."
)
@click.option(
    "--tier", "tiers", multiple=True, metavar="TIER", help="easy, medium, hard, N or RxC."
)
@click.option("--mazes", multiple=True, metavar="FILE", help="Play the mazes in a file.")
@click.option(
    "--episodes", type=int, help="Episodes for each tier.  [default: 200, or a whole file]"
)
@click.option("--seed", type=int, help="Seed of the suites.  [default: 42]")
@click.option("--view", type=click.Choice(["full", "local"], case_sensitive=False))
@click.option("--moves", type=click.Choice(["tile", "cell"], case_sensitive=False))
@click.option("--task", metavar="maze|twc", help="The game.  [default: maze]")
@click.option("--agents", "num_agents", type=int, help="Agents in each maze.  [default: 1]")
@click.option("--max-turns", type=int, help="The turn limit.  [default: 100 up to 6x6]")
@click.option("--concurrency", type=int, help="Episodes in play at once.")
@click.option(
    "--max-tokens-total", type=int, help="Stop once this command has used so many tokens."
)
@click.option("--max-cost", type=float, help="Stop once this command has cost so much.")
@click.option("--ray-address", envvar="RAY_ADDRESS", help="Play the episodes on this Ray cluster.")
@click.option("--out", type=Path, metavar="DIR", help="Store the runs and a report here; resumes.")
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON instead of a table.")
def compare(
    config: str | None, out: Path | None, as_json: bool, ray_address: str | None, **flags: Any
) -> None:
    """Play agents on the same unseen mazes, and print one table.

    CONFIG is a TOML file or a preset's name, and flags replace what it sets. --agent, --tier and
    --mazes can be repeated.

    \b
    Agents: random, bfs, astar, dfs, wall-follower, cooperative; ppo, dqn, ppo-conv, dqn-conv,
    ppo-explorer, ppo-team, llm-tuned; rllib:PATH; hf:MODEL; openai:MODEL,base_url=URL;
    py:module:factory
    """
    gc.set_threshold(50_000)  # records pile up and hold no cycles, so frequent sweeps find nothing
    from gridnav.cli.comparing import run_comparison

    run_comparison(config, flags, out=out, as_json=as_json, ray_address=ray_address)
