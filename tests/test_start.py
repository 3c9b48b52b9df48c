"""start.py, which makes an environment and starts the program in it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import needs_posix

pytestmark = pytest.mark.usefixtures("folder")


# Stands in for `python -m venv`, whose real run takes seconds; it fails until there is "mended".
FAKE_VENV = """
import sys
from pathlib import Path

python = Path(sys.argv[1], "bin", "python")
python.parent.mkdir(parents=True, exist_ok=True)
with python.open("x") as file:
    file.write('#!/bin/sh\\n' + ('echo "$@"' if Path("mended").exists() else "exit 1"))
python.chmod(0o755)
sys.exit(not Path("mended").exists())
"""


@needs_posix
def test_start_mends_an_environment_that_was_left_half_made():
    def start():
        return subprocess.run([sys.executable, "start.py", "-h"], capture_output=True, text=True)

    shutil.copy(Path(__file__).parents[1] / "start.py", ".")
    Path("pyproject.toml").touch()
    Path("venv.py").write_text(FAKE_VENV)
    assert "python3-venv" in start().stderr
    Path("mended").touch()
    assert start().stdout.endswith("-m pip install -q -e .\n-m sparsestudio -h\n")
    assert start().stdout == "-m sparsestudio -h\n"
    Path(".venv/bin/python").unlink()
    Path(".venv/bin/python").symlink_to("a Python that was uninstalled")
    assert start().stdout.endswith("-m pip install -q -e .\n-m sparsestudio -h\n")
