"""The options of `inspect:` that are not a strategy's. This module doesn't import Inspect."""

from typing import Any, Self

from pydantic import Field, JsonValue, field_validator, model_validator

import gridnav
from llm_adapter.backends.service_options import DECODING, ServiceOptions

BATCH_SHARE = 0.5  # of the list price, at each of these providers
_WITH_BATCHES = ("openai", "anthropic", "google")
_WITHOUT_SEED = ("anthropic", "bedrock")  # Inspect warns of the options that other providers lack
_MOST_IN_A_BATCH = 1024
# Each of these would change what the model is asked, which reply is played, or what is paid.
_SET_BY_GRIDNAV = {
    *("system_message", "num_choices", "cache", "batch", "fail_on_refusal", "extra_headers"),
    *("max_retries", "timeout", "attempt_timeout", "max_connections", "adaptive_connections"),
}


class InspectOptions(ServiceOptions):
    """`generate_config` has more fields of Inspect's GenerateConfig, and `model_args` its `-M`."""

    generate_config: dict[str, JsonValue] = Field(default_factory=dict)
    model_args: dict[str, JsonValue] = Field(default_factory=dict)
    batch: bool = False

    @field_validator("generate_config")
    @classmethod
    def _check_fields(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in sorted(fields.keys() & DECODING):
            raise ValueError(f"give {name} as an option of its own, as in {name}={fields[name]}")
        for name in sorted(fields.keys() & _SET_BY_GRIDNAV):
            raise ValueError(f"{name} is set by the adapter, and can't be replaced")
        return fields

    @model_validator(mode="after")
    def _check_batch(self) -> Self:
        for name in ("timeout", "max_wait"):
            if self.batch and name in self.model_fields_set:
                raise ValueError(f"a batch takes up to a day, so batch=true takes no {name}")
        return self

    def check_provider(self, model: str) -> None:
        """Raise if Inspect would drop an option in silence."""
        provider, _, name = model.partition("/")
        if not (provider and name):
            raise gridnav.GridnavError(
                f"inspect: give PROVIDER/MODEL, as in inspect:anthropic/MODEL, not {model!r:.80}"
            )
        if self.seed is not None and provider in _WITHOUT_SEED:
            raise gridnav.GridnavError(f"inspect: {provider}'s API takes no seed; leave it out")
        if self.batch and provider not in _WITH_BATCHES:
            raise gridnav.GridnavError(f"inspect: batch=true is for {', '.join(_WITH_BATCHES)}")

    def lanes(self) -> int:
        """How many episodes are played at once. A batch holds one request of each."""
        is_given = "concurrency" in self.model_fields_set
        return _MOST_IN_A_BATCH if self.batch and not is_given else self.concurrency

    def described(self) -> dict[str, Any]:
        """What a run stores of these options, beside the server's address."""
        others = self.model_dump(
            include={"system_role", "model_args", "batch"}, exclude_defaults=True
        )
        return {"decoding": self.decoding() | self.generate_config} | {
            key: value for key, value in others.items() if value != {}
        }
