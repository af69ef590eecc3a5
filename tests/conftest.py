import os

import pytest

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # an unguarded start of Ray is an error
os.environ.update(RAY_worker_niceness="0")  # or the tests that run beside it starve its workers
os.environ.pop("RAY_ADDRESS", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With GRIDNAV_NO_SKIPS set, as in CI, a skipped test fails."""
    report = yield
    if report.skipped and os.environ.get("GRIDNAV_NO_SKIPS"):
        report.outcome = "failed"
    return report
