"""The networks. Each gives one logit for each action, and a value."""

from typing import TYPE_CHECKING

from gridnav_baselines.networks.base import Network
from gridnav_baselines.networks.cnn import DefaultCnn
from gridnav_baselines.networks.conv import RecurrentConv
from gridnav_baselines.networks.explorer import Explorer
from gridnav_baselines.networks.planner import Planner
from gridnav_baselines.networks.team import TeamNetwork

if TYPE_CHECKING:
    from gridnav_baselines.config import NetworkConfig

NETWORKS: dict[str, type[Network]] = {
    "planner": Planner,
    "conv": RecurrentConv,
    "cnn": DefaultCnn,
    "explorer": Explorer,
    "team": TeamNetwork,
}


def build_network(config: "NetworkConfig", shape: tuple[int, int]) -> Network:
    """A new network. `shape` is the height and width of the training env's observations."""
    return NETWORKS[config.kind](config, shape)
