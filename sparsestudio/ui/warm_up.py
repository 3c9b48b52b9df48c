"""Loading and compiling what the first restoration needs, while the user still chooses a file."""

import numpy as np

from ..engine.core.image import Image
from ..engine.restoration import Restoration
from ..engine.tasks.denoise import Denoise
from ..files import library


def warm_up() -> None:
    """Denoises a tiny picture with the usual models, so that they are loaded and compiled."""
    speckles = Image(np.random.default_rng(0).random((32, 32)))
    for name in (library.DEFAULT, "goal"):
        Restoration(speckles, Denoise(), library.load(name)).result()
