"""Images, settings, runs, threads, errors, and small helpers on arrays."""
