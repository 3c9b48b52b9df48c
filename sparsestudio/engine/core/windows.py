"""Rectangles of a picture, as pairs of slices."""

from .image import Window


def whole(shape: tuple[int, ...]) -> Window:
    """All of a picture of that shape."""
    return tuple(slice(0, side) for side in shape)


def overlap(first: Window, second: Window) -> Window:
    """What both hold, which may be nothing."""
    return tuple(
        slice(start := max(a.start, b.start), max(min(a.stop, b.stop), start))
        for a, b in zip(first, second, strict=True)
    )


def inside(inner: Window, outer: Window) -> Window:
    """Where `inner` lies in an array that holds `outer`."""
    return tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)
    )


def widened(window: Window, margin: int, bounds: Window) -> Window:
    """With a margin, as far as the bounds reach."""
    return overlap(tuple(slice(a.start - margin, a.stop + margin) for a in window), bounds)
