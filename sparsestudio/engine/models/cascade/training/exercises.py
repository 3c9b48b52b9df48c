"""Each network's exercise: a function from clean crops to a batch, degraded at random."""

from collections.abc import Callable

from torch import Tensor

from ..structure import Layout
from .deblurring import Deblurring
from .denoising import Denoising
from .depth import DepthExercise
from .inpainting import inpainting
from .network import Batch
from .upscaling import Upscaling, UpscalingInColour

Exercise = Callable[[Tensor], Batch]


def exercise(network: str, layout: Layout, side: int) -> Exercise:
    """For crops of that side."""
    makers: dict[str, Callable[[int], Exercise]] = {
        "grey": lambda side: Denoising(),
        "colour": lambda side: Denoising(),
        "upscale": Upscaling if layout.stride == 4 else UpscalingInColour,
        "inpaint": lambda side: inpainting,
        "deblur": Deblurring,
        "depth": DepthExercise,
    }
    return makers[network](side)
