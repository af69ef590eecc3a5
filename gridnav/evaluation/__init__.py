"""Tasks, the runner, the store, metrics, behaviour and statistics."""
