"""maze-lm: a small language model that is trained from scratch to write a trace, then a route."""
