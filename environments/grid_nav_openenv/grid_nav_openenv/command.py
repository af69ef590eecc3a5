"""The command `grid-nav-openenv`."""

import argparse
import sys
from importlib.util import find_spec


def main() -> None:
    """Serve episodes until Ctrl-C."""
    parser = argparse.ArgumentParser(
        prog="grid-nav-openenv", description="Serve gridnav's mazes to OpenEnv's clients."
    )
    parser.add_argument(
        "options",
        nargs="?",
        default="",
        help="the options of llm_adapter.TextEnv, such as strategy=plan,maze_sizes=hard",
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="the port (default: %(default)s)")
    parser.add_argument(
        "--max-clients", type=int, default=256, help="how many play at once (default: %(default)s)"
    )
    given = parser.parse_args()
    if given.max_clients < 1 or not 0 <= given.port < 2**16:
        parser.error("--max-clients is 1 or more, and --port is from 0 to 65535")
    for name in ("gridnav", "openenv"):
        if not find_spec(name):
            sys.exit(
                f"grid-nav-openenv needs {name}; in gridnav's folder, run: pip install '.[openenv]'"
            )

    import gridnav
    import llm_adapter

    with gridnav.exit_on_error():
        options = gridnav.AgentSpec.parse(f"options,{given.options}").options
        # A mistake is told now, and no client waits for the engine to compile.
        env = llm_adapter.TextEnv(**options)
        env.reset()
        env.give_up()

        from grid_nav_openenv.server import serve

        serve(options, host=given.host, port=given.port, max_clients=given.max_clients)
