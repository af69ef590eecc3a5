"""Peak memory and the transcript's size for one long episode with history=all.

`openai:` plays a 32x32 maze against a scripted server. `hf:` is a tiny random Mistral with a
sliding window, which reads four conversations of about 230 tokens a turn, all at once. So its
memory is that of the attention masks, and not of the weights. Each figure has its own process.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.scripted_server import ScriptedServer


def play_on_a_server(spec, turns, folder):
    import gridnav

    task = gridnav.MazeTask(32, episodes=1, max_turns=turns, split="val")
    run = gridnav.evaluate(spec, task, out=folder)
    assert run.summary()["calls"] == turns
    (transcript,) = (folder / "transcripts").iterdir()
    return f", transcript {transcript.stat().st_size / 1e6:.1f} MB"


def read_in_this_process(turns, folder):
    import transformers

    import gridnav
    from llm_adapter.backends.backend import Request

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 1, "num_key_value_heads": 1, "vocab_size": len(tokenizer)}
    config = transformers.MistralConfig(**sizes, sliding_window=4096)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    question = {"role": "user", "content": "wall floor " * 110}
    history = [question, {"role": "assistant", "content": "UP"}] * turns
    requests = [Request(messages=[*history[2 * late :], question]) for late in range(4)]
    replies = gridnav.make_policy(f"hf:{folder},max_tokens=1").backend.complete(requests)
    return f", {replies[0].input_tokens:,} tokens"


def measure(agent, turns):
    with tempfile.TemporaryDirectory() as folder:
        if agent == "hf":
            more = read_in_this_process(turns, Path(folder))
        else:
            more = play_on_a_server(agent, turns, Path(folder))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"{agent.partition(':')[0]}, {turns} turns: {peak / 1e6:,.0f} MB{more}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server-turns", type=int, nargs="*", default=[300, 600, 1200])
    parser.add_argument("--hf-turns", type=int, nargs="*", default=[25, 50])
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure[0], int(options.measure[1]))
        return
    with ScriptedServer(lambda _: server.requests.clear() or "UP") as server:
        runs = [(server.spec(history="all"), turns) for turns in options.server_turns]
        for agent, turns in runs + [("hf", turns) for turns in options.hf_turns]:
            subprocess.run(
                [sys.executable, "-m", __spec__.name, "--measure", agent, str(turns)], check=True
            )


if __name__ == "__main__":
    main()
