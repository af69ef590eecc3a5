"""A dataset of first prompts, as rows that Hugging Face's `datasets` loads."""

import itertools
import logging
from typing import Any

import gridnav
from llm_adapter.text_env import TextEnv
from llm_adapter.text_inputs import refuse

_MOST_ROWS = 1_000_000
_SEEDS_WITHOUT_NEWS = 5_000


def dataset(num_examples: int, *, seed: int = 0, **options: Any) -> list[dict[str, Any]]:
    """Make a list of distinct mazes, each with its first prompt and its seed.

    A smaller dataset is the beginning of a larger one. Load the rows with
    `datasets.Dataset.from_list(rows, on_mixed_types="use_json")`, so that tools and images fit.

    Args:
        num_examples: How many rows.
        seed: The first row's seed. Later rows count up from it, and skip repeated mazes.
        **options: The options of `TextEnv`. The default split is `train`.

    Returns:
        A dict for each maze. `prompt` is what `TextEnv(**options).reset(seed=seed)` returns for
            the row's `seed`. `maze` is the picture, and `max_turns` is the turn limit. With the
            strategy `tools`, there is also `tools`. There are fewer rows if the mazes run out.

    Raises:
        GridnavError: If the number or an option is wrong.

    Examples:
        >>> (row,) = llm_adapter.dataset(1, maze_sizes="easy", strategy="plan")
        >>> list(row)
        ['prompt', 'seed', 'maze', 'max_turns']
    """
    if num_examples not in range(1, _MOST_ROWS + 1):
        raise gridnav.GridnavError(f"a dataset has 1 to {_MOST_ROWS:,} rows, not {num_examples!r}")
    refuse(options, ["task"], "dataset draws its mazes by seed")
    env, rows, last_new = TextEnv(**options), {}, seed
    env.reset(seed=seed)  # refuses a wrong one
    for number in itertools.count(seed):
        prompt = env.reset(seed=number)
        if (maze := str(env.maze)) not in rows:
            rows[maze] = {
                "prompt": prompt,
                "seed": number,
                "maze": maze,
                "max_turns": env.max_turns,
            }
            rows[maze] |= {"tools": env.tools} if env.tools else {}
            last_new = number
        if len(rows) == num_examples:
            break
        if number - last_new > _SEEDS_WITHOUT_NEWS:
            logging.getLogger(__name__).warning("Found only %d distinct mazes.", len(rows))
            break
    return list(rows.values())
