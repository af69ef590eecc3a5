"""Play every shipped agent on every generator, on twins and on the ladder, and print the tables.

    python benchmarks/all_agents.py DIR [AGENT...]

The runs are stored in DIR, and resume from there. Naming agents plays only those.
"""

import sys
from pathlib import Path

from markdown_tables import horizon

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


def half_size(row: dict) -> str:
    if row["beyond"]:
        return f"{'over' if row['beyond'] == 'above' else 'under'} {row['half_size']}"
    low, high = row["half_size_low"], row["half_size_high"]
    ends = "under 3" if low is None else f"{low:.1f}", "no limit" if high is None else f"{high:.1f}"
    return f"{row['half_size']:.1f} [{ends[0]}, {ends[1]}]"


def main(out: Path, only: list[str]) -> None:
    agents = [agent for agent in AGENTS if not only or name(agent) in only]
    on_hard = by_agent(gridnav.probe(agents, tiers="hard", out=out))
    readers = [agent for agent in agents if agent != "maze-lm"]  # 16x16 overflows its context
    on_16 = by_agent(gridnav.probe(readers, tiers=16, out=out)) if readers else {}
    kinds = by_agent(gridnav.compare(agents, tiers="hard", generator=GENERATORS, out=out))
    climbs: dict[str, list[dict]] = {}
    for agent in agents:
        climbs |= by_agent(gridnav.ladder(agent, out=out, max_size=32 if agent in SLOW else 128))

    heading = ["Hard: 3", "7", "15", "Horizon", "16x16: 3", "7", "15", "31", "63", "Horizon"]
    twins = {
        agent: [
            cell
            for rows in filter(None, (on_hard[agent], on_16.get(agent)))
            for cell in (*(f"{row['both_right']:.2f}" for row in rows), f"**{horizon(rows[0])}**")
        ]
        for agent in on_hard
    }
    table(heading, twins)
    scores = {
        agent: [f"{row['reached_goal']:.2f} / {row['optimal']:.2f}" for row in rows]
        + [half_size(climbs[agent][0])]
        for agent, rows in kinds.items()
    }
    table([*(f"`{one}`" for one in GENERATORS), "Half size"], scores)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
