"""gridnav's mazes for OpenEnv. The command `grid-nav-openenv` starts the server."""
