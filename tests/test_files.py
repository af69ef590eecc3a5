import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import gridnav


def test_two_writers_at_once_both_succeed_and_leave_one_whole_text(tmp_path, monkeypatch):
    both_have_written = Barrier(2, timeout=10)
    monkeypatch.setattr(os, "fsync", lambda _: both_have_written.wait())
    path, texts = tmp_path / "table.csv", ["a" * 100, "b" * 10]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(gridnav.write_atomically, [path, path], texts))
    assert path.read_text() in texts
    assert list(tmp_path.iterdir()) == [path]
