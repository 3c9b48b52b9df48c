"""The Python interface: thin functions over the workflows. The package's top level exports them."""
