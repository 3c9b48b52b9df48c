"""From a fresh checkout: `python3 start.py` opens the studio, and `python3 start.py test` tests it.

The first run makes the environment .venv and installs into it. Other arguments go to `sparsestudio`.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def has_pip():
    try:
        return not subprocess.run([PYTHON, "-m", "pip", "-V"], capture_output=True).returncode
    except OSError:
        return False


def make_environment():
    """Makes .venv, or mends one that is half made or has lost its Python. Its packages stay."""
    for stale in (VENV / "studio", VENV / "tests", *VENV.glob("bin/python*")):
        stale.unlink(missing_ok=True)
    # The command links to the interpreter. A copy, as venv.create makes, may miss its libraries.
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Making .venv failed. On Debian or Ubuntu, run: sudo apt install python3-venv")


if sys.version_info < (3, 14):  # noqa: UP036
    sys.exit("SparseStudio needs Python 3.14 or newer.")
is_test = sys.argv[1:2] == ["test"]
stamp = VENV / ("tests" if is_test else "studio")
wanted = (ROOT / "pyproject.toml").read_bytes()
if not (PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted):
    print("Installing into .venv; this happens once.", flush=True)
    if not has_pip():
        make_environment()
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "-q", "-e", ".[test]" if is_test else "."], cwd=ROOT
    ):
        sys.exit("The installation failed; pip gives the cause above.")
    stamp.write_bytes(wanted)
if is_test:
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", *sys.argv[2:]], cwd=ROOT))

# Ctrl+C and a request to end are the studio's to answer, as it may have work to save first.
command = [PYTHON, "-m", "sparsestudio", *sys.argv[1:]]
if os.name != "nt":
    os.execv(PYTHON, command)
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call(command))
