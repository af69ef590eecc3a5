"""Training maze-lm from scratch, from top to bottom."""

from pathlib import Path
from typing import Any

import torch

from llm_adapter.agents import LocalAgentOptions
from llm_adapter.backends.local import LocalBackend
from llm_adapter.backends.weights import Weights, without_progress_bars
from llm_adapter.checkpoints import Description, as_os_error, training_run
from llm_adapter.maze_lm import batches, vocabulary
from llm_adapter.maze_lm.config import AGENT_OPTIONS, ScratchConfig
from llm_adapter.maze_lm.model import Chat, Model
from llm_adapter.policy import LanguagePolicy
from llm_adapter.strategies import STRATEGIES

_LIBRARIES = ("gridnav", "transformers", "torch")
_STATE = "trainer.pt"  # what only a resumed run needs
_WARM_UP = 20  # steps
_DECAY = 0.4  # the last share of the steps, in which the learning rate falls to 0
_MOMENTUM = 0.9
_ADAMW_FACTOR = 2  # its learning rate, as a multiple of Muon's


def train(config: ScratchConfig, out: Path, *, resume: bool = False, command: str = "") -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    run, tasks = training_run(out), config.validation_tasks()
    if config.threads:
        torch.set_num_threads(config.threads)
    torch.manual_seed(config.seed)
    model, tokenizer = Model(config.network), vocabulary.make_tokenizer()
    optimisers = _optimisers(model)
    stateful: list[Any] = [model, *optimisers]
    options: Any = STRATEGIES["plan"].settle(LocalAgentOptions.parse(AGENT_OPTIONS))

    def checkpoint(steps: int) -> None:
        weights = Weights(model.standalone(), tokenizer, {})
        backend = LocalBackend("maze-lm", options, name="in training", weights=weights)
        run.validate(LanguagePolicy(backend, options), tasks, steps)
        with as_os_error(), without_progress_bars():
            weights.model.save_pretrained(run.scratch)
            tokenizer.save_pretrained(run.scratch)
            torch.save([part.state_dict() for part in stateful], run.scratch / _STATE)
        run.keep(run.scratch, Description.of(run, config, options))

    with run.open(config, resume=resume, command=command, libraries=_LIBRARIES) as done:
        if done:
            states = torch.load(run.checkpoints()[-1] / _STATE, weights_only=True)
            for part, state in zip(stateful, states, strict=True):
                part.load_state_dict(state)
        for step in range(done + 1, config.steps + 1):
            loss = model.loss(_tokenised(batches.chats(config, step), tokenizer))
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            share = min(1, step / _WARM_UP, (config.steps - step + 1) / (_DECAY * config.steps))
            for optimiser, factor in zip(optimisers, (1, _ADAMW_FACTOR), strict=True):
                optimiser.param_groups[0]["lr"] = factor * share * config.learning_rate
                optimiser.step()
                optimiser.zero_grad()
            run.trained(step, {"train/loss": loss.item()})
            if step % config.validation.every == 0 or step == config.steps:
                checkpoint(step)
    return run.best()


def _optimisers(model: Model) -> list[torch.optim.Optimizer]:
    """Muon for the layers' matrices, and AdamW for the rest."""
    matrices = [one for one in model.llama.model.layers.parameters() if one.ndim == 2]
    taken = set(map(id, matrices))
    rest = [one for one in model.parameters() if one.requires_grad and id(one) not in taken]
    return [
        torch.optim.Muon(
            matrices, weight_decay=0, momentum=_MOMENTUM, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(rest, weight_decay=0, betas=(0.9, 0.95)),
    ]


def _tokenised(chats: list[tuple[str, str]], tokenizer: Any) -> list[Chat]:
    prompts, replies = (
        tokenizer(list(texts), add_special_tokens=False).input_ids
        for texts in zip(*chats, strict=True)
    )
    return list(zip(prompts, replies, strict=True))
