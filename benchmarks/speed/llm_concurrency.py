"""Calls per second of `openai:` against a scripted server that takes 200 ms, on 32 lanes.

In the first case the server keeps its connections open. In the second it acts as Python's own
http.server does: it closes each connection after one reply, and has a listen queue of 5. That run
is stored, as with --out.

Episodes are of uneven length: easy, medium and hard mazes in turn. The clock runs to the last
reply, so the lanes that stand idle at the end count against it. The share that this leaves is
printed too: a client that took no time at all would reach no more.
"""

import argparse
import heapq
import multiprocessing
import tempfile
import time

import gridnav
from tests.scripted_server import ScriptedServer, completion, perfect_player

LANES, DELAY = 32, 0.2


def serve(pipe, closes):
    """In its own process, so that the server's work doesn't slow the client."""

    def respond(body):
        response = completion(perfect_player(body))
        response.headers = {"Connection": "close"} if closes else {}
        return response

    if closes:
        ScriptedServer.request_queue_size = 5
    with ScriptedServer(respond, delay=DELAY) as server:
        pipe.send(server.spec(concurrency=LANES))
        pipe.recv()


def busy_share(calls):
    """The share of the time for which lanes are busy, if each takes the next episode at once."""
    lanes = [0] * LANES
    for count in calls:
        heapq.heapreplace(lanes, lanes[0] + count)
    return sum(calls) / (LANES * max(lanes))


def measure(episodes, closes):
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs, closes), daemon=True)
    server.start()
    policy = gridnav.make_policy(ours.recv())
    task = gridnav.MazeTask("3,4,6", episodes=episodes)
    gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, max_turns=1))  # warm up
    with tempfile.TemporaryDirectory() as folder:
        began, worked = time.perf_counter(), time.process_time()
        run = gridnav.evaluate(policy, task, out=folder if closes else None)
        seconds, worked = time.perf_counter() - began, time.process_time() - worked
    policy.close()
    ours.send("stop")
    server.join()

    calls = [record.seats[0].usage.calls for record in run.finished]
    rate, ideal, most = sum(calls) / seconds, LANES / DELAY, busy_share(calls)
    print("Connections are closed:" if closes else "Connections are kept open:")
    print(f"  {len(calls)} episodes of {min(calls)} to {max(calls)} calls, in {seconds:.1f} s")
    print(f"  {rate:.1f} calls a second: {rate / ideal:.1%} of the ideal {ideal:.0f}")
    print(f"  {rate / ideal / most:.1%} of the {most:.1%} that the idle lanes at the end allow")
    print(f"  {worked / sum(calls) * 1000:.1f} ms of CPU time a call")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=600)
    episodes = parser.parse_args().episodes
    for closes in (False, True):
        measure(episodes, closes)


if __name__ == "__main__":
    main()
