"""Is the time to read a reply linear in its length, whatever the reply repeats?

    python -m benchmarks.speed.reply_reading

Each reply is read at two lengths. Linear time makes their ratio 16, and quadratic time 256.
The command fails at a ratio of 80.
"""

import timeit

from tests.llm_adapter.test_replies import read_every_way

SHORT, LONG = 4_000, 64_000
PIECES = ["#", "#.", " ", "\n", "<think>", "move: ", "UP ", "Action:", "{", "[", "1", "*", "a"]
PIECES += ["(", "1. UP\n", "Go up. ", "Route: UP. ", "not #UP# ", "<|", ", ", "- x\n", "Wait. "]
PIECES += ["\nRoute: UP", "UP, UP\n", "a:\n", "UP,\n", "1 "]


def seconds(piece, length):
    reply = f"x{piece * (length // len(piece))}x"
    return min(timeit.repeat(lambda: read_every_way(reply), number=1, repeat=3))


if __name__ == "__main__":
    times = {piece: (seconds(piece, SHORT), seconds(piece, LONG)) for piece in PIECES}
    for piece, (short, long) in sorted(times.items(), key=lambda item: item[1][1]):
        print(f"{piece!r:16} {long:.3f} s for {LONG:,} characters; ratio {long / short:.0f}")
    if slow := [piece for piece, (short, long) in times.items() if long >= 80 * max(short, 0.002)]:
        raise SystemExit(f"The time is not linear for {slow}")
