"""Runs the command line, for `python -m sparsestudio`."""

import sys

from .cli import main

sys.exit(main())
