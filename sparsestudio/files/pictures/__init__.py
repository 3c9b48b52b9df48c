"""Pictures: what they hold, and how they are read and written in each format."""
