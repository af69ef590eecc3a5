"""Tensor and text observations, and the Gymnasium, vector and PettingZoo envs."""
