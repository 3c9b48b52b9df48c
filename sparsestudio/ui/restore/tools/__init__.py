"""The controls of each task: made from its declarations, or a module of its own if it needs more."""
