"""Reading, writing and measuring pictures in Python."""

from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.finding.diagnosis import diagnosis
from ..engine.measuring.channels import likely_axes
from ..engine.measuring.findings import Finding, findings
from ..files.pictures import sequences
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture
from ..files.pictures.writing import losses, suffix_of, write_picture
from .docstrings import documented


def as_picture(image: Any, axes: str | None = None) -> Picture:
    """A picture with its axes named so, or an array as a picture with no metadata."""
    if isinstance(image, str | PathLike):
        raise InputError("An image is an array or a picture; open a file with read() first.")
    if isinstance(image, Picture):
        return image.with_axes(axes)
    if np.ma.isMaskedArray(image):
        image = np.ma.filled(image.astype(np.result_type(image, np.float32)), np.nan)
    return Picture("array", [Image(image, axes)])


def as_measured(image: Any, axes: str | None) -> Picture:
    """A picture to be measured or restored: a bare array's content may show that it is not colour."""
    picture = as_picture(image, axes)
    return (
        picture
        if axes or picture is image
        else picture.with_axes(likely_axes(picture.image.pixels))
    )


def read(path: str | PathLike[str]) -> Picture:
    """Opens a picture file at its full depth, upright and with its metadata.

    Parameters
    ----------
    path : str or path
        The format is told by the file's content.

    Returns
    -------
    Picture
        Every task takes it, and gives one back that keeps the metadata.

    Examples
    --------
    >>> ss.write(camera, "camera.png")
    >>> picture = ss.read("camera.png")
    >>> picture.image.pixels.shape, picture.image.axes
    ((64, 64), 'YX')
    """
    return read_picture(Path(path))


@documented()
def write(
    image: np.ndarray | Picture,
    path: str | PathLike[str],
    overwrite: bool = False,
    axes: str | None = None,
    quality: int | None = None,
) -> None:
    """Saves a picture, and warns of anything that the format cannot hold.

    Parameters
    ----------
    path : str or path
        Its ending chooses the format. A save that fails leaves an earlier file whole.
    overwrite : bool
        Whether a file of that name may be replaced.
    quality : int, optional
        From 1 to 100, for JPEG (95 unless set) and WebP (100 unless set, which loses nothing).
    {parameters}

    Examples
    --------
    >>> ss.write(np.stack([camera, camera]), "stack.tif", axes="ZYX")
    >>> ss.read("stack.tif").image.axes
    'ZYX'
    """
    picture = as_picture(image, axes)
    for loss in losses(picture, Path(path).name):
        warn(loss, stacklevel=2)
    write_picture(picture, Path(path), overwrite, quality)


def read_frames(folder: str | PathLike[str]) -> Picture:
    """Opens a folder of numbered frames as one sequence.

    Parameters
    ----------
    folder : str or path
        Its pictures that have a number in their name are taken, 9 before 10. They must agree
        in size and type.

    Returns
    -------
    Picture
        With the axis T first. Of a long sequence, only the frames in use are in memory.

    Examples
    --------
    >>> for number in (9, 10, 11):
    ...     ss.write(camera, f"clip/frame{number}.png")
    >>> ss.read_frames("clip").image.axes
    'TYX'
    """
    return sequences.read_frames(sequences.find_frames(Path(folder)))


@documented()
def write_frames(
    image: np.ndarray | Picture,
    folder: str | PathLike[str],
    format: str | None = None,
    overwrite: bool = False,
    axes: str | None = None,
    quality: int | None = None,
) -> None:
    """Saves a sequence, or a stack along its first axis, as a file for each frame.

    Parameters
    ----------
    folder : str or path
        Frames that were read from files keep their names and metadata; others are numbered.
    format : str, optional
        Such as "png". By default it is the frames' own, or TIFF.
    overwrite : bool
        Whether files of those names may be replaced. None is until all are written.
    quality : int, optional
        From 1 to 100, for JPEG (95 unless set) and WebP (100 unless set, which loses nothing).
    {parameters}

    Examples
    --------
    >>> ss.write_frames(np.stack([camera, camera]), "frames", "png", axes="TYX")
    >>> ss.read("frames/2.png").image.shape
    (64, 64)
    """
    picture = as_picture(image, axes)
    names = sequences.frame_names(picture, format and suffix_of(format))
    for loss in sequences.frame_losses(picture, names):
        warn(loss, stacklevel=2)
    sequences.write_frames(picture, [Path(folder, name) for name in names], overwrite, quality)


@documented()
def measure_noise(image: np.ndarray | Picture, axes: str | None = None) -> float:
    """Measures the noise in a picture.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    float
        The noise's standard deviation in the image's own units; for a stack, the planes' median.

    Examples
    --------
    >>> round(ss.measure_noise(camera + rng.normal(0, 20, camera.shape)), -1)
    20.0
    """
    found = findings(as_measured(image, axes).image)
    return next((each.amount for each in found if each.kind == "noise"), 0.0)


@documented()
def diagnose(image: np.ndarray | Picture, axes: str | None = None) -> list[Finding]:
    """Finds what is wrong with a picture: what `denoise` would remove, blur, and missing pixels.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    list of Finding
        Each has a `kind`, an `amount` and a `sentence`. The list is empty for a clean picture.

    Examples
    --------
    >>> [finding.kind for finding in ss.diagnose(camera + rng.normal(0, 20, camera.shape))]
    ['noise']
    """
    return diagnosis(as_measured(image, axes).image)
