"""Images, models and recipes, to and from disk."""
