"""Play every shipped agent on twins, on every generator and on the ladder.

    python -m benchmarks.studies.all_agents DIR twins|generators|ladder [AGENT...]

The runs are stored in DIR, and resume from there. Naming agents plays only those. The figures
replace those in benchmarks/results/agents.csv, which has a row for each agent.
"""

import sys
from pathlib import Path

import pandas as pd

import gridnav

RESULTS = Path(__file__).parents[1] / "results" / "agents.csv"
KINDS = ["wall", "goal"]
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
    new = {agent.partition(",episodes")[0]: cells for agent, cells in rows.items()}
    found = pd.DataFrame.from_dict(new, orient="index", columns=heading)
    print(found.to_string())
    stored = pd.read_csv(RESULTS, index_col="agent", dtype=str)
    for agent, cells in found.iterrows():
        stored.loc[agent, heading] = cells
    gridnav.write_atomically(RESULTS, stored.to_csv())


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
    results = gridnav.probe(agents, kind=KINDS, climb=True, out=out)
    cells = {
        agent: [
            text
            for own in ([row for row in rows if row["kind"] == kind] for kind in KINDS)
            for text in (
                half(own[0], "half_depth"),
                " ".join(f"{row['both_right']:.2f}" for row in own),
            )
        ]
        for agent, rows in by_agent(results).items()
    }
    table([f"{kind} twins: {one}" for kind in KINDS for one in ("half depth", "both right")], cells)
    print("", *results.caveats(), sep="\n")


def generators(agents: list, out: Path) -> None:
    results = gridnav.compare(agents, tiers="hard", generator=GENERATORS, out=out)
    cells = {
        agent: [f"{row['reached_goal']:.2f} / {row['optimal']:.2f}" for row in rows]
        for agent, rows in by_agent(results).items()
    }
    table([f"{one}: success / optimal" for one in GENERATORS], cells)


def ladder(agents: list, out: Path) -> None:
    rows = []
    for size, own in (
        (128, [a for a in agents if a not in SLOW]),
        (32, [a for a in agents if a in SLOW]),
    ):
        rows += gridnav.ladder(own, out=out, max_size=size).rows() if own else []
    table(["half size"], {row["agent"]: [half(row, "half_size")] for row in rows})


if __name__ == "__main__":
    folder, part, *only = sys.argv[1:]
    agents = AGENTS + ONLY_ON_TWINS * (part == "twins")
    chosen = [agent for agent in agents if not only or name(agent) in only]
    {"twins": twins, "generators": generators, "ladder": ladder}[part](chosen, Path(folder, part))
