"""`gridnav train ppo|dqn`, which `baselines/train_ppo.py` and `train_dqn.py` also run."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

import gridnav

_HELP = """Train a {name} agent with RLlib.

The agent is evaluated on validation mazes as it trains. The run's folder keeps the best and the
latest checkpoint, a learning curve and TensorBoard logs.

\b
Examples:
  gridnav train {algorithm} --out runs/mine
  gridnav compare --agent rllib:runs/mine --agent astar
"""
_ADVICE = """You can try:
  - another --seed, and report this one as a failure;
  - more --steps. If lr under [rllib] is a schedule, lengthen that too;
  - an easier start under [env]: smaller maze_sizes, a goal_distance, or reward = "shaped"."""


def _command(algorithm: str) -> click.Command:
    @click.command(algorithm, help=_HELP.format(name=algorithm.upper(), algorithm=algorithm))
    @click.option(
        "--config",
        metavar="FILE",
        help=f"A TOML file, or the name of a preset.  [default: {algorithm}]",
    )
    @click.option(
        "--out",
        type=Path,
        metavar="DIR",
        help="The run's folder.  [default: a new folder in runs/]",
    )
    @click.option("--seed", type=int, help="The random seed.  [default: the config's]")
    @click.option(
        "--steps",
        type=int,
        help="How many environment steps to train for.  [default: the config's]",
    )
    @click.option(
        "--env-runners",
        type=int,
        help="How many Ray workers collect episodes. With 0, this process does.  "
        "[default: the config's]",
    )
    @click.option(
        "--ray-address",
        envvar="RAY_ADDRESS",
        help="Collect episodes on the Ray cluster at this address.",
    )
    @click.option(
        "--resume",
        is_flag=True,
        help="Resume from the latest checkpoint, with the config stored in the run.",
    )
    @click.option(
        "--allow-test-split",
        is_flag=True,
        help="Allow training on test mazes. Every table then marks the agent as trained on test.",
    )
    def command(**flags: Any) -> None:
        with gridnav.exit_on_error():
            _train(algorithm, **flags)

    return command


def _train(
    algorithm: str,
    *,
    config: str | None,
    out: Path | None,
    ray_address: str | None,
    resume: bool,
    allow_test_split: bool,
    **overrides: int | None,
) -> None:
    from gridnav_baselines.config import TrainingConfig
    from gridnav_baselines.weights_format import DESCRIPTION

    given = {name: value for name, value in overrides.items() if value is not None}
    name, seed = Path(config or algorithm).stem, given.get("seed")
    run = gridnav.TrainingRun.choose(out, DESCRIPTION, name=name, seed=seed, resume=resume)
    out = run.folder
    if resume and not config:
        values = run.config()
    else:
        values = {"algorithm": algorithm} | gridnav.read_config(config or algorithm)
    if ray_address and not values.get("env_runners"):
        values["env_runners"] = 2
    parsed = TrainingConfig.parse(values | given, source=config or "")
    if parsed.algorithm != algorithm:
        raise gridnav.GridnavError(
            f"{config or out} is for {parsed.algorithm}; use gridnav train {parsed.algorithm}"
        )

    from gridnav_baselines.training import train

    script = sys.argv[0].endswith(".py")
    typed = shlex.join(["python", *sys.argv] if script else ["gridnav", *sys.argv[1:]])
    click.echo(f"Training in {out}", err=True)
    try:
        best = train(
            parsed,
            out,
            resume=resume,
            allow_test_split=allow_test_split,
            ray_address=ray_address,
            command=typed,
        )
    except KeyboardInterrupt:
        click.echo(
            f"\nGo on with: gridnav train {algorithm} --resume --out {_quote(out)}", err=True
        )
        raise
    click.echo(f"Best checkpoint on val: {best}")
    if failure := run.failure():
        click.echo(f"Warning: {failure}. See {out / 'curve.png'}.\n{_ADVICE}", err=True)
    else:
        click.echo(f"Evaluate it on test with:\n  rllib evaluate {_quote(out)}")


def _quote(path: Path) -> str:
    return shlex.quote(str(path))


ppo, dqn = _command("ppo"), _command("dqn")
