import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gridnav_baselines.search_picture import show_search


def test_the_coloured_area_grows_from_panel_to_panel(tmp_path):
    flags = ["--tier", "hard", "--generator", "prim", "--out", str(tmp_path / "search.png")]
    assert CliRunner().invoke(show_search, flags).exit_code == 0
    pixels = np.asarray(Image.open(tmp_path / "search.png").convert("RGB"), int)
    coloured = [(np.ptp(panel, axis=2) > 40).sum() for panel in np.split(pixels, 4, axis=1)]
    assert 0 < coloured[0] < coloured[1] < coloured[2] < coloured[3]


@pytest.mark.parametrize("agent", ["bfs", "ppo-conv"])
def test_other_agents_are_refused(tmp_path, agent):
    result = CliRunner().invoke(show_search, ["--agent", agent, "--out", str(tmp_path / "a.png")])
    assert (result.exit_code, "of kind latch" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
