"""GRPO on rollouts of the model's own, with rewards from the environment."""

import warnings
from pathlib import Path
from typing import Any

import datasets
import torch
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

import gridnav
from llm_adapter.finetune.config import TuningConfig
from llm_adapter.finetune.likelihood import Call, likelihoods
from llm_adapter.finetune.rollouts import Episodes, Turns
from llm_adapter.finetune.trainable_model import TrainableModel
from llm_adapter.finetune.trl_setup import Overrides, arguments


class _Trainer(Overrides, GRPOTrainer):
    """TRL takes a rollout for one sequence, but with a window of history an episode is several.

    So TRL gets a rollout's number as its prompt, and all its replies as the completion. Nothing
    but the model's own tokens can then carry loss, and each is scored after its real prompt.
    """

    def __init__(self, trainee: TrainableModel, problems: Episodes | Turns, settings: Any) -> None:
        self._trainee, self._problems = trainee, problems
        self._calls: list[list[Call]] = []
        numbers = [str(number) for number in range(len(problems))]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are using 'rollout_func'")
            super().__init__(
                trainee.model,
                reward_funcs=env,
                args=settings,
                train_dataset=datasets.Dataset.from_dict({"prompt": numbers}),
                processing_class=trainee.tokenizer,
                rollout_func=lambda prompts, _: self._roll_out(prompts),
            )

    def _roll_out(self, prompts: list[str]) -> dict[str, Any]:
        settings: Any = self.args
        with self._trainee.playing(
            temperature=settings.temperature,
            top_p=settings.top_p,
            seed=settings.seed << 32 | self.state.global_step,
            batch_size=len(prompts),
        ) as backend:
            rollouts = self._problems.play(backend, list(map(int, prompts)), self.state.global_step)
        self._calls = [
            [self._trainee.call(request, reply) for request, reply in one.calls if reply.token_ids]
            for one in rollouts
        ]
        if not all(self._calls):
            raise gridnav.GridnavError("the first prompt is too long for the model's context")
        return {
            "prompt_ids": [[number] for number in range(len(rollouts))],
            "completion_ids": [[t for call in calls for t in call.reply] for calls in self._calls],
            "logprobs": None,
            "reward": [one.reward for one in rollouts],
        }

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor, None]:
        rollouts = [self._calls[number] for number in input_ids[:, 0].tolist()]
        found = likelihoods(model, [call for calls in rollouts for call in calls], self.temperature)
        lengths = torch.tensor([sum(len(call.reply) for call in calls) for calls in rollouts])
        own = (torch.arange(input_ids.shape[1] - 1) < lengths[:, None]).to(input_ids.device)
        log_probs, entropies = (
            torch.zeros_like(own, dtype=torch.float32).masked_scatter(own, torch.cat(parts))
            for parts in zip(*found, strict=True)
        )
        return log_probs, entropies, None


def env(reward: list[float], **_: Any) -> list[float | None]:
    """The rollouts' rewards, which TRL logs under this function's name."""
    return list(reward)


def _most_tokens(config: TuningConfig, trainee: TrainableModel) -> int:
    """The most tokens that the model may write in one rollout, whose replies TRL takes for one."""
    options = trainee.options
    with trainee.playing() as backend:
        reply: int = backend.model.longest_reply
    if config.method != "grpo":
        return reply
    turns = config.env.get("max_turns") or max(
        one.max_turns for one in config.training_task().mazes
    )
    return reply * int(options.max_calls or turns * (1 + (options.strategy == "react2")))


def grpo_trainer(config: TuningConfig, trainee: TrainableModel, out: Path) -> Any:
    """TRL's trainer, on whole episodes or on single turns."""
    settings = arguments(GRPOConfig, config, trainee, out)
    if settings.loss_type == "dr_grpo":  # the only use that TRL makes of the limit here
        settings.max_completion_length = _most_tokens(config, trainee)
    if settings.temperature <= 0 or not 0 < settings.top_p <= 1:
        raise gridnav.GridnavError("trl: GRPO samples, so temperature is above 0, and top_p 0 to 1")
    problems = (Episodes if config.method == "grpo" else Turns)(config, trainee.options)
    if len(problems) < (needed := settings.generation_batch_size // settings.num_generations):
        raise gridnav.GridnavError(
            f"a step takes {needed} problems, and there are {len(problems)}; raise data.episodes"
        )
    return _Trainer(trainee, problems, settings)
