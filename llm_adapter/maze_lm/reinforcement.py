"""One step of RL: sample replies, reward their outcomes, and follow the policy gradient."""

import random
from typing import Any

import numpy as np
import torch

from llm_adapter.finetune.rewards import advantage_function, reward_function
from llm_adapter.maze_lm import batches
from llm_adapter.maze_lm.config import RlConfig
from llm_adapter.maze_lm.model import Chat, Model
from llm_adapter.maze_lm.outcomes import outcome
from llm_adapter.maze_lm.sampler import sample

_CHUNK = 24  # replies in one backward pass, whose tensors then fit in the processor's cache


def reinforce(
    config: RlConfig, model: Model, base: Model, max_tokens: int, step: int, left: float
) -> dict[str, float]:
    """Leave one step's gradient in the model, with the share `left` of the run to go.

    `base` is the model as it was before RL.
    """
    reward, advantage = reward_function(config.reward), advantage_function(config.advantage)
    price = config.token_price + config.early_token_price * left
    draws = random.Random(f"rl {config.seed} {step}")
    kinds = config.mazes_at(step)
    mazes = [maze for kind in kinds for maze in kind.draw(seed=draws.getrandbits(62))]
    prompts = model.tokenised(list(map(batches.prompt, mazes)))
    replies = sample(
        model, prompts, samples=config.samples, max_tokens=max_tokens, seed=draws.getrandbits(62)
    )

    chats, outcomes, rewards = [], [], []
    for number, reply in enumerate(replies):
        maze, finished = mazes[number // config.samples], reply[-1] == model.end
        text = model.tokenizer.decode(reply[:-1] if finished else reply)
        chats.append((prompts[number // config.samples], reply))
        outcomes.append(outcome(maze, text, finished=finished) | {"output_tokens": len(reply)})
        rewards.append(reward(maze, text, outcomes[-1], price))
    groups = np.reshape(rewards, (-1, config.samples)).tolist()
    chosen = _thinned(np.concatenate(list(map(advantage, groups))), config.trained_samples, draws)

    for first in range(0, len(chosen), _CHUNK):
        numbers, weights = zip(*chosen[first : first + _CHUNK], strict=True)
        chunk = [chats[number] for number in numbers]
        loss = _loss(model, base, chunk, torch.tensor(weights), config.kl * left)
        (loss / len(chats)).backward()
    means = {name: float(np.mean([one[name] for one in outcomes])) for name in outcomes[0]}
    return means | {"reward": float(np.mean(rewards)), "trained_samples": len(chosen)}


def _loss(model: Model, base: Model, chats: list[Chat], advantages: torch.Tensor, kl: float) -> Any:
    """Every token of a reply has the reply's advantage, so no single step gets credit."""
    weights = advantages.repeat_interleave(torch.tensor([len(reply) for _, reply in chats]))
    expected = model.log_probabilities(model.forward_pass(), chats)
    loss = torch.nn.functional.nll_loss(expected, model.columns(chats), reduction="none") @ weights
    if not kl:
        return loss
    with torch.no_grad():
        before = base.log_probabilities(base.forward_pass(), chats).exp()
    # KL(base, model) but for a constant. Unlike KL(model, base), it brings back a token that the
    # model has all but given up, such as a cell where it never begins.
    return loss - kl * (before * expected).sum(1) @ weights.abs()


def _thinned(advantages: Any, most: int, draws: random.Random) -> list[tuple[int, float]]:
    """At most `most` episodes on average, by number, with weights that keep the gradient unbiased.

    A backward pass costs more than a sample, and most advantages are close to 0.
    """
    least = np.abs(advantages).sum() / most if np.count_nonzero(advantages) > most else 0
    return [
        (number, float(np.sign(advantage) * max(abs(advantage), least)))
        for number, advantage in enumerate(advantages)
        if abs(advantage) > draws.random() * least
    ]
