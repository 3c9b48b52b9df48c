"""From a fresh checkout: `python3 start.py` opens the studio, and `python3 start.py test` tests it.

The first run makes the environment .venv and installs into it. Other arguments go to `sparsestudio`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("SparseStudio needs Python 3.11 or newer.")
is_test = sys.argv[1:2] == ["test"]
stamp = ROOT / ".venv" / ("tests" if is_test else "studio")
wanted = (ROOT / "pyproject.toml").read_bytes()
if not (stamp.exists() and stamp.read_bytes() == wanted):
    print("Installing into .venv; this happens once.", flush=True)
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "-q", "-e", ".[test]" if is_test else "."], cwd=ROOT
    ):
        sys.exit("The installation failed; pip gives the cause above.")
    stamp.write_bytes(wanted)
if is_test:
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", *sys.argv[2:]], cwd=ROOT))
sys.exit(subprocess.call([PYTHON, "-m", "sparsestudio", *sys.argv[1:]]))
