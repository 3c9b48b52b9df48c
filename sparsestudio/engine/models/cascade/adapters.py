"""How each kind of problem is put to a cascade's networks: one small adapter for each."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.image import EVERYTHING
from ...core.runs import last_of
from ...measuring.noise import Noise
from ...restoring.degradations import Blur, Degradation, Identity, Mask, Shrink
from ...restoring.problem import Problem
from ...restoring.sampling import Sampling
from ...restoring.splitting import assumed_sigma, solved_by, split
from ...restoring.tiles import clusters
from .deconvolution import Deconvolution, frequency_tables
from .inference import TrainedNetwork
from .structure import CLEAN_UNIT, DEPTH_UNIT, depth_conditions, noise_conditions
from .upscaling import REACH, upscaled

# Around a tile, for a denoiser's finest levels. A noisy sky then loses about 0.02 dB to seams.
FINE_MARGINS = {1: (16,), 3: (12, 24)}
HOLE_MARGINS = 12, 24, 48  # likewise, around what is missing
HOLE_GAP = 48  # holes that lie further apart are quicker to fill one by one
SMALL_SIDE, NOISY_REACH = 96, 16  # of a tile to enlarge and its margin, in the small picture
NOISIEST_DEPTH = 0.03  # as a share of the range; the network has seen little more
DENOISERS = {1: "grey", 3: "colour"}  # by the number of channels

Pictures = Iterator[np.ndarray | Callable[[], np.ndarray]]


class Adapter[D: Degradation]:
    """Solves a degradation that has no network of its own, with the denoiser as the prior."""

    def __init__(self, degradation: D, networks: Mapping[str, TrainedNetwork]) -> None:
        self.degradation, self.networks = degradation, networks

    def tiling(self, channels: int, is_noisy: bool) -> tuple[int, int]:
        """The side of a tile, and its margin."""
        return 256, 16

    def pictures(self, problem: Problem) -> Pictures:
        """The picture after each stage, or a function that makes it."""
        return solved_by(self.denoised, problem)

    def network(self, name: str) -> TrainedNetwork:
        """One of the cascade's networks, which it must have."""
        if name not in self.networks:
            raise InputError(f"This cascade is for another task: it has no {name} network.")
        return self.networks[name]

    def denoising(
        self, noisy: np.ndarray, noise: Noise, **shortcuts: Any
    ) -> Iterator[Callable[[], np.ndarray]]:
        """The stages of the grey or the colour denoiser; `shortcuts` go to its `run`."""
        unit, conditions = noise_conditions(
            noise.bands, noise.compressed + 0 * noise.bands, noise.directions, np
        )
        network = self.network(DENOISERS[len(noisy)])
        return network.run(noisy, unit.item(), conditions, noise.gain_map(noisy[0]), **shortcuts)

    def denoised(self, noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
        """The whole picture after each of those stages."""
        return (picture() for picture in self.denoising(noisy, noise))


class DenoiseAdapter(Adapter[Identity]):
    """The coarse levels see the whole margin, and the finest only a part of it."""

    def tiling(self, channels: int, is_noisy: bool) -> tuple[int, int]:
        # Smaller tiles show a preview sooner, but more of their work goes into margins.
        return 208, 40

    def pictures(self, problem: Problem) -> Pictures:
        y, noise = problem.observed, problem.noise
        if not noise:
            return iter([y])
        # What 8 bits change is a small share of the noise here. Other tasks would show it.
        return self.denoising(
            y, noise, core=problem.wanted, margins=FINE_MARGINS[len(y)], is_rough=True
        )


class InpaintAdapter(Adapter[Mask]):
    """Fills first, and then removes any noise by splitting."""

    def tiling(self, channels: int, is_noisy: bool) -> tuple[int, int]:
        return 256, 48

    def pictures(self, problem: Problem) -> Pictures:
        y, mask, noise = problem.observed, self.degradation, problem.noise
        network, x = self.network("inpaint"), y
        holes = [EVERYTHING] if noise else clusters(mask.missing, problem.wanted, HOLE_GAP)
        for hole in holes:
            for picture in network.run(
                x, CLEAN_UNIT, np.zeros(1), known=mask.known, core=hole, margins=HOLE_MARGINS
            ):
                yield picture
            x = np.where(mask.missing, picture(), y)
        yield x
        if noise:
            yield from split(self.denoised, x, y, mask, noise, 2 * noise.sigma, rounds=4)


class UpscaleAdapter(Adapter[Shrink]):
    """Removes any noise from the small picture, and then enlarges it."""

    def tiling(self, channels: int, is_noisy: bool) -> tuple[int, int]:
        factor, network = round(self.degradation.factor, 2), self.networks.get("upscale")
        reach = NOISY_REACH if is_noisy else REACH
        margin = 8 * math.ceil(reach * factor / 8)
        if network and network.layout.stride == 2:  # its work grows with the large picture
            return max(256, 6 * margin), margin
        return round(SMALL_SIDE * factor), margin

    def pictures(self, problem: Problem) -> Pictures:
        y, shrink = problem.observed, self.degradation
        if problem.noise:
            for picture in self.denoising(y, problem.noise):
                yield partial(lambda small: shrink.start(small()), picture)
            y = picture()
        yield from upscaled(self.network("upscale"), y, shrink, problem.wanted)


class DeblurAdapter(Adapter[Blur]):
    """The deblurring network; or the denoiser, in a cascade that has none."""

    def tiling(self, channels: int, is_noisy: bool) -> tuple[int, int]:
        return 384, 16  # a kernel widens the margin

    def pictures(self, problem: Problem) -> Pictures:
        if "deblur" not in self.networks:
            return super().pictures(problem)
        blur, y = self.degradation.convolution, self.degradation.start(problem.observed)
        sigma, doubt = np.array([assumed_sigma(problem.noise), problem.doubt], "f4").reshape(
            2, 1, 1, 1
        )
        posed = Deconvolution(blur, y, sigma, doubt, frequency_tables(y.shape[1:]), np)
        return self.network("deblur").run(
            posed.start, posed.unit.item(), posed.conditions, None, blur.observed,
            misfit_of=posed.misfit,
        )  # fmt: skip


class DepthAdapter(Adapter[Sampling]):
    """Denoises the guide if it needs that, and lays it beside the depth."""

    def pictures(self, problem: Problem) -> Pictures:
        assert problem.guide is not None
        sampling, guide = self.degradation, problem.guide
        sigma, start = (
            problem.noise.sigma if problem.noise else 0,
            sampling.through(problem.observed),
        )
        if noise := problem.guide_noise:
            denoised = yield from last_of(self.denoised(guide[: len(noise.bands)], noise), start)
            guide = np.concatenate([denoised, guide[len(denoised) :]])
        span = max(1.0, sigma / NOISIEST_DEPTH)  # a bare wall's range is its noise
        unit = DEPTH_UNIT * span
        conditions = depth_conditions(
            sampling.factor, sampling.is_point, np.array(sigma / span), False, np
        )
        pictures = self.network("depth").run(
            np.concatenate([start, guide * (unit / CLEAN_UNIT)]), unit, conditions, None,
            sampling.nearness(), lambda x: sampling.lifted(sampling.apply(x)),
        )  # fmt: skip
        yield from (picture()[:1] for picture in pictures)


ADAPTERS: dict[str, type[Adapter[Any]]] = {
    Identity.kind: DenoiseAdapter, Mask.kind: InpaintAdapter, Shrink.kind: UpscaleAdapter,
    Blur.kind: DeblurAdapter, Sampling.kind: DepthAdapter,
}  # fmt: skip


def adapter_for(degradation: Degradation, networks: Mapping[str, TrainedNetwork]) -> Adapter[Any]:
    """The adapter of a degradation's kind, or the general one."""
    return ADAPTERS.get(degradation.kind, Adapter)(degradation, networks)
