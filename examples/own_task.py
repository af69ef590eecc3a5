"""A task of your own, with a metric of its own: guess a number from 1 to 7.

python own_task.py
gridnav compare --task py:own_task:Guessing --agent random --out runs/guessing
"""

import gridnav

NUMBERS = tuple("1234567")


class Guess(gridnav.Episode):
    """One game. After each guess, the agent is told which numbers are still possible."""

    def __init__(self, secret, max_turns):
        self.description = {"secret": secret}  # stored, and never shown to the agent
        self.max_turns = max_turns
        self.active = [0]  # the seats that still play
        self.secret, self.possible = secret, NUMBERS
        self.texts = [f"Possible: {' '.join(NUMBERS)}"]
        self.won, self.wasted = False, 0

    def instructions(self, seat):
        return f"Find my number, from 1 to 7, in at most {self.max_turns} guesses."

    def observe(self, seat):
        return self.texts[-1], NUMBERS, ""  # the observation, the choices, and any feedback

    def step(self, decisions):
        guess = decisions[0].choice  # None if a model's reply held no guess
        self.won = guess == self.secret
        if guess not in self.possible:
            self.wasted += 1
        elif guess < self.secret:
            self.possible = [number for number in self.possible if number > guess]
        elif guess > self.secret:
            self.possible = [number for number in self.possible if number < guess]
        self.texts.append("Right." if self.won else f"Possible: {' '.join(self.possible)}")
        if self.won or decisions[0].kind == "give_up" or len(self.texts) > self.max_turns:
            self.active = []

    def outcome(self, seat):
        scores = {"score": float(self.won), "wasted_guesses": self.wasted}
        return {"scores": scores, "observations": self.texts}  # the report replays the texts


class Guessing(gridnav.Task):
    """Each of the seven numbers is the secret in turn."""

    tier = "digits"  # the column in the table
    setting = gridnav.Setting(game="guessing", encodings=("text",))
    reported_metrics = (
        gridnav.Metric(
            "wasted_guesses",
            higher_is_better=False,
            description="A guess is wasted if an earlier answer had ruled it out.",
        ),
    )

    def __init__(self, seed=42, episodes=28, max_turns=3):
        self.seed, self.episodes, self.max_turns = seed, episodes, max_turns

    def __len__(self):
        return self.episodes

    def describe(self):
        """Every setting that affects the results. A stored run resumes only if these match."""
        return {"game": "guessing", "seed": self.seed, "max_turns": self.max_turns}

    def start(self, index, policies):
        return Guess(NUMBERS[index % len(NUMBERS)], self.max_turns)


def binary_search(text):
    possible = text.split()[1:]
    return possible[len(possible) // 2]


if __name__ == "__main__":
    agents = [gridnav.Policy.from_function(binary_search, encoding="text"), "random"]
    gridnav.compare(agents, task="py:own_task:Guessing", out="runs/guessing").show()
