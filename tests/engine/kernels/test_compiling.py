import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("folder")


def test_a_kernel_runs_where_no_cache_can_be_written():
    Path("own.py").write_text(
        "from sparsestudio.engine.kernels import pursuit, vectors\n"
        "print([each.kernel(lambda x: x + 1)(1) for each in (pursuit, vectors)])"
    )
    Path("__pycache__").touch()  # a file in the way stops even the administrator
    nowhere = str(Path("__pycache__").absolute())
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere)
    shown = subprocess.run(
        [sys.executable, "own.py"], env=os.environ | homeless, capture_output=True
    )
    assert shown.stdout.strip() == b"[2, 2]"
