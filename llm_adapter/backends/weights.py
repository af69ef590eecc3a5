"""Loading a model, its tokenizer and its adapter, from the Hub or from folders."""

import contextlib
import hashlib
import json
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import errors as hub_errors
from transformers.utils import logging as transformers_logging
from transformers.utils.hub import cached_file

import gridnav
from llm_adapter.backends.local_options import LocalOptions, require_peft

_MODEL_FILES = ("*.safetensors", "*model*.bin", "*config.json", "tokenizer*", "*.jinja")
_NOT_THERE = (hub_errors.RepositoryNotFoundError, hub_errors.RevisionNotFoundError)
_OUT_OF_REACH = (hub_errors.LocalEntryNotFoundError, hub_errors.HfHubHTTPError)


@dataclass(frozen=True)
class Weights:
    """A loaded model. `digests` names the commit, or the contents, of each of its sources.

    Only a model that was loaded for images has a `processor`.
    """

    model: Any
    tokenizer: Any
    digests: dict[str, str]
    processor: Any = None


def load_weights(
    target: str, options: LocalOptions, *, trainable: bool = False, images: bool = False
) -> Weights:
    """Load a model or an adapter strictly: no weight is ever left at a random value.

    An adapter has the model's own type, or `float32` if it is to be `trainable`.
    """
    device = _device(options.device)
    with _explained(target), without_progress_bars():
        base, revision = _source(target), options.revision
        adapter: tuple[str, str | None] | None = None
        if options.adapter:
            adapter = _source(options.adapter), None
        elif _file(base, "adapter_config.json", revision):
            adapter = base, revision
        digests = {}
        if adapter:
            config = _file(adapter[0], "adapter_config.json", adapter[1])
            if config is None:
                raise gridnav.GridnavError(f"{adapter[0]} has no adapter_config.json")
            digests["adapter"] = _digest(adapter[0], config.parent)
            if not options.adapter:
                about = json.loads(config.read_bytes())
                base, revision = about["base_model_name_or_path"], about.get("revision")
        model_class = _model_class(base, revision, images)
        processor = _processor(base, revision) if images else None
        loaded: Any = model_class.from_pretrained(
            base,
            revision=revision,
            dtype=options.dtype or _dtype(device),
            output_loading_info=True,
            trust_remote_code=False,
        )
        model, found = loaded
        if missing := sorted(found["missing_keys"]):
            raise gridnav.GridnavError(f"{base} lacks some weights, such as {missing[0]}")
        digests["model"] = _digest(base, (_file(base, "config.json", revision) or Path()).parent)
        if adapter:
            model = _adapt(model, *adapter, trainable)
            if _file(adapter[0], "tokenizer_config.json", adapter[1]):
                base, revision = adapter
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            base, revision=revision, trust_remote_code=False
        )
        # A multimodal checkpoint may keep its template with its processor.
        if not tokenizer.chat_template and (path := _file(base, "chat_template.json", revision)):
            tokenizer.chat_template = json.loads(path.read_bytes())["chat_template"]
            digests["chat_template"] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        if not tokenizer.chat_template:
            raise gridnav.GridnavError(f"{target} has no chat template; choose an instruct model")
        return Weights(model.to(device).eval(), tokenizer, digests, processor)


def _model_class(source: str, revision: str | None, images: bool) -> Any:
    """A multimodal model is loaded whole for images, or if it has no class for text alone."""
    config = transformers.AutoConfig.from_pretrained(
        source, revision=revision, trust_remote_code=False
    )
    sees = (
        type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        and not config.is_encoder_decoder
    )
    if images and not sees:
        raise gridnav.GridnavError(
            f"{source} reads only text. Leave out image=true, or choose a vision model, such as "
            "HuggingFaceTB/SmolVLM-256M-Instruct"
        )
    if sees and (images or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING):
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def _processor(source: str, revision: str | None) -> Any:
    processor = transformers.AutoProcessor.from_pretrained(
        source, revision=revision, trust_remote_code=False
    )
    if not hasattr(processor, "image_processor"):
        raise gridnav.GridnavError(f"{source} has no image processor, which image=true needs")
    processor.chat_template = processor.chat_template or processor.tokenizer.chat_template
    return processor


def _adapt(model: Any, adapter: str, revision: str | None, trainable: bool) -> Any:
    require_peft()
    import peft

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")
        return peft.PeftModel.from_pretrained(
            model,
            adapter,
            revision=revision,
            is_trainable=trainable,
            autocast_adapter_dtype=trainable,
        )


def _source(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder) if folder.is_dir() else name


def _file(source: str, name: str, revision: str | None) -> Path | None:
    found = cached_file(
        source, name, revision=revision, _raise_exceptions_for_missing_entries=False
    )
    return Path(found) if found else None


def _digest(source: str, folder: Path) -> str:
    if not Path(source).is_dir():
        return folder.name  # the Hub's cache names a snapshot after its commit
    digest = hashlib.sha256()
    for path in sorted({path for pattern in _MODEL_FILES for path in folder.glob(pattern)}):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise gridnav.GridnavError(f"torch has no device {name} here; try device=cpu") from None


def _dtype(device: torch.device) -> str:
    """The checkpoint's own type, but float32 on a CPU that would have to emulate bfloat16."""
    return "auto" if device.type != "cpu" or has_native_bfloat16() else "float32"


def has_native_bfloat16() -> bool:
    """Whether the CPU multiplies in bfloat16 itself, which is then faster than float32."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextlib.contextmanager
def without_progress_bars() -> Iterator[None]:
    """Hide transformers' progress bars, unless they go to a terminal."""
    silence = transformers_logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if silence:
        transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if silence:
            transformers_logging.enable_progress_bar()


@contextlib.contextmanager
def _explained(target: str) -> Iterator[None]:
    """Tell a model that is out of reach, which is an outage, from one that is wrong."""
    try:
        yield
    except gridnav.GridnavError:
        raise
    except Exception as error:
        causes: list[BaseException] = [error]
        while cause := causes[-1].__cause__ or causes[-1].__context__:
            causes.append(cause)
        said = str(error).strip().partition("\n")[0][:300]
        if any(isinstance(cause, _NOT_THERE) for cause in causes):
            raise gridnav.GridnavError(
                f"{target} is no folder here, and the Hub has no such model open to you: {said}"
            ) from None
        if any(isinstance(cause, _OUT_OF_REACH) or _is_network(cause) for cause in causes):
            raise gridnav.ServiceError(f"{target} can't be downloaded: {said}") from None
        raise gridnav.GridnavError(f"{target} can't be loaded: {said}") from error


def _is_network(error: BaseException) -> bool:
    return isinstance(error, ConnectionError | TimeoutError) or any(
        kind.__name__ == "TransportError"  # of whichever HTTP library the Hub's client uses
        for kind in type(error).__mro__
    )
