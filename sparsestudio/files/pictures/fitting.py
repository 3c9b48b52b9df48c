"""Bringing pixels into a type, and a number of channels, that a format can hold."""

import numpy as np

from ...engine.core.image import Image, Plane, Window, opaque, to_dtype
from ...engine.core.scratch import stack_zeros
from .format import Format
from .metadata import Metadata
from .ranges import OVERSHOOT, natural_range


def pixel_losses(image: Image, format: Format) -> list[str]:
    """What `fitted` does to the pixels, in sentences."""
    found, own, dtype = [], image.pixels.dtype, _stored_type(image, format)
    if _is_scaled(own, dtype) and own.kind != "b":
        (low, high), bits = _scaled_range(image), 8 * dtype.itemsize
        is_clipped = own.kind == "f" and (low, high) == (0, 1)
        found.append(
            f"{format.name} cannot hold {own}: values from {low:g} to {high:g} are scaled to "
            f"{bits} bits{', and any beyond are clipped' * is_clipped}."
        )
        if own.kind == "f" and not np.isfinite(image.pixels).all():
            found.append(f"{format.name} cannot hold NaN or infinity: such pixels become 0.")
    elif not np.can_cast(own, dtype):
        found.append(f"{format.name} holds {8 * dtype.itemsize}-bit floats, so {own} is rounded.")
    if image.no_data is not None and not format.no_data:
        outcome = "become 0" if _is_scaled(own, dtype) else "will look like data"
        found.append(f"{format.name} has no no-data value: pixels of {image.no_data:g} {outcome}.")
    alphas = (plane.alpha for plane in image.planes if plane.alpha is not None)
    if not format.alpha and any((alpha != opaque(alpha)).any() for alpha in alphas):
        found.append(f"{format.name} has no transparency: the picture is laid over white.")
    return found


def fitted(image: Image, metadata: Metadata, format: Format) -> tuple[Image, Metadata]:
    """A page as the format holds it. A change of scale is noted in the history."""
    dtype, first = _stored_type(image, format), image.planes[0]
    flatten = first.alpha is not None and not format.alpha
    if dtype == image.pixels.dtype and not flatten:
        return image, metadata
    scaled = _scaled_range(image) if _is_scaled(image.pixels.dtype, dtype) else None
    if scaled:
        metadata = metadata.noting("scaled {:.9g} to 0 and {:.9g} to white".format(*scaled))
    white = natural_range(image)[1] if dtype.kind == "f" else np.iinfo(dtype).max
    shape = (*image.stack_axes.values(), *image.shape, first.samples.shape[2] - flatten)
    zeros = stack_zeros if len(image.planes) > 1 else np.zeros
    result = Image(zeros(shape, dtype), "".join(image.stack_axes) + "YXS", image.no_data)
    for plane, target in zip(image.planes, result.planes, strict=True):
        for strip in _strips(plane):
            values = plane.colours[strip].astype(float)
            if scaled:
                values[~np.isfinite(values) | plane.is_no_data(strip)[..., None]] = scaled[0]
                values = ((values - scaled[0]) / (scaled[1] - scaled[0])).clip(0, 1) * white
            if plane.alpha is not None:
                alpha = plane.alpha[strip][..., None] / opaque(plane.alpha)
                alpha = np.nan_to_num(alpha).clip(0, 1)
                values = (
                    values * alpha + white * (1 - alpha)
                    if flatten
                    else np.dstack([values, alpha * opaque(target.samples)])
                )
            target.samples[strip] = to_dtype(values, dtype)
    return result, metadata


def _stored_type(image: Image, format: Format) -> np.dtype:
    dtype = image.pixels.dtype
    if format.dtypes is None or dtype.name in format.dtypes:
        return dtype
    return np.dtype(format.dtypes[0 if dtype.kind == "b" else -1])


def _is_scaled(own: np.dtype, stored: np.dtype) -> bool:
    return stored.name != own.name and stored.kind != "f"


def _strips(plane: Plane) -> list[Window]:
    """Working in strips bounds the memory that floats take."""
    return [(slice(top, top + 256), slice(None)) for top in range(0, plane.shape[0], 256)]


def _scaled_range(image: Image) -> tuple[float, float]:
    """What becomes black and white: the type's range if the data is made for it, else its own.

    Unlike the range on screen, this leaves out no star. Only floats from 0 to 1 may overshoot.
    """
    low, high = natural_range(image)
    known = (p.colours[strip][p.known(strip)] for p in image.planes for strip in _strips(p))
    ends = [float(end) for values in known if values.size for end in (values.min(), values.max())]
    least, most = min(ends, default=low), max(ends, default=high)
    if least == most:  # one value has no range of its own
        low, high = 0, opaque(image.pixels)
    if (low, high) == (0, 1) and least >= -OVERSHOOT and most <= 1 + OVERSHOOT:
        return 0, 1
    return min(low, least), max(high, most)
