"""Arrays in, arrays out: the mathematics, with no Qt and no files."""
