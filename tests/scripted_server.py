"""An OpenAI-compatible server on loopback, and scripted players that read only the prompt."""

import base64
import io
import json
import math
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

MOVES = {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


@dataclass
class Response:
    """A whole HTTP response. With no status, the connection is dropped after `delay`.

    With `trickle`, the body is a blank every so many seconds, for ever.
    """

    status: int | None
    body: dict | list | str = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    trickle: float = 0


def completion(message, finish_reason="stop", usage=USAGE):
    """The response for a text, or for a message's fields."""
    fields = message if isinstance(message, dict) else {"content": message}
    choice = {"index": 0, "message": {"role": "assistant", **fields}}
    body = {"id": "scripted", "object": "chat.completion", "created": 0, "model": "scripted"}
    body["choices"] = [choice | {"finish_reason": finish_reason}]
    return Response(200, body | ({"usage": usage} if usage else {}))


def error(status, message="scripted failure", code=None):
    """An error in OpenAI's form, which asks for a retry almost at once."""
    return Response(status, {"error": {"message": message, "code": code}}, {"Retry-After": "0.001"})


def tool_call(name, arguments="{}", id="call"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


class ScriptedServer(ThreadingHTTPServer):
    """Use in a `with` block. `respond` turns a request's body into text, a message or a Response.

    Every fifth request gets the next of `faults` in turn, if there are any. `models` is the
    list that it gives when it is asked what it serves.
    """

    request_queue_size = 256

    def __init__(self, respond, *, delay=0.0, faults=(), models=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.delay, self.faults = respond, delay, faults
        self.models = models
        self.requests, self.keys, self.headers = [], [], []
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def spec(self, **options):
        """The spec of an agent that talks to this server, and sends it no key unless told to."""
        options = {"base_url": self.url, "api_key_env": "none", **options}
        return ",".join(["openai:scripted", *(f"{key}={value}" for key, value in options.items())])

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        models = self.server.models
        self._send(Response(200, {"data": models}) if models else error(404, "no such path"))

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.keys.append(self.headers["Authorization"])
            server.headers.append(self.headers)
            rounds, rest = divmod(len(server.requests), 5)
        if self.path != "/v1/chat/completions":
            response = error(404, "no such path")
        elif server.faults and not rest:
            response = server.faults[rounds % len(server.faults)]
        else:
            response = _breach(body["messages"]) or server.respond(body)
        if not isinstance(response, Response):
            response = completion(response)
        time.sleep(server.delay + response.delay)
        if response.status is None:
            self.close_connection = True
            return
        if response.trickle:
            self.send_response(response.status)
            self.end_headers()
            while True:  # until the client hangs up
                self.wfile.write(b" ")
                time.sleep(response.trickle)
        self._send(response)

    def _send(self, response):
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        headers = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _breach(messages):
    """The 400 that strict servers give to a malformed history, if this is one."""
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return error(400, "a tool message answers no call")
            if not isinstance(message["content"], str):
                return error(400, "a tool message holds only text")
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            return error(400, "a tool call has no answer")
        elif not message["content"] and not message.get("tool_calls"):
            return error(400, "a message is empty")
        for call in message.get("tool_calls", ()):
            unanswered.append(call["id"])
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return error(400, "arguments are not JSON")
    roles = [message["role"] for message in messages if message["role"] != "system"]
    if unanswered or roles[0] != "user" or roles[-1] == "assistant":
        return error(400, "the messages must begin with the user and end with a question")
    return None


def read_image(url):
    """The tiles of a PNG, as characters, told from the colour at the middle of each."""
    image = Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,"))))
    pixels = image.convert("RGB").load()
    side = next(at for at in range(2, image.width) if pixels[at, 1] == pixels[0, 0])
    colours = {".": (255, 255, 255), "#": (0, 0, 0), "?": (128, 128, 128), "S": (0, 0, 255)}
    colours |= {"G": (0, 200, 0), "A": (255, 165, 0), "@": (255, 0, 0)}
    return "\n".join(
        "".join(
            min(colours, key=lambda tile: math.dist(colours[tile], pixels[x, y]))
            for x in range(side // 2, image.width, side)
        )
        for y in range(side // 2, image.height, side)
    )


def with_sight(player):
    """The same player, for requests with images."""

    def text(content):
        if not isinstance(content, list):
            return content
        return "".join(part.get("text") or read_image(part["image_url"]["url"]) for part in content)

    return lambda body: player(
        body | {"messages": [one | {"content": text(one["content"])} for one in body["messages"]]}
    )


def shortest_route(messages):
    """The moves from @ to G in the last picture that a user message shows."""
    for message in reversed(messages):
        rows = re.findall(r"^[#.SG@A]{3,}$", message["content"] or "", re.M)
        if message["role"] == "user" and rows:
            break
    tiles = {(y, x): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}
    queue = deque((position, []) for position, tile in tiles.items() if tile == "@")
    while queue:
        (y, x), route = queue.popleft()
        tile = tiles.pop((y, x), "#")
        if tile == "G":
            return route
        for name, (dy, dx) in MOVES.items() if tile != "#" else ():
            queue.append(((y + dy, x + dx), [*route, name]))
    raise AssertionError("the prompt shows no way to the goal")


def perfect_player(body):
    """Plays the shortest route, in whichever form the last message asks for."""
    question = body["messages"][-1]["content"]
    route = shortest_route(body["messages"])
    decoy = next(name for name in MOVES if name != route[0])
    if '"Route:"' in question:
        return f"Going {decoy} first is longer.\nRoute: {', '.join(route)}"
    if "# signs" in question:
        return f"#.#@#\nI could go {decoy}, but that is longer. #{route[0]}#"
    return f"Perhaps {decoy}." if "Think briefly" in question else route[0]


def depth_first_player(body):
    """Looks once in each new place, tries those nearest the goal first, and backs out."""
    told = "\n".join(m["content"] for m in body["messages"] if m["role"] in ("user", "tool"))
    goal = _positions(re.search(r"The goal is at (.*)", told)[1])[0]
    looks = re.findall(r"From (.*) you can move to: (.*)", told)
    ways = {_positions(origin)[0]: _positions(listed) for origin, listed in looks}
    trail, seen = [], set()
    for (position,) in map(_positions, re.findall(r"You are (?:now )?at (\(.*?\))", told)):
        trail = trail[:-1] if position in trail[-2:-1] else [*trail, position]
        seen.add(position)
    target = None
    if trail[-1] in ways:
        new = [way for way in ways[trail[-1]] if way not in seen] or [trail[-2]]
        target = min(new, key=lambda way: abs(way[0] - goal[0]) + abs(way[1] - goal[1]))
    name = "move" if target else "look"
    if "tools" not in body:
        return f"Thought: on we go.\nAction: {name}\nAction Input: {target}"
    arguments = json.dumps(dict(zip(("row", "col"), target or (), strict=False)))
    call = tool_call(name, arguments, f"call{len(body['messages'])}")
    return {"content": None, "tool_calls": [call]}


def _positions(text):
    return [(int(row), int(col)) for row, col in re.findall(r"\((\d+), (\d+)\)", text)]
