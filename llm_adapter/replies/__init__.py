"""What a model wrote, read as an action, a route or a tool call, in linear time."""
