"""Limits on input, all far above real use. Input past one is refused before any work."""

MAX_CELLS_A_SIDE = 512
MAX_TILES_A_SIDE = 2 * MAX_CELLS_A_SIDE + 1
MAX_AGENTS = 1024
MAX_EPISODES = 1_000_000
MAX_ENVS = 2**20
MAX_TURNS = 10_000_000
MAX_OBSERVATION_BYTES = 2**31  # of one step, over all envs and agents
MAX_FILE_BYTES = 256 * 2**20
MAX_CONFIG_BYTES = 2**20
MAX_SPEC_CHARACTERS = 100_000
MAX_CONCURRENCY = 1024
MAX_REPEATS = 1024
MAX_SWEEP = 256  # agents from one entry of a config
