"""The policy protocol, the search agents, and the specs that name agents."""
