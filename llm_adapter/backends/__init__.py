"""Where replies come from. No back end knows the strategy or the game."""
