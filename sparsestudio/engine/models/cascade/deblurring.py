"""Running a network that deconvolves."""

from collections.abc import Callable, Iterator

import numpy as np

from ...restoring.degradations import Blur
from .deconvolution import Deconvolution, frequency_tables
from .inference import TrainedNetwork


def deconvolving(
    network: TrainedNetwork, blur: Blur, y: np.ndarray, sigma: float, doubt: float
) -> Iterator[Callable[[], np.ndarray]]:
    """The network's stages on y, which has the blur's padding; see `Deconvolution`."""
    sigmas, doubts = (np.full((1, 1, 1), each, np.float32) for each in (sigma, doubt))
    tables = frequency_tables((frame := blur.convolution.observed).shape)
    posed = Deconvolution(blur.convolution, y, sigmas, doubts, tables, np)
    return network.run(
        posed.start, posed.unit.item(), posed.conditions, None, frame, misfit_of=posed.misfit
    )
