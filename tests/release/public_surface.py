"""Prints all that is public. After adding to that, save the output as public.txt beside this."""

import dataclasses
import enum
import inspect
from importlib.metadata import distribution

import click
import gymnasium
import pydantic

import gridnav
import gridnav_baselines
import llm_adapter
from gridnav.cli import main
from gridnav.envs.options import EnvOptions
from gridnav.experiments.options import Config
from gridnav.storage.plans import Plan
from gridnav.storage.records import Header, Record
from gridnav_baselines.rllib_command import main as rllib
from gridnav_baselines.weights_format import Description
from llm_adapter import agents, checkpoints, twc
from llm_adapter.finetune import config
from llm_adapter.maze_lm.config import RlConfig, ScratchConfig


def signature(function):
    """Names, kinds and defaults. Annotations are left out, since no program depends on them."""
    found = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def names(package):
    for name in package.__all__:
        thing, path = getattr(package, name), f"{package.__name__}.{name}"
        if isinstance(thing, enum.EnumType):
            yield from (f"{path}.{member.name} = {member.value}" for member in thing)
        elif not callable(thing):
            yield path
        elif not inspect.isclass(thing):
            yield path + signature(thing)
        else:
            built = "__init__" in vars(thing) or hasattr(thing, "_fields")
            yield path + (signature(thing) if built else "")
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            skipped = {"model_config", *getattr(thing, "_fields", ()), *(f.name for f in fields)}
            for member in vars(thing):
                if not member.startswith("_") and member not in skipped:
                    value = getattr(thing, member)
                    yield f"{path}.{member}" + (signature(value) if callable(value) else "")


def flags(command, path):
    for one in command.params:
        yield f"{path} {' '.join(one.opts + one.secondary_opts)}"
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(command.get_command(context, name), f"{path} {name}")


def keys(model, path):
    for name, field in model.model_fields.items():
        yield f"{path}: {name}"
        for inner in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if inspect.isclass(inner) and issubclass(inner, pydantic.BaseModel):
                yield from (line.replace(": ", f": {name}.", 1) for line in keys(inner, path))


def surface():
    lines = [
        line for package in (gridnav, gridnav_baselines, llm_adapter) for line in names(package)
    ]
    lines += [*flags(main, "gridnav"), *flags(rllib, "rllib")]
    lines += [f"env id: {name}" for name in gymnasium.registry if name.startswith("gridnav/")]
    lines += [f"{one.group}: {one.name}" for one in distribution("gridnav").entry_points]
    models = {"env": EnvOptions, "compare config": Config, "run.json": Header}
    models |= {"episodes.jsonl": Record, "weights.json": Description, "plan.json": Plan}
    models |= {
        "hf": agents._Local,
        "openai": agents._Server,
        "inspect": agents._Inspect,
        "from_function": agents._Function,
    }
    models |= {
        "twc": twc._Options,
        "tuning config": config.TuningConfig,
        "scratch config": ScratchConfig,
        "rl config": RlConfig,
        "tuning.json": checkpoints.Description,
    }
    lines += [line for path, model in models.items() for line in keys(model, path)]
    return sorted(set(lines))


if __name__ == "__main__":
    print("\n".join(surface()))
