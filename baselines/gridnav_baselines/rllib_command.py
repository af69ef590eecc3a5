"""The `rllib` command, which Ray last shipped in 2.40. Only `evaluate` lives on here."""

from pathlib import Path
from typing import Any

import click

import gridnav

_INSTEAD = {
    "train": "use `gridnav train ppo` or `gridnav train dqn`, or a Python script with RLlib",
    "example": "see `gridnav train ppo --help` for the presets, or ray.rllib.examples for Ray's",
}


class _Rllib(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] != "evaluate":
            instead = _INSTEAD.get(args[0], "for anything else, see `gridnav --help`")
            ctx.fail(
                f"Ray removed its rllib command, and gridnav's has only `evaluate`; {instead}."
            )
        return super().resolve_command(ctx, args)


@click.group(cls=_Rllib, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Evaluate RLlib checkpoints on gridnav. This replaces the rllib command that Ray removed."""


@main.command(context_settings={"max_content_width": 100})
@click.argument("checkpoint", type=Path, required=False)
@click.option(
    "--algo",
    "--run",
    "-a",
    "-r",
    help="Fail unless the checkpoint was trained with this algorithm.",
)
@click.option(
    "--env",
    "-e",
    help="A gridnav env id, such as gridnav/Hard-v0.  [default: the sizes used in training]",
)
@click.option(
    "--config",
    "-c",
    default="{}",
    help='Env options as JSON, such as {"env_config": {"maze_sizes": "10"}}.',
)
@click.option(
    "--steps",
    type=click.IntRange(0),
    default=10_000,
    show_default=True,
    help="Stop after this many steps. 0 means no limit.",
)
@click.option(
    "--episodes",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Stop after this many episodes. 0 means no limit.",
)
@click.option(
    "--out", type=Path, metavar="FILE", help="Save the episodes to this file as a pickle."
)
@click.option("--render", is_flag=True, help="Print the maze at each step.")
@click.option("--save-info", is_flag=True, help="Also save each step's info dict in --out.")
@click.option(
    "--track-progress", is_flag=True, help="Count the finished episodes in a file beside --out."
)
@click.option("--use-shelve", is_flag=True, help="Has no effect. Old scripts may pass it.")
@click.option("--local-mode", is_flag=True, help="Has no effect. Old scripts may pass it.")
def evaluate(checkpoint: Path | None, use_shelve: bool, local_mode: bool, **flags: Any) -> None:
    """Evaluate a checkpoint on unseen mazes.

    The policy plays until --steps or --episodes is reached. It takes its most likely action,
    unless it was trained to play at a temperature.
    CHECKPOINT is a training run's folder, one checkpoint in it, or a checkpoint that plain RLlib
    saved. RLlib's own checkpoints run code when they are opened, so use only those that you trust.

    \b
    Example:
      rllib evaluate runs/mine --env gridnav/Hard-v0 --episodes 100
    """
    if checkpoint is None:
        raise click.UsageError("name a CHECKPOINT; `gridnav train ppo` makes one")
    for flag, given in (("--use-shelve", use_shelve), ("--local-mode", local_mode)):
        if given:
            click.echo(f"Notice: {flag} is accepted, and does nothing.", err=True)
    with gridnav.exit_on_error():
        from gridnav_baselines.checkpoint_evaluation import roll_out

        roll_out(checkpoint, **flags)
