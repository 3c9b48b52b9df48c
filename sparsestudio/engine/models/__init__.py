"""The families of sparse models: how each restores, and how it is learned."""
