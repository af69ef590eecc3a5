"""EnvPool's FourRooms, in the best of its thread and batch settings."""

import envpool
import numpy as np
from timing import main, rate

ENVS = 1024


def _rate(threads: int, batch: int) -> float:
    envs = envpool.make_gymnasium(
        "MiniGrid-FourRooms-v0", num_envs=ENVS, batch_size=batch, num_threads=threads
    )
    envs.async_reset()
    actions = np.random.default_rng(0).integers(0, 3, (101 * ENVS // batch, batch), np.int32)

    def work() -> int:
        for row in actions:
            envs.send(row, envs.recv()[-1]["env_id"])
        return actions.size

    return rate(work)


def vector() -> float:
    return max(_rate(threads, batch) for threads, batch in ((1, ENVS), (2, ENVS), (1, ENVS // 4)))


main(vector)
