"""Calls per second of `openai:` against a scripted server that takes 200 ms, on 32 lanes.

Episodes are of uneven length: easy, medium and hard mazes in turn. The clock runs to the last
reply, so the lanes that stand idle at the end count against it.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

import gridnav

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scripted_server import ScriptedServer, perfect_player

LANES, DELAY = 32, 0.2


def serve(pipe):
    """In its own process, so that the server's work doesn't slow the client."""
    with ScriptedServer(perfect_player, delay=DELAY) as server:
        pipe.send(server.spec(concurrency=LANES))
        pipe.recv()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=600)
    episodes = parser.parse_args().episodes
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    policy = gridnav.make_policy(ours.recv())
    task = gridnav.MazeTask("3,4,6", episodes=episodes)
    gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, max_turns=1))  # warm up
    began = time.perf_counter()
    run = gridnav.evaluate(policy, task)
    seconds = time.perf_counter() - began
    ours.send("stop")
    server.join()

    calls = [record.seats[0].usage.calls for record in run.finished]
    rate, ideal = sum(calls) / seconds, LANES / DELAY
    print(f"{len(calls)} episodes of {min(calls)} to {max(calls)} calls, in {seconds:.1f} s")
    print(f"{rate:.1f} calls a second: {rate / ideal:.1%} of the ideal {ideal:.0f}")


if __name__ == "__main__":
    main()
