"""Any mix of commands in one folder: it says what they said, in every form, and hides no gap."""

import json
import shutil
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import gridnav
from commands import csv_rows
from gridnav.report.formatting import figure


class Fuse:
    """How many more episodes `Flaky` may begin, and what it then raises."""

    left, error = 0, KeyboardInterrupt


class Flaky(gridnav.Policy):
    def __init__(self):
        self.inner = gridnav.make_policy("no-turning-back")

    def identity(self):
        return gridnav.Identity.of({"policy": "flaky"})

    def start(self, briefing):
        Fuse.left -= 1
        if Fuse.left < 0:
            raise Fuse.error
        return self.inner.start(briefing)

    def act(self, turns):
        return self.inner.act(turns)


ENTRIES = {
    "flaky": lambda: [{"spec": Flaky(), "name": "flaky"}],
    "astar": lambda: ["astar,name=astar"],
    "sweep": lambda: [{"spec": "lookahead", "depth": range(2, 9, 5)}],
    "group": lambda: [
        "dfs,name=first,group=seeds",
        {"spec": Flaky(), "name": "second", "group": "seeds"},
        "greedy,name=third,group=seeds,episodes=2",
    ],
}
NAMES = {
    "flaky": ["flaky"],
    "astar": ["astar"],
    "sweep": ["lookahead depth=2", "lookahead depth=7"],
    "group": ["first", "second", "third"],
}
OPTIONS = {
    "compare": st.fixed_dictionaries(
        {
            "tiers": st.lists(st.sampled_from(["easy", "medium"]), min_size=1, unique=True),
            "generator": st.just("wilson"),  # as the ladder's, so that they share runs
            "episodes": st.sampled_from([2, 5]),
        }
    ),
    "ladder": st.fixed_dictionaries(
        {
            "metric": st.sampled_from(["optimal", "reached_goal"]),
            "max_size": st.sampled_from([4, 6]),
            "episodes": st.sampled_from([2, 5]),
        }
    ),
    "probe": st.fixed_dictionaries({"pairs": st.sampled_from([1, 3])}).flatmap(
        lambda pairs: st.sampled_from(
            [pairs | {"depths": [3, 7]}, pairs | {"climb": True, "max_depth": 15}]
        )
    ),
}
COMMANDS = st.one_of([st.tuples(st.just(kind), options) for kind, options in OPTIONS.items()])


def stored_episodes(folder, agent, tier, repeat):
    """The finished episodes of a run, read from the files with none of gridnav's code."""
    for path in folder.glob("*/*/run.json"):
        header = json.loads(path.read_text())
        if (header["agent"], header["tier"], header["task"].get("repeat", 1)) == (
            agent,
            tier,
            repeat,
        ):
            lines = map(json.loads, path.with_name("episodes.jsonl").read_text().splitlines())
            return {line["index"] for line in lines if "error" not in line}
    return set()


class OneFolder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.folders = [self.root / "out"]
        self.wanted = []  # by the comparisons: an agent, a tier, its episodes and its repeats
        self.last = None

    def teardown(self):
        shutil.rmtree(self.root)

    @rule(
        command=COMMANDS,
        entries=st.lists(st.sampled_from(list(ENTRIES)), min_size=1, max_size=2, unique=True),
        repeats=st.sampled_from([1, 1, 2]),
        fuse=st.sampled_from([1, 3, 7, 999, 999]),
        error=st.sampled_from([KeyboardInterrupt, gridnav.ServiceError]),
    )
    def play(self, command, entries, repeats, fuse, error):
        self.last = command, entries, repeats
        self.run(fuse, error)

    @precondition(lambda self: self.last)
    @rule()
    def resume(self):
        assert self.run(999, KeyboardInterrupt).complete

    @precondition(lambda self: self.last and len(self.folders) < 2)
    @rule()
    def copy(self):
        before = gridnav.Results.load(self.folders)
        self.folders.append(shutil.copytree(self.folders[0], self.root / "copy"))
        assert str(gridnav.Results.load(self.folders)) == str(before)

    def run(self, fuse, error):
        (kind, options), entries, repeats = self.last
        Fuse.left, Fuse.error = fuse, error
        agents = [agent for entry in entries for agent in ENTRIES[entry]()]
        self.wanted += [
            (name, tier, 2 if name == "third" else options["episodes"], repeats)
            for entry in entries
            for name in NAMES[entry]
            for tier in options.get("tiers", ())
        ]
        out = self.folders[0]
        try:
            said = getattr(gridnav, kind)(
                agents, **options, repeats=repeats, split="val", out=out, quiet=True
            )
        except KeyboardInterrupt:
            assert not gridnav.Results.load(out).complete
            return None
        (loaded, *_) = (
            one for one in gridnav.Results.load(out).experiments[::-1] if one.kind == kind
        )
        assert str(loaded) == str(said)
        for grouped in (False, True):
            assert loaded.rows(grouped=grouped) == said.rows(grouped=grouped)
        whole = gridnav.Results.load(out).rows("compare", grouped=True)
        exported = csv_rows(out / "results.csv") if whole else []
        assert {(row["agent"], row["tier"], row["complete"]) for row in exported} == {
            (row["agent"], row["column"], str(row["complete"])) for row in whole
        }
        return said

    @precondition(lambda self: self.last)
    @invariant()
    def no_cell_is_complete_unless_its_plan_was_played(self):
        loaded = gridnav.Results.load(self.folders)
        apart, pooled = loaded.rows("compare"), loaded.rows("compare", grouped=True)
        assert not any("#" in row["agent"] for row in apart)
        for name, tier, episodes, repeats in self.wanted:
            found = (stored_episodes(self.folders[0], name, tier, 1 + n) for n in range(repeats))
            rows = [
                row
                for row in apart
                if (row["agent"], row["tier"]) == (name, tier) and row.get("repeats", 1) >= repeats
            ]
            if not all(one >= set(range(episodes)) for one in found):
                assert not loaded.complete
                assert not all(row["complete"] for row in rows)
            else:
                assert any(
                    not row["complete"] or row["episodes"] >= episodes * repeats for row in rows
                )
        for row in pooled:
            if row["agent"] == "seeds" and row["complete"]:
                assert row["episodes"] == 3 * 2 * row.get("repeats", 1)
        for row in loaded.rows("ladder", grouped=True):
            if row["agent"] == "seeds" and row["complete"]:
                assert {rung["episodes"] for rung in row["rungs"]} == {6 * row.get("repeats", 1)}

    @precondition(lambda self: self.last)
    @invariant()
    def every_form_agrees(self):
        loaded = gridnav.Results.load(self.folders)
        terminal = " ".join(str(loaded).split())
        for kind, metric in (("compare", "score"), ("probe", "both_right")):
            rows = loaded.rows(kind, grouped=True)
            assert len(loaded.table(kind, grouped=True)) == len(rows)
            forms = [loaded.to_markdown(metric), loaded.to_latex(metric)] if rows else []
            for row in rows:
                low, high = row[f"{metric}_low"], row[f"{metric}_high"]
                mean = figure(row[metric]) if row["complete"] else "incomplete"
                shown = "no result" if row[metric] is None else f"{mean} [{low:.2f}, {high:.2f}]"
                for form in forms:
                    lines = [line.strip("| ") for line in form.splitlines()]
                    assert any(line.startswith(row["agent"]) and shown in line for line in lines)
        for caveat in loaded.caveats():
            assert caveat in terminal
            assert caveat in loaded.method()


def test_one_folder(without_plots):
    OneFolder.TestCase.settings = settings(
        max_examples=8,
        stateful_step_count=6,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    OneFolder.TestCase().runTest()
