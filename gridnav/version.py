"""The version, which only pyproject.toml states."""

from importlib.metadata import version

__version__: str = version("gridnav")
"""The version of gridnav that is installed, such as `0.1.0`."""
