import pytest

from rl_runs import run_script


@pytest.fixture(scope="session")
def ppo_run(tmp_path_factory):
    """The real script, shortened. Gives the run's folder and the finished process."""
    folder = tmp_path_factory.mktemp("ppo")
    done = run_script("train_ppo.py", "--steps", "12000", "--out", "run", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "run", done


@pytest.fixture(scope="module")
def ray_running():
    from gridnav_baselines.ray_start import running_ray

    with running_ray("local"):
        yield
