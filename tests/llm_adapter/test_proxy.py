"""With a proxy in the environment, an error says that the request went through it."""

import os

import pytest

import gridnav
from scripted_server import ScriptedServer, error, perfect_player


@pytest.fixture
def servers(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # A scripted server answers 404 to a request in a proxy's form.
    with ScriptedServer(perfect_player) as server, ScriptedServer(perfect_player) as proxy:
        yield server, f"127.0.0.1:{proxy.server_port}"


def play(server):
    return gridnav.evaluate(server.spec(max_retries=0), gridnav.MazeTask("easy", episodes=1))


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_refusal_names_the_proxy_without_its_login(servers, monkeypatch, variable):
    server, proxy = servers
    monkeypatch.setenv(variable, f"http://ada:made-up@{proxy}")
    with pytest.raises(
        gridnav.GridnavError, match=f"through the proxy {proxy}, .*NO_PROXY"
    ) as info:
        play(server)
    assert "made-up" not in str(info.value)
    assert not server.requests


def test_an_outage_names_the_proxy(servers, monkeypatch):
    with ScriptedServer(perfect_player) as ended:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{ended.server_port}")
    assert "went through the proxy" in play(servers[0]).records[0].error


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "HTTPS_PROXY"])
def test_a_request_that_went_directly_blames_no_proxy(servers, monkeypatch, variable):
    server, proxy = servers
    monkeypatch.setenv(variable, f"http://{proxy}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1" if variable == "HTTP_PROXY" else "")
    server.respond = lambda body: error(401)
    with pytest.raises(gridnav.GridnavError, match=r"401: scripted failure\. Check the key"):
        play(server)


def test_a_refused_tunnel_shows_no_login(servers, monkeypatch):
    server, proxy = servers
    monkeypatch.setenv("HTTPS_PROXY", f"ada:made-up@{proxy}")
    server.url = server.url.replace("http:", "https:")
    problem = play(server).records[0].error
    assert f"through the proxy {proxy}," in problem
    assert "501" in problem
    assert "made-up" not in problem
