"""What every trainer shares: the run's folder, its checkpoints, and what it shows."""
