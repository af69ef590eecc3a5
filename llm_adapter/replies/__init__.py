"""What a model wrote, read as an action, a route or a tool call, in linear time."""

# Stored with each run. It goes up whenever some reply would be read differently.
RULES_VERSION = 3
