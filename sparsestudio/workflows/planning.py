"""Choosing the file that each picture of a batch is saved as."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..engine.core.errors import InputError
from ..files.atomic import folded, identity, real_path
from ..files.finding import find_pictures
from ..files.pictures.formats.tiff.sets import rest_of_set
from ..files.pictures.sequences import find_frames, in_order, renamed
from ..files.pictures.writing import writable_name
from .journal import Journal
from .steps import Step
from .workers import FileJob


def plan(
    inputs: Sequence[Path],
    folder: Path,
    steps: Sequence[Step],
    suffix: str | None = None,
    quality: int | None = None,
) -> list[FileJob]:
    """Makes a job for every picture among the inputs, with its target in `folder`.

    A name gets a number if it is another job's target, even in other letter case, or another
    job's source. A picture that these steps made of another of the inputs is not done again.
    The files of an OME set are one job.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file, but several results need a folder.")
    found = find_pictures(inputs, skip=folder, with_unreadable=True)
    sources = {source: identity(source) for source in found}
    parts = set[object]()  # the files of OME sets that are read through another one
    for source, file in sources.items():
        if file not in parts:
            parts.update(map(identity, rest_of_set(source)))
    sources = {source: file for source, file in sources.items() if file not in parts}
    readers, journal = Counter([*sources.values(), *parts]), Journal(folder, steps)
    # Each name's numbers go on from where they were, so that equal names take linear time.
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    taken = set[object]()

    def free_target(source: Path, wanted: Path) -> Path:
        while True:
            number = next(numbers[folded(wanted)])
            target = wanted.with_stem(f"{wanted.stem} ({number})") if number > 1 else wanted
            file = identity(target)
            is_input = file in readers and not journal.has(FileJob(source, target).at(quality))
            if not is_input and taken.isdisjoint(claims := (file, folded(target))):
                taken.update(claims)
                return target

    jobs = []
    # Files that keep their ending have the first claim to their name.
    for source in sorted(sources, key=lambda path: path.suffix != suffix):
        name = found[source]
        wanted = folder / (name.with_suffix(suffix) if suffix else writable_name(name))
        is_in_place = identity(wanted) == sources[source] and readers[sources[source]] == 1
        jobs.append(FileJob(source, wanted if is_in_place else free_target(source, wanted)))
    return [job for job in jobs if sources[job.source] not in taken]


def plan_sequences(
    inputs: Sequence[Path], output: Path, is_stack: bool, suffix: str | None = None
) -> list[FileJob]:
    """Makes a job for each folder of frames among the inputs, or one of all files if there is none.

    A single sequence becomes the stack `output`, or frames in it; of several, each gets a subfolder.
    No frame is replaced, as a stop among the last steps of saving would leave a mixture.
    """
    if any(path.is_dir() for path in inputs):
        found = {folder: find_frames(folder) for folder in inputs}
    else:
        found = {inputs[0].parent: in_order(list(find_pictures(inputs)))}
    if is_stack and len(found) > 1:
        raise InputError(f"{output} is one stack, but several sequences need a folder.")
    jobs, taken = [], {identity(frame) for frames in found.values() for frame in frames}
    for folder, frames in found.items():
        target = output / real_path(folder).name if len(found) > 1 else output
        names = () if is_stack else renamed([frame.name for frame in frames], suffix)
        jobs.append(job := FileJob(folder, target, frames, names))
        for path in job.targets:
            if (file := identity(path)) in taken:
                raise InputError(
                    f"Saving {path} would replace a frame; choose another name or folder."
                )
            taken.add(file)
    return jobs
