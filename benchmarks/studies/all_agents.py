"""Play every shipped agent on twins, on every generator and on the ladder.

    python -m benchmarks.studies.all_agents DIR twins|generators|ladder [AGENT...]
    python -m benchmarks.studies.all_agents    # only print the table of docs/results.md

The runs are stored in DIR, and resume from there. Naming agents plays only those. The figures
replace those in benchmarks/results/agents.csv, which has a row for each agent.
"""

import sys
from pathlib import Path

import pandas as pd

import gridnav
from benchmarks.markdown_tables import head, row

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
SHOWN = [
    *("astar", "lookahead,depth=8", "larger-side", "dfs", "wall-follower", "ppo-sparse"),
    *("ppo-conv", "dqn-conv", "ppo", "maze-lm", "maze-lm-base", "maze-lm-rl", "llm-tuned"),
]
TITLES = {
    "backtracker: success / optimal": "Hard",
    "scatter: success / optimal": "Hard, scattered walls",
    "wall twins: half depth": "Wall twins",
    "goal twins: half depth": "Goal twins",
    "half size": "Half size",
}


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
    for found in results.rows():
        rows.setdefault(found["agent"], []).append(found)
    return rows


def half(found: dict, name: str) -> str:
    if beyond := found.get("beyond") or found.get(f"{name}_beyond"):
        return f"{'over' if beyond == 'above' else 'under'} {found[name]}"
    low, high = (
        f"{end:.1f}" if end else "beyond" for end in (found[f"{name}_low"], found[f"{name}_high"])
    )
    return f"{found[name]:.1f} [{low}, {high}]"


def twins(agents: list, out: Path) -> None:
    results = gridnav.probe(agents, kind=KINDS, climb=True, out=out)
    cells = {
        agent: [
            text
            for own in ([found for found in rows if found["kind"] == kind] for kind in KINDS)
            for text in (
                half(own[0], "half_depth"),
                " ".join(f"{found['both_right']:.2f}" for found in own),
            )
        ]
        for agent, rows in by_agent(results).items()
    }
    table([f"{kind} twins: {one}" for kind in KINDS for one in ("half depth", "both right")], cells)
    print("", *results.caveats(), sep="\n")


def generators(agents: list, out: Path) -> None:
    results = gridnav.compare(agents, tiers="hard", generator=GENERATORS, out=out)
    cells = {
        agent: [f"{found['reached_goal']:.2f} / {found['optimal']:.2f}" for found in rows]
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
    table(["half size"], {found["agent"]: [half(found, "half_size")] for found in rows})


def show() -> None:
    stored = pd.read_csv(RESULTS, index_col="agent", dtype=str).loc[SHOWN, list(TITLES)]
    head("Agents", "Agent", *TITLES.values())
    for agent, cells in stored.fillna("").iterrows():
        row(f"`{agent}`", *cells)


if __name__ == "__main__":
    if sys.argv[1:]:
        folder, part, *only = sys.argv[1:]
        agents = AGENTS + ONLY_ON_TWINS * (part == "twins")
        chosen = [agent for agent in agents if not only or name(agent) in only]
        play = {"twins": twins, "generators": generators, "ladder": ladder}[part]
        play(chosen, Path(folder, part))
    show()
