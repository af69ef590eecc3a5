"""The maze: move rules and BFS, generation, tiers and splits, file formats."""
