"""The picture formats, one to a module. `register.py` lists them."""
