"""The kinds of metadata, one to a module. Each is carried as it was read, as far as it can be."""
