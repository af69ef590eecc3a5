"""The declaration of a task's metric, which is stored with each run."""

import math
from dataclasses import KW_ONLY, dataclass

from gridnav.errors import GridnavError


@dataclass(frozen=True)
class Metric:
    """A metric of a task, which gets a table of its own in the results and the report.

    List it in `Task.reported_metrics`, and give its value in `Episode.outcome`. It is stored with
    the run, so a report can be made later without the task's code.

    Args:
        name: The key in the outcome's `scores`, and the column in JSON and CSV.
        title: The heading in tables. By default it is made from the name.
        higher_is_better: If false, the heading says "lower is better". Agents are always ranked by
            `score`, for which higher is better.
        bounds: The lowest and the highest possible value. They limit the confidence interval.
        binary: Whether every value is 0 or 1. The mean then gets Wilson's confidence interval.
        description: A sentence that explains the metric in the report.

    Raises:
        GridnavError: If the name is not an identifier, the bounds are not a range, or `score` is
            declared as lower is better.

    Examples:
        >>> gridnav.Metric("wasted_guesses", higher_is_better=False).heading
        'Wasted guesses (lower is better)'
    """

    name: str
    title: str = ""
    _: KW_ONLY
    higher_is_better: bool = True
    bounds: tuple[float, float] | None = None
    binary: bool = False
    description: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise GridnavError(
                f"a metric's name has letters, digits and underscores, not {self.name!r:.80}"
            )
        if self.name == "score" and not self.higher_is_better:
            raise GridnavError(
                "agents are ranked by score, so higher must be better; report a cost as a metric "
                "with another name"
            )
        if self.binary:
            object.__setattr__(self, "bounds", (0, 1))
        match self.bounds:
            case None:
                pass
            case (int() | float() as low, int() | float() as high) if 0 < high - low < math.inf:
                object.__setattr__(self, "bounds", (low, high))
            case _:
                raise GridnavError(
                    f"the bounds of {self.name} are two finite numbers, the lower first, "
                    f"not {self.bounds!r:.80}"
                )

    @property
    def heading(self) -> str:
        """The title as tables show it, with a note if lower is better."""
        title = self.title or self.name.replace("_", " ").capitalize()
        return title if self.higher_is_better else f"{title} (lower is better)"
