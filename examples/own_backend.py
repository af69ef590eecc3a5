"""A back end of your own, which reports its tokens. This one calls transformers directly.

python own_backend.py [EPISODES]
gridnav compare --agent py:own_backend:make,strategy=react1 --tier easy --episodes 3
"""

import sys

import transformers

import gridnav
import llm_adapter


class Generate(llm_adapter.Backend):
    def __init__(self, name, max_tokens=8):
        self.name, self.max_tokens, self.model = name, max_tokens, None

    def load(self):
        if self.model is None:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            self.model = transformers.AutoModelForCausalLM.from_pretrained(self.name)

    def describe(self):
        return {"policy": self.name, "max_tokens": self.max_tokens}

    def reply_limit(self):
        return self.max_tokens

    def complete(self, requests):
        return [self.answer(request) for request in requests]

    def answer(self, request):
        prompt = self.tokenizer.apply_chat_template(
            list(request.messages), add_generation_prompt=True, return_tensors="pt"
        )
        read = prompt["input_ids"].shape[1]
        written = self.model.generate(**prompt, max_new_tokens=self.max_tokens)[0, read:]
        return llm_adapter.Reply(
            text=self.tokenizer.decode(written, skip_special_tokens=True),
            ending="finished" if written[-1] == self.tokenizer.eos_token_id else "cut_off",
            input_tokens=read,
            output_tokens=len(written),
        )


def make(model="HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=8, **options):
    return llm_adapter.from_backend(Generate(model, int(max_tokens)), **options)


if __name__ == "__main__":
    episodes = int(sys.argv[1]) if sys.argv[1:] else 3
    results = gridnav.compare([make(history=0)], tiers=["easy"], episodes=episodes, max_turns=2)
    print(results.table()[["agent", "score", "input_tokens", "output_tokens"]].to_string())
