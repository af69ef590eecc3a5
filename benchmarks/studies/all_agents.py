"""Play every shipped agent on twins, on every generator and on the ladder, and print the tables.

    python -m benchmarks.studies.all_agents DIR twins|generators|ladder [AGENT...]

The runs are stored in DIR, and resume from there. Naming agents plays only those.
"""

import sys
from pathlib import Path

import gridnav

GENERATORS = ["backtracker", "wilson", "prim", "rooms", "scatter"]
# These compute over the whole maze again in each turn, so they climb the ladder only up to 32.
SLOW = ["ppo-conv", "dqn-conv", "ppo", "dqn", "ppo-explorer", "ppo-team"]
AGENTS = [
    *("astar", "bfs", "cooperative", "pibt", "lookahead,depth=8", "dfs"),
    *("wall-follower", "least-visited", "no-turning-back", "random-open", "greedy", "random"),
    *("ppo-sparse", *SLOW, "maze-lm"),
    {"spec": "llm-tuned", "episodes": 20},  # a language model is slow on a CPU
]
ONLY_ON_TWINS = [
    *("maze-lm-base", "maze-lm-rl"),
    "larger-side",
    *(f"lookahead,depth=20,heuristic=false,search_from={end}" for end in ("start", "goal")),
]


def name(agent: str | dict) -> str:
    return agent if isinstance(agent, str) else agent["spec"]


def table(heading: list[str], rows: dict[str, list[str]]) -> None:
    print(f"\n| Agent | {' | '.join(heading)} |\n|{'---|' * (1 + len(heading))}")
    for agent, cells in rows.items():
        print(f"| `{agent.partition(',episodes')[0]}` | {' | '.join(cells)} |")


def by_agent(results: gridnav.Results) -> dict[str, list[dict]]:
    rows: dict[str, list[dict]] = {}
    for row in results.rows():
        rows.setdefault(row["agent"], []).append(row)
    return rows


def half(row: dict, name: str) -> str:
    if beyond := row.get("beyond") or row.get(f"{name}_beyond"):
        return f"{'over' if beyond == 'above' else 'under'} {row[name]}"
    low, high = (
        f"{end:.1f}" if end else "beyond" for end in (row[f"{name}_low"], row[f"{name}_high"])
    )
    return f"{row[name]:.1f} [{low}, {high}]"


def twins(agents: list, out: Path) -> None:
    results = gridnav.probe(agents, kind=["wall", "goal"], climb=True, out=out)
    cells = {
        agent: [
            text
            for own in ([row for row in rows if row["kind"] == kind] for kind in ("wall", "goal"))
            for text in (
                half(own[0], "half_depth"),
                " ".join(f"{row['both_right']:.2f}" for row in own),
            )
        ]
        for agent, rows in by_agent(results).items()
    }
    table(["Wall twins", "By depth", "Goal twins", "By depth"], cells)
    print("", *results.caveats(), sep="\n")


def generators(agents: list, out: Path) -> None:
    results = gridnav.compare(agents, tiers="hard", generator=GENERATORS, out=out)
    cells = {
        agent: [f"{row['reached_goal']:.2f} / {row['optimal']:.2f}" for row in rows]
        for agent, rows in by_agent(results).items()
    }
    table([f"`{one}`" for one in GENERATORS], cells)


def ladder(agents: list, out: Path) -> None:
    rows = []
    for size, own in (
        (128, [a for a in agents if a not in SLOW]),
        (32, [a for a in agents if a in SLOW]),
    ):
        rows += gridnav.ladder(own, out=out, max_size=size).rows() if own else []
    table(["Half size"], {row["agent"]: [half(row, "half_size")] for row in rows})


if __name__ == "__main__":
    folder, part, *only = sys.argv[1:]
    agents = AGENTS + ONLY_ON_TWINS * (part == "twins")
    chosen = [agent for agent in agents if not only or name(agent) in only]
    {"twins": twins, "generators": generators, "ladder": ladder}[part](chosen, Path(folder, part))
