"""`image=true`."""

import json
import re
from pathlib import Path

import pytest

import gridnav
import llm_adapter
from commands import command, json_rows
from llm_adapter.backends.content import image_urls
from llm_adapter.images import draw
from scripted_server import (
    ScriptedServer,
    depth_first_player,
    error,
    perfect_player,
    read_image,
    tool_call,
    with_sight,
)

SMOL_VLM = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
PICTURE = r"(?:^[#.?SG@A]{3,}\n)+"


def play(policy, out=None, **options):
    return gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, **options), out=out)


def requests_of(options, **task):
    asked = []
    play(llm_adapter.from_function(lambda one: asked.append(one) or "DOWN", **options), **task)
    return asked


def text_of(messages):
    return re.sub(r'"data:[^"]*"', "", json.dumps(messages))


@pytest.mark.parametrize(
    ("strategy", "player"),
    [(name, perfect_player) for name in ("basic", "react1", "react2", "plan")]
    + [(name, depth_first_player) for name in ("look-move", "tools")],
)
@pytest.mark.parametrize("system_role", [True, False])
def test_a_model_that_sees_plays_as_one_that_reads(strategy, player, system_role):
    runs = []
    for image in (False, True):
        with ScriptedServer(with_sight(player)) as server:
            runs.append(play(server.spec(strategy=strategy, image=image, system_role=system_role)))
    assert runs[1].summary()["reached_goal"] == 1
    assert runs[0].records[0].seats[0].choices == runs[1].records[0].seats[0].choices
    for body in server.requests:
        assert image_urls(body["messages"])
        assert "###" not in text_of(body)
        assert "# is wall" not in text_of(body)
        assert "the red circle is you" in text_of(body)


@pytest.mark.parametrize(
    "task",
    [
        {},
        {"moves": "cell"},
        {"view": "local", "view_radius": 1},
        {"view": "local", "view_radius": 1, "moves": "cell"},
        {"num_agents": 2},
    ],
)
def test_the_image_shows_what_the_text_shows(task):
    texts, images = (requests_of({"image": on}, max_turns=3, **task) for on in (False, True))
    for as_text, as_image in zip(texts, images, strict=True):
        picture = re.search(PICTURE, as_text[-1]["content"], re.M)[0]
        before, image, after = as_image[-1]["content"]
        seen = read_image(image["image_url"]["url"])
        assert before["text"] + seen + after["text"] == as_text[-1]["content"]
    rules = images[0][0]["content"]
    assert ("?" in picture) == ("grey" in rules) == ("view" in task)
    assert ("A" in picture) == ("orange" in rules) == ("num_agents" in task)
    assert ("two squares" in rules) == ("moves" in task)
    assert "character" not in rules


def test_the_narrowest_view_shows_the_four_neighbours_and_the_goal():
    ((_, turn),) = requests_of({"image": True}, view="local", max_turns=1)
    seen = read_image(*image_urls([turn]))
    assert sorted(re.sub(r"[?\n]", "", seen).replace("#", ".")) == [*"....@G"]
    with pytest.raises(gridnav.GridnavError, match="image would do nothing; set a view_radius"):
        requests_of({"image": True, "strategy": "look-move"}, view="local")


def test_the_images_of_several_looks_follow_the_last_answer():
    looks = {"content": None, "tool_calls": [tool_call("look", id=one) for one in "ab"]}
    with ScriptedServer(lambda body: looks) as server:
        play(server.spec(strategy="tools", image=True, max_calls=4))
    *_, first, second, last = server.requests[1]["messages"]
    assert [first["role"], second["role"], last["role"]] == ["tool", "tool", "user"]
    assert len(image_urls([last])) == 2


def test_tools_as_text_keep_their_images():
    asked = []
    look = '<tool_call>{"name": "look", "arguments": {}}</tool_call>'
    options = {"strategy": "tools", "image": True, "max_calls": 2}
    play(llm_adapter.from_function(lambda one: asked.append(one) or look, **options))
    assert [one["role"] for one in asked[1]] == ["system", "user", "assistant", "user"]
    assert [part["type"] for part in asked[1][-1]["content"]] == ["text", "image_url", "text"]


def test_what_is_stored_shows_the_picture_and_holds_no_png(tmp_path):
    with ScriptedServer(with_sight(perfect_player)) as server:
        flags = ["--agent", server.spec(image=True), "--tier", "easy", "--episodes", 1]
        command("compare", *flags, "--out", tmp_path, "--max-tokens-total", 300, status=1)
        (journal,) = tmp_path.rglob("journal/*.jsonl")
        assert "base64" not in journal.read_text()
        (row,) = json_rows("compare", *flags, "--out", tmp_path)
    assert (row["score"], row["calls"]) == (1.5, len(server.requests))
    (path,) = tmp_path.rglob("transcripts/*")
    assert "base64" not in path.read_text()
    sent = read_image(*image_urls(server.requests[0]["messages"]))
    turn = gridnav.Run.load(path.parents[1]).transcript(0)[0][0][1]["content"]
    assert f"[This picture was sent as an image:\n{sent}\n]" in turn
    assert "was sent as an image" in Path(tmp_path, "report.html").read_text()


def test_a_dry_run_counts_an_image_and_not_its_bytes():
    spec = "openai:m,base_url=http://127.0.0.1:9/v1,history=0,image=true"
    (row,) = json_rows("probe", "--agent", spec, "--depth", 3, "--pairs", 1, "--dry-run")
    characters = len(text_of(row["first_request"]["messages"]))
    # At worst, each of the two mazes takes a second try.
    assert row["input_tokens_high"] / 4 == pytest.approx(1600 + characters / 2, abs=20)
    assert row["input_tokens_low"] / 2 == pytest.approx(64 + characters / 5, abs=20)


@pytest.mark.parametrize(("tiles", "side"), [(7, 448), (13, 507), (65, 455), (257, 1028)])
def test_an_images_size(tiles, side):
    assert draw("\n".join(["#" * tiles] * tiles)).size == (side, side)


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "m is not a multimodal model"),
        (400, "Invalid content type. image_url is only supported by certain models."),
        (404, "No endpoints found that support image input"),
        (400, "this model does not support image input"),
    ],
)
def test_a_servers_text_only_model_stops_the_run(status, said):
    with (
        ScriptedServer(lambda body: error(status, said)) as server,
        pytest.raises(gridnav.GridnavError, match="leave out image=true"),
    ):
        play(server.spec(image=True))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("hf:HuggingFaceTB/SmolLM2-135M-Instruct,image=true", "reads only text"),
        (f"{SMOL_VLM},image=true,neighbours=true", "image and neighbours both"),
        (f'{SMOL_VLM},image_options={{"size": 1}}', "does nothing without image=true"),
    ],
)
def test_a_mistake_is_explained(spec, said):
    with pytest.raises(gridnav.GridnavError, match=said):
        play(spec)


def test_a_real_vision_model_sees_the_image():
    options = {"image": True, "image_options": {"do_image_splitting": False}, "max_tokens": 3}
    prompts = {"system": "", "turn": "{observation}\nWhat colour is the circle? One word."}
    maze = gridnav.Maze([[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]], [(1, 1)], [(1, 2)])
    run = gridnav.evaluate(
        gridnav.make_policy(SMOL_VLM, prompts=prompts, **options),
        gridnav.MazeTask(mazes=[maze], max_turns=1),
    )
    assert "red" in run.transcript(0)[0][0][-1]["content"].lower()
    assert 64 < run.summary()["input_tokens"] < 128  # one image of 64 tokens, and few words
    assert run.header.policies[0]["image_options"] == options["image_options"]


@pytest.fixture
def tiny_vlm(tmp_path):
    """The real model's architecture and processor, with a few random weights."""
    import torch
    import transformers

    name = SMOL_VLM.removeprefix("hf:")
    config = transformers.AutoConfig.from_pretrained(name)
    for part in (config.text_config, config.vision_config):
        part.hidden_size = part.intermediate_size = 16
        part.num_hidden_layers = part.num_attention_heads = part.num_key_value_heads = 1
        part.initializer_range = 0.3
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(tmp_path)
    transformers.AutoProcessor.from_pretrained(name).save_pretrained(tmp_path)
    return f"hf:{tmp_path},image=true,rank=true,dtype=float32"


def test_ranking_tells_twins_apart_by_their_images_and_a_history_keeps_its_images(tiny_vlm):
    policy = gridnav.make_policy(tiny_vlm, image_options={"do_image_splitting": False})
    twins = gridnav.evaluate(policy, gridnav.TwinsTask(depth=3, pairs=1, split="val"))
    first, second = (twins.transcript(index)[0][0][-1]["log_likelihoods"] for index in (0, 1))
    assert first != second
    one, two = (play(policy, max_turns=turns).summary()["input_tokens"] for turns in (1, 2))
    assert two - 2 * one > 64
    with pytest.raises(gridnav.GridnavError, match=r"unknown key 'split'.*do_image_splitting"):
        play(gridnav.make_policy(tiny_vlm, image_options={"split": False}))
