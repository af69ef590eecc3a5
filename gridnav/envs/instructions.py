"""The rules of the maze in words, for policies that read text."""

from gridnav.envs.options import Setting
from gridnav.envs.text import TextStyle

HIT_WALL = "That move was blocked by a wall, so you stayed where you were."
COLLIDED = "That move was blocked by another agent, so you stayed where you were."


def instructions(
    setting: Setting,
    style: TextStyle,
    max_turns: int,
    *,
    team: bool = False,
    legend: str | None = None,
) -> str:
    """The goal, the moves and how to read the text. How to answer is left to the policy.

    A `legend` takes the place of the key to the picture's characters.
    """
    drawn = not style.neighbours and (setting.view == "full" or setting.view_radius > 0)
    lines = [
        f"You are in a maze. Reach the goal in as few turns as you can; you have {max_turns}.",
        f"Positions are (row, col), counted from {style.number((0, 0))} at the top left.",
        f"A move goes one {setting.moves}: UP lowers the row, DOWN raises it, LEFT lowers the "
        "column and RIGHT raises it. A move into a wall uses up the turn.",
    ]
    if legend is not None:
        lines, drawn = lines + legend.splitlines(), False
    if drawn:
        unseen = ", ? is out of sight" if setting.view == "local" else ""
        others = ", A is another agent" if team else ""
        lines.append(
            f"In the picture, # is wall, . is floor, S is your start, G is your goal{unseen}"
            f"{others} and @ is you."
        )
    if drawn and setting.moves == "cell":
        lines.append(
            "Cells are every second character of every second line, with a wall or an opening "
            "between each two, so a move goes two characters."
        )
    if setting.view == "local":
        lines.append("You see only the walls around you, so remember where you have been.")
    if team:
        meeting = (
            "Two agents can't share a position or pass through each other: both lose the turn."
            if setting.collisions == "block"
            else "Agents pass through each other."
        )
        lines.append(
            "Other agents move at the same time, and each leaves on reaching its own goal. "
            f"{meeting} STAY waits for a turn."
        )
    return "\n".join(lines)
