"""Pictures and models, to and from disk."""
