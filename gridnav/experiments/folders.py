"""Which folder of `--out` holds an agent's runs."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from gridnav.evaluation.experiment_config import Entrant, folder_name
from gridnav.evaluation.identity import same_players
from gridnav.evaluation.records import Header
from gridnav.evaluation.store import HEADER, read_header


def agent_folder(
    out: Path, entrant: Entrant, described: Sequence[Mapping[str, Any]], taken: Collection[Path]
) -> Path:
    """The folder named after the agent, or one that it filled under another spelling of its spec.

    An agent with a `name=` has only the folder of that name. `taken` holds the folders of the
    other agents in the same command.
    """
    own = out / folder_name(entrant.identity)
    if entrant.is_named or any(own.glob(f"*/{HEADER}")):
        return own
    same_label = []
    for path in sorted(out.glob(f"*/*/{HEADER}")):
        folder = path.parent.parent
        if folder not in taken and not _is_named(header := read_header(path.parent)):
            if same_players(_with_server(header), described):
                return folder
            if header.agent == entrant.name:  # it has changed since, and will be told so
                same_label.append(folder)
    return same_label[0] if same_label else own


def _is_named(header: Header) -> bool:
    """Format 1 didn't say. There, only a label that looks like a spec can be spelled two ways."""
    return bool(header.labels.get("named", not re.search("[:,]", header.agent)))


def _with_server(header: Header) -> list[dict[str, Any]]:
    """Format 1 stored a server's address only in the label, and only if the spec gave it."""
    found = re.findall(r"base_url\s*=\s*\"?([^,\s\"]+)", header.agent)
    known = {"base_url": found[0].removesuffix("/chat/completions")} if len(found) == 1 else {}
    return [known | policy for policy in header.policies]
