from pathlib import Path

import numpy as np
import tifffile
from helpers import as_bytes, load, noisy, photo

import sparsestudio as ss

CLIP = np.stack([as_bytes(noisy(photo(32, 40)[..., 1], 15, seed)) for seed in range(3)])


def test_a_folder_opens_as_a_sequence_and_is_exported_as_a_stack_or_as_frames(studio):
    ss.write_frames(CLIP, "clip", "png", axes="TYX")
    studio.press("Ctrl+Shift+O", "clip")
    studio.until(lambda: studio.session.current)
    studio.settle()
    wanted = ss.denoise(CLIP, axes="TYX")
    assert np.array_equal(tifffile.imread(studio.export("stack.tif")), wanted)
    studio.answer = "clip"
    for studio.agrees in (False, True):
        assert np.array_equal(load("clip/2.png"), CLIP[1])
        studio.restore.output.export_frames()
        studio.settle()
    assert studio.questions == ["clip already holds 3 of these 3 frames."] * 2
    assert np.array_equal([*map(load, sorted(Path("clip").iterdir()))], wanted)
    assert not (studio.failures or studio.session.current.is_unsaved)
