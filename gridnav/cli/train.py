"""`gridnav train`, whose subcommands come from the packages that do the training."""

import click

from gridnav.plugins import load_plugin, plugin_names


class _Trainers(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return plugin_names("trainers")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = cmd_name in plugin_names("trainers")
        return load_plugin("trainers", cmd_name) if known else None


@click.group(cls=_Trainers)
def train() -> None:
    """Train an RL agent, or fine-tune a language model.

    \b
    Example:
      gridnav train ppo --out runs/mine
    """
