"""The course of a learning run: each change of a setting with its iteration, and replaying it."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from ..core.runs import Run
from ..core.settings import Settings
from ..core.signals import Signals
from .model import Learned, SparseModel

type Values = Mapping[str, Any]


@dataclass(frozen=True)
class Leg:
    """A run from its start to its last step. A change acts from the step after its iteration.

    A change may be empty: a run that was at rest was told to go on, which restarts its descent.
    """

    settings: Values  # at the start
    changes: Sequence[tuple[int, Values]]
    iterations: int

    @property
    def last_settings(self) -> dict[str, Any]:
        """The settings after all of the changes."""
        changed = {name: value for _, change in self.changes for name, value in change.items()}
        return {**self.settings, **changed}


@dataclass(frozen=True)
class Course:
    """How a model came about. A run that went on from another on the same data has several legs."""

    method: str
    data: str | None  # the fingerprint of what it learned from
    start: str | None  # that of the model that it began with
    legs: Sequence[Leg]

    @classmethod
    def of(cls, model: SparseModel) -> Course | None:
        """A model's, if it was learned here."""
        return cls.in_record(model.record)

    @classmethod
    def in_record(cls, record: Values) -> Course | None:
        """An older record names only the last settings, which must then do."""
        try:
            if "course" not in record:
                leg = Leg(dict(record["settings"]), (), int(record["iterations"]))
                return cls(record["method"], None, None, [leg])
            legs = [
                Leg(
                    dict(leg["settings"]),
                    [(int(iteration), dict(change)) for iteration, change in leg["changes"]],
                    int(leg["iterations"]),
                )
                for leg in record["course"]["legs"]
            ]
            return cls(**{**record["course"], "legs": legs}) if legs else None
        except KeyError, TypeError, ValueError:
            return None

    def entry(self) -> dict[str, Any]:
        """The course as a record holds it."""
        return {**vars(self), "legs": [vars(leg) for leg in self.legs]}


def fingerprint(*things: Any) -> str:
    """A short digest of arrays, images, models and lists of these."""
    digest = hashlib.sha256()

    def take(things: Iterable[Any]) -> None:
        for each in things:
            if isinstance(each, np.ndarray):
                digest.update(np.ascontiguousarray(each).data)
            elif isinstance(each, Image):
                take(plane.samples for plane in each.planes)
            elif isinstance(each, Signals):
                take([each.values])
            elif isinstance(each, SparseModel):
                take(each.arrays[name] for name in sorted(each.arrays))
            else:
                take(each)

    take(things)
    return digest.hexdigest()[:16]


def recorded(
    run: Run[Learned], method: str, data: str, settings: Settings, start: SparseModel | None
) -> Run[Learned]:
    """Passes a run on, and writes its course so far into the record of each of its models."""
    course = Course.of(start) if start else None
    if not course or (course.method, course.data) != (method, data):
        course = Course(method, data, fingerprint(start) if start else None, [])
    first = now = settings.values()
    changes, sent = list[tuple[int, Values]](), None
    with closing(run):
        while True:
            snapshot = run.send(sent)
            legs = [*course.legs, Leg(first, changes, snapshot.iteration)]
            model = snapshot.model.with_record(course=replace(course, legs=legs).entry())
            if (sent := (yield replace(snapshot, model=model))) is not None:
                before, now = now, sent.values()
                change = {name: value for name, value in now.items() if value != before[name]}
                changes = [*changes, (snapshot.iteration, change)]


def replayed(
    course: Course,
    kind: type[Settings],
    begin: Callable[[Settings, SparseModel | None], Run[Learned]],
    start: SparseModel | None,
) -> Run[Learned]:
    """Makes each leg anew with `begin`, and sends it each change at its iteration.

    At the end, or as soon as it is sent settings, it goes on as an ordinary run.
    """
    done, total = 0, sum(leg.iterations for leg in course.legs)
    for leg in course.legs:
        settings, changes, sent = kind.create(leg.settings), dict(leg.changes), None
        with closing(begin(settings, start)) as run:
            while True:
                snapshot = run.send(sent)
                is_over = snapshot.iteration >= leg.iterations
                is_last = is_over and leg is course.legs[-1]
                progress = 1.0 if is_last else (done + snapshot.iteration) / (total + 1)
                sent = yield replace(snapshot, progress=progress)
                if sent is not None or is_last:
                    while True:
                        sent = yield run.send(sent)
                if is_over:
                    break
                if snapshot.iteration in changes:
                    sent = settings = kind.create(
                        {**settings.values(), **changes[snapshot.iteration]}
                    )
        done, start = done + leg.iterations, snapshot.model


def course_to_replay(model: SparseModel, method: str) -> Course:
    """A model's course, which must be one of that method."""
    if not (course := Course.of(model)):
        raise InputError("This model has no record of a run that could be replayed.")
    if course.method != method:
        raise InputError(f"This model was learned by {course.method}, not by {method}.")
    return course


def departure(original: SparseModel, again: SparseModel) -> str:
    """A sentence on why a replay's atoms are not the original's; empty if they are."""
    if original.arrays.keys() == again.arrays.keys() and all(
        each.shape == again.arrays[name].shape and np.allclose(each, again.arrays[name], atol=1e-5)
        for name, each in original.arrays.items()
    ):
        return ""
    before, now = Course.of(original), Course.of(again)
    if not (before and now and before.data):
        cause = "the model records only its last settings"
    elif before.data != now.data:
        cause = "it learned from other data"
    elif before.start != now.start:
        cause = "it began with another model"
    else:
        cause = "another processor or release rounds differently"
    return f"The replay gave other atoms: {cause}."
