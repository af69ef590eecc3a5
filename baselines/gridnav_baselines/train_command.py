"""`gridnav train ppo|dqn`, which `baselines/train_ppo.py` and `train_dqn.py` also run."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

import gridnav


def _command(algorithm: str) -> click.Command:
    @click.command(
        algorithm, help=f"Train {algorithm.upper()} in RLlib, and keep what is best on val."
    )
    @click.option("--config", metavar="FILE", help=f"TOML file or preset.  [default: {algorithm}]")
    @click.option("--out", type=Path, metavar="DIR", help="The run's folder.  [default: in runs/]")
    @click.option("--seed", type=int, help="Replaces the config's seed.")
    @click.option("--steps", type=int, help="Replaces the config's number of env steps.")
    @click.option("--env-runners", type=int, help="Ray workers that sample.  [default: none]")
    @click.option("--ray-address", envvar="RAY_ADDRESS", help="Sample on this Ray cluster.")
    @click.option("--resume", is_flag=True, help="Go on from the last checkpoint.")
    @click.option(
        "--allow-test-split", is_flag=True, help="Train on test mazes, and mark the weights so."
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
    if str(parsed.env.get("split")).lower() == "val":
        click.echo("Warning: this trains on the val split, which validation plays.", err=True)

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
    click.echo(f"Best checkpoint on val: {best}\nEvaluate it on test with:")
    click.echo(f"  rllib evaluate {_quote(out)}")


def _quote(path: Path) -> str:
    return shlex.quote(str(path))


ppo, dqn = _command("ppo"), _command("dqn")
