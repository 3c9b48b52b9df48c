"""The tasks, one module or folder each: settings, degradation, what is measured, and a trial."""
