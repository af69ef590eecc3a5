"""The networks. Each gives one logit for each action, and a value."""

from gridnav_baselines.config import AnyNetworkConfig
from gridnav_baselines.networks.base import Network
from gridnav_baselines.networks.cnn import DefaultCnn
from gridnav_baselines.networks.conv import RecurrentConv
from gridnav_baselines.networks.explorer import Explorer
from gridnav_baselines.networks.latch import LatchNetwork
from gridnav_baselines.networks.planner import Planner
from gridnav_baselines.networks.team import TeamNetwork
from gridnav_baselines.networks.user_network import OwnNetwork

_NETWORKS: dict[str, type[Network]] = {
    "planner": Planner,
    "conv": RecurrentConv,
    "latch": LatchNetwork,
    "cnn": DefaultCnn,
    "explorer": Explorer,
    "team": TeamNetwork,
    "py": OwnNetwork,
}


def network_class(kind: str) -> type[Network]:
    """The class behind a config's `kind`."""
    return _NETWORKS[kind.partition(":")[0]]


def build_network(config: AnyNetworkConfig, shape: tuple[int, int]) -> Network:
    """A new network. `shape` is the height and width of the training env's observations."""
    return network_class(config.kind)(config, shape)
