import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, load, needs_posix, noisy, photo, save

import sparsestudio as ss
from sparsestudio.files.pictures import writing

pytestmark = pytest.mark.usefixtures("folder")
SMALL = photo(24, 32)
SHOT = as_bytes(noisy(photo(40, 48), 12))


@pytest.mark.skipif(sys.platform != "linux", reason="it takes on another user's rights")
def test_a_read_only_folder_is_named_and_its_files_stay():
    with tempfile.TemporaryDirectory() as name:
        folder, owner = Path(name), os.getuid()
        ss.write(SHOT, folder / "old.png")
        folder.chmod(0o555)
        os.setresuid(owner or 65534, owner or 65534, owner)  # root may write anywhere
        try:
            for target in ("old.png", "new.png"):
                with pytest.raises(ss.InputError, match=f"{target} .* read-only"):
                    ss.write(SHOT[::-1], folder / target, overwrite=True)
        finally:
            os.setresuid(owner, owner, owner)
        assert np.array_equal(load(folder / "old.png"), SHOT) and len([*folder.iterdir()]) == 1


def test_a_failed_save_leaves_the_old_file(monkeypatch, folder):
    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    old = save(SMALL, "a.png").read_bytes()
    monkeypatch.setattr(writing, "encode", fail)
    with pytest.raises(ss.InputError, match="No space left"):
        ss.write(SMALL // 2, "a.png", overwrite=True)
    assert Path("a.png").read_bytes() == old and len(list(folder.iterdir())) == 1


def test_a_killed_save_leaves_the_old_file():
    old = save(SMALL, "a.png").read_bytes()
    program = (
        "import os, pathlib; from sparsestudio.files.atomic import replacing\n"
        "with replacing(pathlib.Path('a.png')) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert Path("a.png").read_bytes() == old


def test_overwriting_works_on_a_share_that_refuses_chmod(monkeypatch, colour):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    save(colour // 2, "a.png")
    monkeypatch.setattr(os, "chmod", refuse)
    ss.write(colour, "a.png", overwrite=True)
    assert np.array_equal(load("a.png"), colour)


@needs_posix
def test_only_files_are_saved_over(colour):
    Path("loop.png").symlink_to("loop.png")
    os.mkfifo("pipe.png")
    Path("file").touch()
    for name, cause in (("loop.png", "loop"), ("pipe.png", "pipe"), ("file/a.png", "not a folder")):
        with pytest.raises(ss.InputError, match=cause):
            ss.write(colour, name, overwrite=True)
    assert Path("loop.png").is_symlink() and Path("pipe.png").is_fifo()
