"""llama.cpp's `llama-server` on loopback, serving SmolLM2-135M-Instruct.

To start one by hand, with any further flags for the server: python tests/llama_server.py -c 8192
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gridnav-tests"


def program():
    """The path of `llama-server`, or None."""
    return shutil.which("llama-server")


def gguf_file(model=MODEL):
    """A SmolLM2 model from the Hub as a GGUF file, which is written once for each commit."""
    from huggingface_hub import hf_hub_download

    names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    *settings, weights = (Path(hf_hub_download(model, name)) for name in names)
    path = CACHE / f"{model.rpartition('/')[2]}-{weights.parent.name[:12]}.gguf"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        _write_gguf(partial, weights, *(json.loads(one.read_bytes()) for one in settings))
        partial.replace(path)
    return path


def _write_gguf(path, weights, config, tokenizer, chat):
    import gguf
    from safetensors.torch import load_file

    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    width = config["hidden_size"] // heads
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(width)

    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(ids, key=ids.get)
    special = {one["content"] for one in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if one in special else kinds.NORMAL for one in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(weights).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # RoPE turns neighbouring rows in llama.cpp, and rows half a head apart in transformers.
            tensor = tensor.unflatten(0, (-1, 2, width // 2)).transpose(1, 2).flatten(0, 2)
        values = tensor.half() if tensor.ndim > 1 else tensor.float()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextlib.contextmanager
def llama_server(*flags, model=MODEL):
    """Run the server with these further flags, and give the spec of an agent that talks to it."""
    path = gguf_file(model)
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [program(), "-m", path, "--host", "127.0.0.1", "--port", port, "--jinja", "--offline"]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(list(map(str, [*command, *flags])), stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 240
            while not _is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"llama-server did not start:\n{log.read()}")
                time.sleep(0.1)
            yield f"openai:{model},base_url=http://127.0.0.1:{port}/v1,api_key_env=none"
        finally:
            server.kill()
            server.wait()


def _is_ready(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=10):
            return True
    except OSError:
        return False


if __name__ == "__main__":
    if not program():
        sys.exit("llama-server is not on PATH; install conda-forge's llama.cpp")
    with llama_server(*sys.argv[1:]) as spec, contextlib.suppress(KeyboardInterrupt):
        print(spec, flush=True)
        while True:
            time.sleep(60)
