"""A progress bar in the terminal, for any run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .engine.core.runs import Snapshot


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callable[[Snapshot], object]]:
    """Shows a bar while the block runs, and gives the function that moves it to a snapshot."""
    if not shown:
        yield lambda snapshot: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, desc=title, bar_format=layout, miniters=0) as bar:
        yield lambda snapshot: bar.update(min(snapshot.progress, 1.0) - bar.n)
