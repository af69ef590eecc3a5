"""A small clean file in each maze format."""

PICTURE = "#######\n#S..#G#\n#.#.#.#\n#.#...#\n#######\n"
SOLVED = "#######\n#SXX#E#\n# #X#X#\n# #XXX#\n#######\n"
TEAM = '{"walls": ["..#", "..."], "starts": [[0, 0], [1, 2]], "goals": [[1, 1], [0, 1]]}\n'
CSV = """  cell  ,E,W,N,S
"(1, 1)",1,0,0,1
"(2, 1)",0,0,1,0
"(1, 2)",1,1,0,1
"(2, 2)",1,0,1,0
"(1, 3)",0,1,0,0
"(2, 3)",0,1,0,0
"""
MAP = "type octile\nheight 3\nwidth 4\nmap\n..T.\n.@W.\nGS..\n"
SCEN = """version 1
1\tmaps/yard.map\t4\t3\t0\t0\t3\t0\t5.82842712
0\tmaps/yard.map\t4\t3\t0\t2\t1\t0\t2.41421356
"""

SAMPLES = {
    "own.txt": PICTURE,
    "solved.txt": SOLVED,
    "team.jsonl": TEAM,
    "cells.csv": CSV,
    "yard.map": MAP,
    "yard.scen": SCEN,
}


def write_samples(folder):
    for name, text in SAMPLES.items():
        (folder / name).write_text(text)
