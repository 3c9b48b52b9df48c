"""The restoring tasks in Python. A result has its input's type and units."""

from typing import Any
from warnings import warn

import numpy as np

from ..engine.core.image import to_dtype
from ..engine.finding.specks import USUAL_SENSITIVITY, specks_in
from ..engine.models.methods import Tuning
from ..engine.tasks.deblur import Deblur
from ..engine.tasks.denoise import Denoise, is_coarse
from ..engine.tasks.depth.task import Depth
from ..engine.tasks.inpaint import Inpaint
from ..engine.tasks.task import Task
from ..engine.tasks.upscale import Upscale
from ..files.attachments import attached
from ..files.pictures.picture import Picture
from ..workflows.auto import Auto, kind_called
from ..workflows.steps import Step, apply_steps, roles_of
from .docstrings import documented
from .models import Model, ModelLike
from .pictures import as_measured, as_picture
from .watching import Progress, Stopped, Watcher, follow

_NOT_SETTINGS = {"image", "depth", "task", "model", "progress", "watch", "settings"}


@documented(Auto)
def restore[Pixels: (np.ndarray, Picture)](
    image: Pixels, model: ModelLike = None, *,
    skip: str | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Finds what is wrong with an image, and takes the steps that this calls for.

    Those are `denoise` and `deblur`, as far as they are needed. Dust is left to `find_specks`.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    array or Picture
        Of the input's size, type and units. If nothing is found, it is unchanged, with a warning.

    Examples
    --------
    >>> noisy = camera + rng.normal(0, 20, camera.shape)
    >>> bool(np.std(ss.restore(noisy) - camera) < 12)
    True
    """
    return _restored(Auto, locals())


@documented(Denoise, Tuning)
def denoise[Pixels: (np.ndarray, Picture)](
    image: Pixels, sigma: float | None = None, model: ModelLike = None, *,
    grain: float = 0.0, slices: int | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    lam: float | None = None, p: float | None = None, nu: float | None = None,
    solver: str | None = None, coder: str | None = None,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Removes white noise of deviation `sigma`, or else whatever noise is measured in the image.

    Each plane of a stack is helped by its neighbours along T and Z, wherever they show the same.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    array or Picture
        In the input's type and units. Floats are not clipped.

    Examples
    --------
    >>> noisy = camera + rng.normal(0, 20, camera.shape)
    >>> bool(np.std(ss.denoise(noisy) - camera) < 12)
    True
    """
    return _restored(Denoise, locals())


@documented(Inpaint, Tuning)
def inpaint[Pixels: (np.ndarray, Picture)](
    image: Pixels, mask: Any = None, model: ModelLike = None, *,
    specks: int | None = None, fill: str = "texture",
    sigma: float | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    lam: float | None = None, p: float | None = None, nu: float | None = None,
    solver: str | None = None, coder: str | None = None,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Fills the pixels under a mask. Without `sigma`, all others stay bit for bit.

    Parameters
    ----------
    mask : array or Picture
        Of the image's height and width, and non-zero where to fill. With `specks` it may be left out.
    {parameters}

    Returns
    -------
    array or Picture
        In the input's type and units.

    Examples
    --------
    >>> missing = rng.random(camera.shape) < 0.5
    >>> whole = ss.inpaint(camera * ~missing, missing)
    >>> np.array_equal(whole[~missing], camera[~missing])
    True
    """
    return _restored(Inpaint, locals())


@documented()
def find_specks(
    image: np.ndarray | Picture, sensitivity: int = USUAL_SENSITIVITY, axes: str | None = None
) -> np.ndarray:
    """Finds dust, hairs, scratches and cracks, as a mask for `inpaint`.

    In a stack it finds what stays in the mean of the planes, as dust on a sensor does.
    `inpaint(stack, specks=50)` searches each plane by itself.

    Parameters
    ----------
    sensitivity : int
        From 1 to 100. Raising it finds fainter marks, and more that are none.
    {parameters}

    Returns
    -------
    array
        Of the image's height and width, and true on what was found.

    Examples
    --------
    >>> scratched = camera.copy()
    >>> scratched[:, 20] = 255
    >>> mask = ss.find_specks(scratched)
    >>> bool(mask[32, 20]), ss.inpaint(scratched, mask).shape
    (True, (64, 64))
    """
    return specks_in(as_picture(image, axes).image, sensitivity)


@documented(Upscale, Tuning)
def upscale[Pixels: (np.ndarray, Picture)](
    image: Pixels, factor: float = 2.0, model: ModelLike = None, *,
    sigma: float | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    lam: float | None = None, p: float | None = None, nu: float | None = None,
    solver: str | None = None, coder: str | None = None,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Enlarges a picture, with sharp edges. Noise and JPEG's errors go too, unless `sigma` is 0.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    array or Picture
        `factor` times as wide and as tall, in the input's type and units.

    Examples
    --------
    >>> ss.upscale(camera, 1.5).shape
    (96, 96)
    """
    return _restored(Upscale, locals())


@documented(Deblur, Tuning)
def deblur[Pixels: (np.ndarray, Picture)](
    image: Pixels, psf: Any = None, model: ModelLike = None, *,
    gaussian: float | None = None, disc: float | None = None, motion: float | None = None,
    angle: float = 0.0, amount: float | None = None,
    subject_x: float | None = None, subject_y: float | None = None,
    microscope: str | None = None, na: float | None = None, wavelength: float | None = None,
    immersion: str | None = None, pinhole: float = 1.0,
    pixel_size: float | None = None, z_step: float | None = None,
    sigma: float | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    lam: float | None = None, p: float | None = None, nu: float | None = None,
    solver: str | None = None, coder: str | None = None,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Undoes camera shake or soft focus, which is found unless `psf` or a shape describes it.

    A picture in which no blur is found comes back unchanged, with a warning. A Z stack is
    deconvolved in three dimensions if `psf` has three, or if its optics are given or in its file.

    Parameters
    ----------
    psf : array or Picture, optional
        The kernel that the picture was convolved with, or a crop around a bead.
    {parameters}

    Returns
    -------
    array or Picture
        In the input's type and units; but a deconvolved stack of integers becomes float32.

    Examples
    --------
    >>> from scipy.ndimage import gaussian_filter
    >>> soft = gaussian_filter(camera * 1.0, 1.5)
    >>> bool(np.std(ss.deblur(soft, gaussian=1.5) - camera) < np.std(soft - camera))
    True
    """
    return _restored(Deblur, locals())


@documented()
def estimate_blur(
    image: np.ndarray | Picture,
    subject_x: float | None = None,
    subject_y: float | None = None,
    axes: str | None = None,
) -> np.ndarray:
    """Finds the kernel that a picture was blurred with, as `deblur` does.

    Parameters
    ----------
    subject_x, subject_y : float, optional
        Where to look, as shares of the width and the height.
    {parameters}

    Returns
    -------
    array
        It sums to one, and has its centroid in the middle. A single pixel if no blur is found.
        Of a stack, it is the middle plane's.

    Examples
    --------
    >>> ss.estimate_blur(camera)
    array([[1.]])
    """
    planes = as_measured(image, axes).image.planes
    search = Deblur(subject_x=subject_x, subject_y=subject_y).search(planes[len(planes) // 2])
    return search.result()[0].astype(float)


@documented(Depth, Tuning)
def upsample_depth[Pixels: (np.ndarray, Picture)](
    depth: Pixels, guide: Any, model: ModelLike = None, *,
    max_hole: float | None = None, guide_sigma: float | None = None,
    sigma: float | None = None, strength: float = 1.0, colour_strength: float = 1.0,
    lam: float | None = None, p: float | None = None, nu: float | None = None,
    solver: str | None = None, coder: str | None = None,
    where: Any = None, axes: str | None = None, progress: bool = False, watch: Watcher = None,
) -> Pixels:  # fmt: skip
    """Enlarges, fills and denoises a depth map, guided by a picture of the same view.

    Parameters
    ----------
    depth : array or Picture
        Distances or disparities in any units, with 0 or NaN in holes.
    guide : array or Picture
        Grey or RGB, registered with the map, and 1 to 16 times as large.
    {parameters}

    Returns
    -------
    array or Picture
        At the guide's size, in the map's type and units.

    Examples
    --------
    >>> coarse = np.where(camera[::4, ::4] > 128, 3000, 1000).astype("uint16")
    >>> ss.upsample_depth(coarse, guide=camera).shape
    (64, 64)
    """
    return _restored(Depth, {"image": depth, **locals()})


@documented(Depth)
def filled_pixels[Pixels: (np.ndarray, Picture)](
    depth: Pixels, guide: Any, max_hole: float | None = None
) -> np.ndarray:
    """Tells where the result of `upsample_depth` stands in for a hole.

    Parameters
    ----------
    depth, guide : array or Picture
        As for `upsample_depth`.
    {parameters}

    Returns
    -------
    array of bool
        At the guide's size.

    Examples
    --------
    >>> int(ss.filled_pixels(1 - np.eye(16), camera).sum())
    256
    """
    return Depth(guide=as_picture(guide).image, max_hole=max_hole).marked(as_picture(depth).image)


@documented()
def apply[Pixels: (np.ndarray, Picture)](
    image: Pixels, task: str, model: ModelLike = None, *,
    axes: str | None = None, progress: bool = False, watch: Watcher = None, **settings: Any,
) -> Pixels:  # fmt: skip
    """Does a task that is given by its name, as in a recipe.

    Parameters
    ----------
    task : str
        The name of the task's command, such as "denoise" or "depth".
    {parameters}
    **settings
        The keywords of that task's own function.

    Returns
    -------
    array or Picture
        What that function would give.

    Examples
    --------
    >>> ss.apply(camera, "upscale", factor=3).shape
    (192, 192)
    """
    return _restored(kind_called(task), locals() | settings)


def _restored(kind: type[Task], given: dict[str, Any]) -> Any:
    """Runs a task on the arguments of a public function."""
    image, model, watch = given["image"], given["model"], given["watch"]
    picture = image if isinstance(image, Picture) else as_measured(image, given["axes"])
    values = {name: value for name, value in given.items() if name not in _NOT_SETTINGS}
    for name, role in roles_of(kind).items():
        if isinstance(values.get(name), Picture):
            values[name] = attached(role, values[name])
    step = Step.of(kind, values, (model.name, model.learned) if isinstance(model, Model) else model)
    state, run = Progress(), apply_steps(picture, [step])
    last = follow(
        run, state, step.task.describe(), given["progress"], lambda _: watch and watch(state)
    )
    if last.picture is None:
        raise Stopped(f"{step.task.describe()} was stopped.")
    for remark in (*step.remarks(picture.with_axes(step.axes).image), *last.remarks):
        warn(remark, stacklevel=3)
    if isinstance(image, Picture):
        return last.picture
    pixels = last.picture.image.pixels
    pixels = pixels.copy() if last.picture is picture else pixels  # Auto found nothing
    if not np.ma.isMaskedArray(image):
        return pixels
    is_missing = np.isnan(pixels)
    if not is_coarse(picture.image.planes[0], image.dtype):
        pixels = to_dtype(np.nan_to_num(pixels), image.dtype)
    return np.ma.masked_array(pixels, is_missing, fill_value=image.fill_value)
