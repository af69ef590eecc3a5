"""The success of a scripted depth-first explorer in the look-move setting, with and without caps.

It reads only its prompts, behind a loopback server, so it shows what the cap on calls leaves to a
model that makes no mistake.
"""

import argparse
import sys

import gridnav
from tests.scripted_server import ScriptedServer, depth_first_player

SETTING = ("split", "extra_passage_frac", "placement", "view", "moves")


def main():
    config = gridnav.read_config("look-move")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=config["episodes"])
    setting = {name: config[name] for name in SETTING} | vars(parser.parse_args())
    print("strategy  calls", *(f"{size}x{size} " for size in config["tiers"]))
    for strategy in ("look-move", "tools"):
        for cap in (config["max_turns"], 1000):
            print(f"{strategy:9} {cap:5}", end="")
            for size in config["tiers"]:
                with ScriptedServer(depth_first_player) as server:
                    task = gridnav.MazeTask(size, max_turns=cap, **setting)
                    row = gridnav.evaluate(server.spec(strategy=strategy), task).summary()
                if row["errors"]:
                    sys.exit(row["error"])
                print(f" {row['reached_goal']:.2f}", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
