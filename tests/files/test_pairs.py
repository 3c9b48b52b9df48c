from pathlib import Path

import pytest

from sparsestudio.files.pairs import find_groups


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (["s/a/colour.png", "s/a/depth.png", "s/b/colour.png", "s/b/depth.png"], ["s"]),
        (["s/a/colour.png", "s/a/depth.png", "s/b/colour.png", "s/b/depth.png"], ["s/a", "s/b"]),
        (["rgb/a.jpg", "depth/a.png", "rgb/b.jpg", "depth/b.png"], ["depth", "rgb"]),
        (["s/rgb/a.jpg", "s/depth/a.png", "s/rgb/b.jpg", "s/depth/b.png"], ["s"]),
        (["one/a.jpg", "two/a.png", "one/b.jpg", "two/b.png"], ["one", "two"]),
        (["s/a_RGB.png", "s/a_Disp.png", "s/b_RGB.png", "s/b_Disp.png"], ["s"]),
        (["x.png", "x-depth.png", "y.png", "z.png"], ["x-depth.png", "x.png", "y.png", "z.png"]),
    ],
)
def test_pairs_are_matched(files, given, folder):
    paths = [*map(Path, files)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert find_groups([*map(Path, given)]) == [paths[:2], paths[2:]]
