"""RLlib baselines."""
