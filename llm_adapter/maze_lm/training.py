"""Training maze-lm, from top to bottom: from scratch on demonstrations, or onward with RL."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import gridnav
from llm_adapter.agents import LocalAgentOptions
from llm_adapter.backends.local import LocalBackend
from llm_adapter.backends.weights import Weights, without_progress_bars
from llm_adapter.checkpoints import Description, as_os_error, training_run
from llm_adapter.maze_lm import batches
from llm_adapter.maze_lm.config import AGENT_OPTIONS, RlConfig, ScratchConfig
from llm_adapter.maze_lm.habits import habits
from llm_adapter.maze_lm.model import Model
from llm_adapter.maze_lm.optimiser import Optimiser
from llm_adapter.maze_lm.reinforcement import reinforce
from llm_adapter.policy import LanguagePolicy
from llm_adapter.strategies import STRATEGIES

_LIBRARIES = ("gridnav", "transformers", "torch")
_STATE = "trainer.pt"  # what only a resumed run needs


def train(
    config: ScratchConfig | RlConfig, out: Path, *, resume: bool = False, command: str = ""
) -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    run, tasks = training_run(out), config.validation_tasks()
    run.check(config, resume=resume)
    if config.threads:
        torch.set_num_threads(config.threads)
    torch.manual_seed(config.seed)
    learn: Callable[[int, float], dict[str, float]]  # leaves a step's gradient in the model
    if config.method == "rl":
        start = config.start()
        model, earlier = Model.load(start), Description.read(start)
        max_tokens = earlier.agent["max_tokens"]
        learn = functools.partial(reinforce, config, model, Model.load(start), max_tokens)
        began_as = [hashlib.sha256((start / "model.safetensors").read_bytes()).hexdigest()]
    else:
        model, earlier = Model.new(config.network, with_walks=config.with_walks), None
        max_tokens, began_as = config.max_tokens, []
        learn = functools.partial(_imitate, config, model)
    if not resume:  # a fault in the user's own functions then leaves no run behind
        learn(1, 1)
        model.zero_grad()
    optimiser = Optimiser(model, config.learning_rate, config.adamw_factor, config.decay)
    stateful: list[Any] = [model, *optimiser.parts]
    given = AGENT_OPTIONS | {"max_tokens": max_tokens}
    options: Any = STRATEGIES["plan"].settle(LocalAgentOptions.parse(given))

    def validate(steps: int) -> None:
        weights = Weights(model.standalone(), model.tokenizer, {})
        backend = LocalBackend("maze-lm", options, name="in training", weights=weights)
        policy = LanguagePolicy(backend, options)
        run.validate(policy, tasks, steps, measure=_habits if model.with_walks else None)

    def checkpoint() -> None:
        with as_os_error(), without_progress_bars():
            model.standalone().save_pretrained(run.scratch)
            model.tokenizer.save_pretrained(run.scratch)
            torch.save([part.state_dict() for part in stateful] + began_as, run.scratch / _STATE)
        run.keep(run.scratch, Description.of(run, config, options, earlier=earlier))

    with run.open(config, resume=resume, command=command, libraries=_LIBRARIES) as done:
        if done:
            states = torch.load(run.checkpoints()[-1] / _STATE, weights_only=True)
            if states[len(stateful) :] != began_as:
                raise gridnav.GridnavError(
                    f"the model that {out} began from has changed since; put it back, or begin a "
                    f"new run with --model {out}"
                )
            for part, state in zip(stateful, states, strict=False):
                part.load_state_dict(state)
        elif earlier:
            validate(0)
        step, left = done, _left(config, done, run.cpu_seconds())
        while left > 0:
            step += 1
            figures = learn(step, left)
            optimiser.step(step, left)
            run.trained(step, {f"train/{name}": value for name, value in figures.items()})
            left = _left(config, step, run.cpu_seconds())
            if step % config.validation.every == 0 or left <= 0:
                validate(step)
                checkpoint()
    return run.best()


def _left(config: ScratchConfig | RlConfig, steps: int, cpu_seconds: float) -> float:
    """The share of the run that is still to come. Every run makes a first step."""
    timed = cpu_seconds / 60 / config.cpu_minutes if config.cpu_minutes and steps else 0
    return 1 - max(steps / config.steps, timed)


def _imitate(config: ScratchConfig, model: Model, step: int, left: float) -> dict[str, float]:
    """The loss is the mean cross-entropy of the tokens of one step's replies."""
    prompts, replies = zip(*batches.chats(config, step), strict=True)
    chats = list(zip(model.tokenised(prompts), model.tokenised(replies), strict=True))
    expected = model.log_probabilities(model.forward_pass(), chats)
    loss: Any = torch.nn.functional.nll_loss(expected, model.columns(chats))
    loss.backward()
    return {"loss": loss.item()}


def _habits(episode: Any) -> dict[str, float]:
    found = habits(episode.maze, episode.transcript[-1]["content"])
    return found | {name: episode.metrics[name] for name in ("optimal", "output_tokens")}
