"""A server on loopback that speaks Responses, Messages and generateContent, and takes batches.

Each request is translated for a scripted player. As the real services do, the server refuses a
tool call that comes back without its signed reasoning.
"""

import base64
import itertools
import json
import re

from scripted_server import Response, ScriptedServer, _Handler

MODELS = {
    "openai": "openai/gpt-5.6",
    "anthropic": "anthropic/claude-opus-4-7",
    "google": "google/gemini-3-pro",
}
THOUGHT = "Which way is shortest?"
READ, CACHED, WRITTEN, THINKING = 100, 40, 30, 20  # tokens; the first and third are totals


class NativeServer(ScriptedServer):
    """`requests` holds every request that would be charged, and `batches` those of each batch."""

    def __init__(self, respond):
        super().__init__(respond)
        self.RequestHandlerClass = _NativeHandler
        self.batches, self.results, self.numbers = [], {}, itertools.count()
        self.refuses_batches = False

    def spec(self, provider, **options):
        url = self.url if provider == "openai" else self.url.removesuffix("/v1")
        options = {"base_url": url, "api_key_env": "none", **options}
        pairs = (f"{key}={value}" for key, value in options.items())
        return ",".join([f"inspect:{MODELS[provider]}", *pairs])

    def answer(self, body, read, write):
        """The reply in the API's own form, or a Response."""
        self.requests.append(body)
        messages, calls, signatures = read(body)
        if calls != len(signatures) or not all(one.startswith("signed") for one in signatures):
            return Response(400, {"error": {"code": 400, "message": "a signature is missing"}})
        said = self.respond({"messages": messages} | ({"tools": 1} if body.get("tools") else {}))
        if isinstance(said, Response):
            return said
        call = said["tool_calls"][0]["function"] if isinstance(said, dict) else None
        return write(None if call else said, call, f"signed{next(self.numbers):06d}")

    def run_batch(self, requests, read, write):
        self.batches.append(list(requests.values()))
        return {key: self.answer(body, read, write) for key, body in requests.items()}


def _message(role, parts):
    """Texts and image URLs, in order, as a chat message."""
    if not any(part.startswith("data:") for part in parts):
        return {"role": role, "content": "".join(parts)}
    content = [
        {"image_url": {"url": part}} if part.startswith("data:") else {"text": part}
        for part in parts
    ]
    return {"role": role, "content": content}


def read_responses(body):
    messages, items = [], body["input"]
    for item in items:
        if item["type"] == "message":
            parts = [part.get("text") or part.get("image_url", "") for part in item["content"]]
            messages.append(_message(item["role"].replace("developer", "system"), parts))
        elif item["type"] == "function_call_output":
            said = item["output"]
            messages.append(_message("tool", [said if isinstance(said, str) else said[0]["text"]]))
    signatures = [item["encrypted_content"] for item in items if item["type"] == "reasoning"]
    return messages, sum(item["type"] == "function_call" for item in items), signatures


def write_responses(text, call, signature):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    thought = {"type": "reasoning", "id": f"rs_{signature}", "summary": summary}
    if call:
        item = {"type": "function_call", "call_id": signature, **call}
    else:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "status": "completed", "content": content}
    return {
        **{"id": signature, "object": "response", "created_at": 0, "model": "served"},
        **{"status": "completed", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []},
        "output": [thought | {"encrypted_content": signature}, item | {"id": f"it_{signature}"}],
        "usage": {
            "input_tokens": READ,
            "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 10},
            "output_tokens": WRITTEN,
            "output_tokens_details": {"reasoning_tokens": THINKING},
            "total_tokens": READ + WRITTEN,
        },
    }


def read_messages(body):
    def blocks(content):
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    def parts(content):
        for block in blocks(content):
            if block["type"] == "tool_result":
                yield from parts(block["content"])
                yield "\n"
            elif block["type"] == "image":
                yield f"data:image/png;base64,{block['source']['data']}"
            elif block["type"] == "text":
                yield block["text"]

    messages = [_message(one["role"], list(parts(one["content"]))) for one in body["messages"]]
    every = [block for one in body["messages"] for block in blocks(one["content"])]
    signatures = [block["signature"] for block in every if block.get("thinking") == THOUGHT]
    return messages, sum(block["type"] == "tool_use" for block in every), signatures


def write_messages(text, call, signature):
    block = {"type": "text", "text": text}
    if call:
        arguments = json.loads(call["arguments"])
        block = {"type": "tool_use", "id": signature, "name": call["name"], "input": arguments}
    return {
        **{"id": signature, "type": "message", "role": "assistant", "model": "served"},
        "content": [{"type": "thinking", "thinking": THOUGHT, "signature": signature}, block],
        "stop_reason": "tool_use" if call else "end_turn",
        "usage": {
            "input_tokens": READ - CACHED - 10,
            "cache_read_input_tokens": CACHED,
            "cache_creation_input_tokens": 10,
            "output_tokens": WRITTEN,
            "output_tokens_details": {"thinking_tokens": THINKING},
        },
    }


def _as_events(message):
    """A message as Anthropic streams it."""
    events = [{"type": "message_start", "message": message | {"content": []}}]
    for index, block in enumerate(message["content"]):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": message["stop_reason"]}
    events.append({"type": "message_delta", "delta": delta, "usage": message["usage"]})
    events.append({"type": "message_stop"})
    text = "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in events)
    return Response(200, text, {"Content-Type": "text/event-stream"})


def read_gemini(body):
    def shown(part):
        if image := part.get("inlineData"):
            png = base64.b64encode(base64.urlsafe_b64decode(image["data"])).decode()
            return f"data:image/png;base64,{png}"
        if answer := part.get("functionResponse"):
            return (
                "\n".join([*answer["response"].values(), ""]) if answer.get("name") else "unnamed"
            )
        return part.get("text", "")

    messages = [
        _message(one["role"].replace("model", "assistant"), list(map(shown, one["parts"])))
        for one in body["contents"]
    ]
    calls = [part for one in body["contents"] for part in one["parts"] if "functionCall" in part]
    signatures = [base64.urlsafe_b64decode(one.get("thoughtSignature", "")) for one in calls]
    return messages, len(calls), [one.decode(errors="replace") for one in signatures]


def write_gemini(text, call, signature):
    part = {"text": text}
    if call:
        part = {"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}}
    part["thoughtSignature"] = base64.b64encode(signature.encode()).decode()
    content = {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, part]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "modelVersion": "served",
        "usageMetadata": {
            "promptTokenCount": READ,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": WRITTEN - THINKING,
            "thoughtsTokenCount": THINKING,
            "totalTokenCount": READ + WRITTEN,
        },
    }


class _NativeHandler(_Handler):
    def do_POST(self):
        server, path = self.server, self.path.partition("?")[0]
        data = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if server.refuses_batches:
            found = Response(400, {"error": {"message": "Your credit balance is too low"}})
        elif path == "/v1/files":
            found = self._openai_file(map(json.loads, re.findall(r"^\{.*\}$", data, re.M)))
        elif path == "/v1/batches":
            found = self._openai_batch(json.loads(data)["input_file_id"])
        elif path == "/v1/messages/batches":
            found = self._anthropic_batch(self._anthropic_results(json.loads(data)["requests"]))
        elif path == "/v1/responses":
            found = server.answer(json.loads(data), read_responses, write_responses)
        elif path == "/v1/messages":
            found = server.answer(body := json.loads(data), read_messages, write_messages)
            found = _as_events(found) if body.get("stream") and isinstance(found, dict) else found
        elif path.endswith(":generateContent"):
            found = server.answer(json.loads(data), read_gemini, write_gemini)
        else:
            found = Response(404, {"error": {"message": f"no such path: {path}"}})
        self._send(found if isinstance(found, Response) else Response(200, found))

    def do_GET(self):
        name = re.search(r"batch\d+", self.path)[0]
        if self.path.endswith(("/content", "/results")):
            found = "\n".join(map(json.dumps, self.server.results[name]))
        else:
            found = (self._anthropic_batch if "messages" in self.path else self._openai_batch)(name)
        self._send(Response(200, found))

    def _keep(self, results):
        name = f"batch{next(self.server.numbers)}"
        self.server.results[name] = results
        return name

    def _openai_file(self, lines):
        requests = {line["custom_id"]: line["body"] for line in lines}
        results = []
        for key, one in self.server.run_batch(requests, read_responses, write_responses).items():
            status, body = (one.status, one.body) if isinstance(one, Response) else (200, one)
            results.append({"custom_id": key, "response": {"status_code": status, "body": body}})
        return {"id": self._keep(results)}

    def _openai_batch(self, name):
        return {"id": name, "status": "completed", "created_at": 0, "output_file_id": name}

    def _anthropic_results(self, lines):
        requests = {line["custom_id"]: line["params"] for line in lines}
        replies = self.server.run_batch(requests, read_messages, write_messages)
        return self._keep(
            [
                {"custom_id": key, "result": {"type": "succeeded", "message": one}}
                for key, one in replies.items()
            ]
        )

    def _anthropic_batch(self, name):
        return {
            **{"id": name, "processing_status": "ended", "created_at": "2026-01-01T00:00:00Z"},
            "request_counts": dict.fromkeys(("succeeded", "canceled", "expired", "errored"), 0),
            "results_url": f"{self.server.url}/messages/batches/{name}/results",
        }
