"""The Python interface.

An image is an array of shape (H, W) or (H, W, channels), or a picture from `read`; `axes="ZYX"`
and the like name other layouts. A result has its input's type and units. Further keywords are
settings, named as on the command line. `progress=True` shows a progress bar.
"""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar
from warnings import warn

import numpy as np

from .engine.core.errors import InputError
from .engine.core.image import Image
from .engine.core.runs import finish
from .engine.measuring import noise_meter
from .engine.models.methods import method_called
from .engine.models.model import Learned, SparseModel
from .engine.tasks.depth import restoration as depth_restoration
from .engine.tasks.task import Deblur, Denoise, Depth, Inpaint, Task, Upscale
from .files import library
from .files.matrices import Reading
from .files.models import save_model
from .files.pictures.picture import Picture
from .files.pictures.reading import read_picture
from .files.pictures.writing import losses, write_picture
from .progress import progress_bar
from .workflows import training
from .workflows.steps import Step, apply_steps

Pixels = TypeVar("Pixels", np.ndarray, Picture)


class Model:
    """A learned model, as `load_model` and `train` return it."""

    def __init__(self, learned: SparseModel, name: str) -> None:
        self.learned, self.name = learned, name

    @property
    def atoms(self) -> np.ndarray:
        """(count, height, width); for a cascade, those of its first stage."""
        return self.learned.atoms

    @property
    def stages(self) -> list[np.ndarray]:
        """The atoms of every stage."""
        return self.learned.stages

    @property
    def record(self) -> Mapping[str, Any]:
        """The method, settings, data and seed that made it."""
        return self.learned.record

    def inspect(self) -> dict[str, Any]:
        return self.learned.summary()

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        save_model(self.learned, Path(path), overwrite)

    def __repr__(self) -> str:
        return f"<{self.learned.family} model {self.name!r}>"


ModelLike = Model | str | PathLike[str] | None


def load_model(name_or_path: str | PathLike[str], **reading: Any) -> Model:
    """An included model, one in the user's library, a model file, or a .npy or .mat matrix.

    For a matrix, `kind`, `atoms_in`, `pixel_order`, `height` and `variable` change what is assumed.
    """
    return Model(
        library.load(name_or_path, Reading.create(reading) if reading else None),
        Path(name_or_path).name,
    )


def read(path: str | PathLike[str]) -> Picture:
    """A file's pixels (`.image.pixels`, `.image.axes`), upright and with its metadata."""
    return read_picture(Path(path))


def write(
    image: Pixels, path: str | PathLike[str], overwrite: bool = False, axes: str | None = None
) -> None:
    """Saves in the format that the name ends in, and warns of anything that it cannot hold."""
    picture = _picture(image, axes)
    for loss in losses(picture, Path(path).name):
        warn(loss, stacklevel=2)
    write_picture(picture, Path(path), overwrite)


def measure_noise(image: Pixels, axes: str | None = None) -> float:
    """The noise's standard deviation in the image's own units; for a stack, the planes' median."""
    planes = _picture(image, axes).image.planes
    return float(np.median([noise_meter.measured_sigma(plane) for plane in planes]))


def denoise(
    image: Pixels, sigma: float | None = None, model: ModelLike = None, **settings: Any
) -> Pixels:
    """Removes white noise of deviation `sigma`, or else whatever noise is measured in the image."""
    return _restore(image, Denoise, model, sigma=sigma, **settings)


def inpaint(image: Pixels, mask: Any, model: ModelLike = None, **settings: Any) -> Pixels:
    """Fills the pixels where `mask` is true. Without `sigma`, all others stay bit for bit."""
    return _restore(image, Inpaint, model, mask=mask, **settings)


def upscale(
    image: Pixels, factor: float = Upscale.factor, model: ModelLike = None, **settings: Any
) -> Pixels:
    """Enlarges by `factor`, from 1.5 to 8. With `sigma`, noise is removed too."""
    return _restore(image, Upscale, model, factor=factor, **settings)


def deblur(image: Pixels, psf: Any = None, model: ModelLike = None, **settings: Any) -> Pixels:
    """Undoes convolution with `psf` (centred at shape // 2), or `gaussian=`, `disc=` or `motion=`."""
    return _restore(image, Deblur, model, psf=psf, **settings)


def upsample_depth(depth: Pixels, guide: Any, model: ModelLike = None, **settings: Any) -> Pixels:
    """A depth map at the size of its registered `guide`, denoised, with 0 and NaN filled."""
    return _restore(depth, Depth, model, guide=_picture(guide, None).image, **settings)


def filled_pixels(depth: Pixels, guide: Any, max_hole: float | None = None) -> np.ndarray:
    """For the result of `upsample_depth`: True where it stands in for a hole."""
    task = Depth(guide=_picture(guide, None).image, max_hole=max_hole)
    return depth_restoration.filled_pixels(_picture(depth, None).image, task)


def train(
    method: str,
    images: Iterable[Any],
    start: ModelLike = None,
    axes: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Model:
    """Learns a model from arrays, files or folders; `start` is a model to continue from.

    For a depth method, each item may be a tuple of aligned images: (intensity, depth).
    If the run is interrupted or fails, the exception's `model` is what had been learned by then.
    """
    chosen = method_called(method)
    is_single = isinstance(images, str | PathLike | Picture)
    if isinstance(images, np.ndarray):
        is_single = images.ndim == len(axes) if axes else images.ndim == 2 or images.shape[-1] <= 4
    groups = [images] if is_single else list(images)
    sources = [
        Path(item) if isinstance(item, str | PathLike) else _picture(item, axes)
        for group in groups
        for item in (group if chosen.paired and isinstance(group, tuple | list) else [group])
    ]
    sizes = (
        {len(group) for group in groups if isinstance(group, tuple | list)}
        if chosen.paired
        else set()
    )
    first = start.learned if isinstance(start, Model) else training.starting_model(chosen, start)
    run = training.learn(
        chosen, sources, chosen.settings_from(settings, first), first, max(sizes, default=None)
    )
    latest: Learned | None = None

    def watch(snapshot: Learned) -> None:
        nonlocal latest
        show(latest := snapshot)

    try:
        with progress_bar(f"Training {chosen.name}", progress) as show:
            return Model(finish(run, watch).model, chosen.name)
    except BaseException as error:
        if latest:
            vars(error)["model"] = Model(latest.model, chosen.name)
            error.add_note("The model so far is this exception's `model` (sys.last_value.model).")
        raise


def _picture(image: Any, axes: str | None) -> Picture:
    if isinstance(image, str | PathLike):
        raise InputError("An image is an array or a picture; open a file with read() first.")
    return image if isinstance(image, Picture) else Picture("array", [Image(image, axes)])


def _restore(
    image: Pixels,
    kind: type[Task],
    model: ModelLike,
    axes: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Pixels:
    task = kind.create(settings)
    step = (
        Step(task, model.name, model.learned)
        if isinstance(model, Model)
        else Step.using(task, model)
    )
    with progress_bar(task.describe(), progress) as watch:
        result = finish(apply_steps(_picture(image, axes), [step]), watch).picture
    assert result
    restored: Any = result if isinstance(image, Picture) else result.image.pixels
    return restored
