import os
import signal
from pathlib import Path

import pytest

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # an unguarded start of Ray is an error
os.environ.update(RAY_worker_niceness="0")  # or the tests that run beside it starve its workers
os.environ.pop("RAY_ADDRESS", None)
# A shell's background job inherits an ignored SIGINT, and some tests press Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Their tests need a model, Ray, Java or a browser, or they start many processes or draw many
# reports. A single such test in another file is marked `slow`.
SLOW_FILES = """
    baselines cli/test_play.py evaluation/test_faults.py report/test_page.py report/test_replays.py
    experiments/test_identity.py experiments/test_journal.py experiments/test_notebook.py
    experiments/test_results.py experiments/test_spending.py experiments/test_ladder.py
    experiments/test_plans.py experiments/test_half_depth.py experiments/test_one_folder.py
    experiments/test_incomplete.py llm_adapter/test_architectures.py llm_adapter/test_finetune.py
    llm_adapter/test_finetune_support.py llm_adapter/test_images.py llm_adapter/test_local.py
    llm_adapter/test_llama_server.py llm_adapter/test_maze_lm.py llm_adapter/test_own_parts.py
    llm_adapter/test_server.py llm_adapter/test_server_faults.py llm_adapter/test_twc.py
    llm_adapter/test_own_trainer.py llm_adapter/test_maze_lm_rl.py
    release test_api.py test_conventions.py test_docs.py test_examples.py test_extras.py
    test_inspect.py llm_adapter/test_inspect_backend.py cli/test_mcp.py
"""

collect_ignore = ["environments"]  # `make test` runs each in a Python environment of its own


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_configure(config):
    if config.option.quick:
        config.option.markexpr = "not slow"


def pytest_ignore_collect(collection_path, config):
    """Slow files are not even imported, since importing torch and Ray takes seconds."""
    slow = (Path(__file__).parent / name for name in SLOW_FILES.split())
    return (config.option.quick and collection_path in slow) or None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With GRIDNAV_NO_SKIPS set, as in CI, a skipped test fails."""
    report = yield
    if report.skipped and os.environ.get("GRIDNAV_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture
def without_plots(monkeypatch):
    """Reports get no plots, which take most of their time."""
    monkeypatch.setattr("gridnav.report.write.plots", lambda findings: [])


@pytest.fixture(autouse=True)
def _own_modules_apart(monkeypatch):
    """An edit to one test's module would otherwise make gridnav forget those of all tests."""
    monkeypatch.setattr("gridnav.user_code._IMPORTED", {})
