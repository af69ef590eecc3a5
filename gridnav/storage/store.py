"""A run's folder: `run.json`, an append-only `episodes.jsonl`, transcripts and journals."""

import contextlib
import fnmatch
import json
import math
import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pydantic

from gridnav.agents.identity import Change, Identity, code_changes, differences, team_changes
from gridnav.agents.usage import PRICES
from gridnav.errors import GridnavError
from gridnav.files import lock_folder, read_versioned, write_atomically, writing
from gridnav.storage import legacy
from gridnav.storage.journal import journal_path, journalled
from gridnav.storage.metrics import episode_metrics
from gridnav.storage.readers import reader_of
from gridnav.storage.readers.base import Reader
from gridnav.storage.records import FORMAT, TASK_METRICS, Earlier, Header, Record, Transcript

HEADER, EPISODES = "run.json", "episodes.jsonl"
_TRANSCRIPT = pydantic.TypeAdapter(Transcript)


def find_runs(folder: Path) -> list[Path]:
    """The run folders at or under `folder`."""
    return [path.parent for path in find_files(folder, HEADER)]


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The files of that name under `folder`. Links are followed, and no folder is read twice."""
    found, seen = [], set()
    for place, inner, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner.sort()
        found += [Path(place, name) for name in fnmatch.filter(names, pattern)]
    return sorted(found)


def experiment_of(folder: Path | None) -> Path | None:
    """The `--out` folder of a run that is stored as OUT/AGENT/TIER."""
    return folder and folder.absolute().parent.parent


def read_header(folder: Path) -> Header:
    """A run's settings. Raises if they are missing, damaged or of a newer format."""
    path = folder / HEADER
    if not path.exists():
        raise GridnavError(f"{folder} is not a run's folder: it has no {HEADER}")
    try:
        return Header.model_validate(read_versioned(path, FORMAT))
    except pydantic.ValidationError as error:
        raise GridnavError(f"{path} is damaged: {cause_of(error)}") from None


def read_records(folder: Path) -> dict[int, Record]:
    """The latest record of each episode. A last line that a kill cut short is dropped."""
    path, header = folder / EPISODES, read_header(folder)
    reader = reader_of(header)
    records: dict[int, Record] = {}
    for number, line in enumerate(_lines(path), 1):
        if not line.strip() or _is_torn(line):
            continue
        try:
            record = _parse(line)
            _check_facts(header, reader, record)
            if record.index in records and records[record.index].error is None:
                raise ValueError(f"episode {record.index} is there twice")
        except ValueError as error:
            raise GridnavError(
                f"{path}, line {number}, is damaged: {cause_of(error)}. "
                "Delete that line, and the same command plays what is missing."
            ) from None
        records[record.index] = record
    return records


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from file
    except FileNotFoundError:
        return
    except OSError as error:
        raise GridnavError(f"can't read {path}: {error.strerror or error}") from None


def _parse(line: bytes) -> Record:
    try:
        return Record.model_validate(json.loads(line, object_pairs_hook=_interned))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _interned(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Records repeat their keys, choices and rows of tiles. Sharing them saves much memory."""
    return {
        sys.intern(key): [sys.intern(item) if type(item) is str else item for item in value]
        if type(value) is list
        else value
        for key, value in pairs
    }


def _check_facts(header: Header, reader: Reader, record: Record) -> None:
    """Raise ValueError unless a finished episode holds what its scores are derived from."""
    if record.error is not None:
        return
    if len(record.seats) != len(header.seats):
        raise ValueError(f"it has {len(record.seats)} seats, and the run {len(header.seats)}")
    if any(len(seat.choices) != len(seat.kinds) for seat in record.seats):
        raise ValueError("its choices and their kinds differ in number")
    try:
        math.fsum(episode_metrics(reader, record).values())
    except (LookupError, TypeError, ArithmeticError) as error:
        raise ValueError(f"it can't be scored ({cause_of(error)})") from None


def _is_torn(line: bytes) -> bool:
    """Whether a write was cut short here. A line that lacks only its line break is whole."""
    if line.endswith(b"\n"):
        return False
    try:
        _parse(line)
    except ValueError:
        return True
    return False


def cause_of(error: Exception) -> str:
    """What is wrong with a stored file, in a few words."""
    if isinstance(error, pydantic.ValidationError):
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def _transcript_path(folder: Path, index: int) -> Path:
    return folder / "transcripts" / f"{index:06d}.json"


def read_transcript(folder: Path, index: int) -> Transcript | None:
    """An episode's transcript, if it has one."""
    path = _transcript_path(folder, index)
    try:
        return _TRANSCRIPT.validate_python(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise GridnavError(f"{path} is damaged: {cause_of(error)}") from None


def check_resumable(
    folder: Path, new: Header, agents: Sequence[Identity] = (), *, allow_edits: bool = False
) -> list[Change]:
    """Raise unless the agents may go on with the folder's run, and return what differs even so.

    With no agents, only the task is compared. A run that holds no result and no reply, as after
    a mistyped model name, gives way to any other.
    """
    if not (folder / HEADER).exists():
        if (folder / EPISODES).exists():
            raise GridnavError(f"{folder} has {EPISODES} but no {HEADER}; choose another folder")
        return []
    stored = read_header(folder)
    found = list(differences(stored.task, json.loads(json.dumps(new.task)), "task"))
    found += code_changes(stored.task_digests, new.task_digests)
    found += team_changes(stored.identities(), agents) if agents else []
    allowed = ("address", "code") if allow_edits else ("address",)
    refused = [change for change in found if change.kind not in allowed]
    opaque = [kind for agent in agents for kind in agent.opaque]
    # A policy that learns is no longer the one that played here, and a counter of calls is.
    if any(getattr(one.digests, "played_in", set()) - {experiment_of(folder)} for one in agents):
        opaque.append("a value that it has changed while it played elsewhere")
    is_unsure = opaque and not (new.labels.get("named") or allow_edits)
    if not (refused or is_unsure) or is_empty(folder):
        return found
    if not refused:
        raise GridnavError(
            f"{folder} holds a run, and gridnav can't tell whether this agent played it, since its "
            f"code uses {opaque[0]}. Give the agent a name=: {stored.agent!r} if it is "
            "the same agent, and any other if it is not."
        )
    listed = "; ".join(list(dict.fromkeys(map(str, refused)))[:8])
    advice = "Undo the change to go on with that run, or start another with a new name= or --out"
    if all(change.kind == "code" for change in refused):
        advice += ". If the edit changes no move, add --allow-edits"
    raise GridnavError(f"{folder} holds a run with other settings: {listed}. {advice}.")


def is_empty(folder: Path) -> bool:
    """Whether a folder holds no result and no reply."""
    if not (folder / HEADER).exists():
        return True
    records = read_records(folder).values()
    paid = any(seat.usage for record in records for seat in record.seats)
    return not (paid or journalled(folder) or any(record.error is None for record in records))


def discard_if_empty(folder: Path) -> None:
    """Remove a run that holds no result and no reply."""
    if (folder / HEADER).exists() and is_empty(folder):
        with writing(folder):
            (folder / EPISODES).unlink(missing_ok=True)
            (folder / HEADER).unlink()


class Writer:
    """Appends to a run. `records` is what the folder held when it was opened."""

    def __init__(self, folder: Path, descriptor: int, records: dict[int, Record]) -> None:
        self.records = records
        self._folder, self._descriptor = folder, descriptor

    def append(self, record: Record, transcript: Transcript | None) -> None:
        """Store an episode. Its line goes last, so that no record lacks its transcript."""
        # ASCII, since a model's text can hold lone surrogates, which UTF-8 can't.
        line = json.dumps(record.model_dump(exclude_defaults=True), separators=(",", ":")) + "\n"
        with writing(self._folder):
            if transcript is not None:
                path = _transcript_path(self._folder, record.index)
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, json.dumps(transcript, default=str))
            unwritten = line.encode()
            while unwritten:
                unwritten = unwritten[os.write(self._descriptor, unwritten) :]
            if transcript is not None or any(seat.usage for seat in record.seats):
                os.fsync(self._descriptor)  # slow, but this episode may have cost money
                if record.error is None:
                    journal_path(self._folder, record.index).unlink(missing_ok=True)


@contextlib.contextmanager
def open_run(
    folder: Path, header: Header, agents: Sequence[Identity], *, allow_edits: bool = False
) -> Iterator[Writer]:
    """Create or resume a run, as its only writer. `header` takes on what the stored one knows."""
    with lock_folder(folder), contextlib.ExitStack() as stack:
        changes = check_resumable(folder, header, agents, allow_edits=allow_edits)
        stored, records = header, {}
        if changes:
            discard_if_empty(folder)
        if (folder / HEADER).exists():
            before, records = read_header(folder), read_records(folder)
            done = {index for index, record in records.items() if record.error is None}
            new = [versions for versions in header.versions if versions not in before.versions]
            plays_more = not done.issuperset(range(header.episodes))
            header.versions = before.versions + (new if plays_more else [])
            header.policies = list(map(_with_what_was_known, before.policies, header.policies))
            if legacy.has_unrecorded_code(before.format, before.policies, header.policies):
                changes.append(Change("", "unrecorded", "", "code"))
            header.earlier = _earlier(before.earlier, changes, done | journalled(folder))
            before.labels.pop(TASK_METRICS, None)  # the task as it is now says what to report
            kept: dict[str, Any] = {"episodes": max(header.episodes, before.episodes)}
            stored = header.model_copy(update=kept | {"labels": before.labels | header.labels})
        with writing(folder):
            write_atomically(folder / HEADER, json.dumps(stored.model_dump(), indent=2) + "\n")
            file = stack.enter_context((folder / EPISODES).open("ab+", buffering=0))
            _end_last_line(folder / EPISODES)
            for index in journalled(folder):  # a kill can come just before a journal is removed
                if index in records and records[index].error is None:
                    journal_path(folder, index).unlink()
        yield Writer(folder, file.fileno(), records)


def _with_what_was_known(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A policy's new description, with the stored prices and served model if it names none."""
    kept = ["serves"] if any(name in given for name in PRICES) else ["serves", *PRICES]
    return given | {name: stored[name] for name in kept if name in stored and name not in given}


def _earlier(known: list[Earlier], changes: Sequence[Change], played: set[int]) -> list[Earlier]:
    """Which episodes were played otherwise than the run now goes on."""
    for kind in ("address", "code"):
        if own := [change for change in changes if change.kind == kind]:
            was, now = (" ".join(dict.fromkeys(str(one[side]) for one in own)) for side in (1, 2))
            told = {index for one in known if one.kind == kind for index in one.episodes}
            known = [*known, Earlier(kind=kind, value=was, episodes=sorted(played - told))]
            known = [one for one in known if one.episodes and one.value != now]
    return known


def _end_last_line(path: Path) -> None:
    """Finish a last line that lacks only its line break, and remove one that is torn."""
    for last in deque(_lines(path), maxlen=1):
        if _is_torn(last):
            os.truncate(path, path.stat().st_size - len(last))
        elif not last.endswith(b"\n"):
            with path.open("ab") as file:
                file.write(b"\n")
