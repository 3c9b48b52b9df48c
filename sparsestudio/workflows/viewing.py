"""What is on show of a document, before and after, and what a preview must solve for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine.core.image import Image, Plane
from ..engine.restoring.tiles import Tile
from .choices import Choices
from .display import Display, unit_for
from .document import Document
from .marks import HAIR, Line, Region
from .patchwork import Patchwork
from .previewing import Area, Box, Point, Prepared, View, tiles_in
from .tallies import Course, Digest, Picturing, Profile, Projection, Section, Source, Tally

PLACE_NAMES = {"Z": ("Slice", "Depth"), "T": ("Frame", "Time")}  # as counted, and as measured
AHEAD = 8  # frames that are restored before they are played
Wanted = Sequence[tuple[Box, Point]]


@dataclass(frozen=True)
class Sight:
    """A picture before and after, with a plane and a display for each channel that is on show."""

    before: tuple[Plane, ...]
    after: tuple[Plane, ...]
    displays: tuple[Display, ...]
    titles: Mapping[str, str]
    truth: Plane | None = None
    meanwhile: tuple[Plane, ...] = ()  # where `after` holds nothing yet; unless given, `before`
    # What `after` holds, and what of that is up to date. None: all.
    ready: set[Tile] | None = field(default=None, compare=False)
    fresh: set[Tile] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Readings:
    """What a region or a line measures, by the titles of before and after."""

    subject: str  # the channel or the colours that are measured, if there are several
    across: str = ""  # what `places` are; nothing for a region in a single picture
    places: np.ndarray = field(default_factory=lambda: np.zeros(0))
    curves: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)  # by measure
    figures: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # of what is on show
    cursor: float | None = None  # the place of the plane on show

    def columns(self) -> dict[str, np.ndarray]:
        """The places, and every measure's curves, as a table."""
        columns = {self.across: self.places}
        for measure in next(iter(self.curves.values()), ()):
            for title, curves in self.curves.items():
                name = f"{measure}, {title.lower()}" if len(curves) > 1 else title
                columns[name] = curves[measure]
        return columns


def places_along(document: Document, axis: str) -> tuple[np.ndarray, str]:
    """Where the planes along an axis lie, and in what unit; or their numbers, and no unit."""
    numbers = np.arange(document.image.stack_axes.get(axis, 1))
    if not (step := document.presentation.steps.get(axis)):
        return numbers + 1, ""
    size, unit = unit_for(step * numbers[-1], "s" if axis == "T" else "m")
    return numbers * step / size, unit


class Viewer:
    """Works out what is on show. What needs many planes is left to its `tallies`, which are to be
    advanced in the background, and `update` takes up their answers.
    """

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.main: Sight | None = None  # None, like `side`, until it has been gathered
        self.side: Sight | None = None
        self.readings: Readings | None = None
        self.planes: Sequence[int] = ()  # those that are shown as they are
        self.projection: Plane | None = None  # of the chosen channel, if that is shown instead
        self.dtype = np.dtype(float)  # of the result, which a projection does not tell
        self._tallies: dict[tuple[Any, ...], Tally[Any]] = {}
        self._earlier = self._tallies

    @property
    def document(self) -> Document:
        """The document on show."""
        assert self.choices.document
        return self.choices.document

    @property
    def tallies(self) -> list[Tally[Any]]:
        """All that is being gathered."""
        return list(self._tallies.values())

    @property
    def is_alone(self) -> bool:
        """Whether only one plane can be shown, as in an experiment."""
        return bool(self.choices.task and self.choices.is_experiment)

    def clear(self) -> None:
        """Lets go of the last document."""
        self.main = self.side = self.readings = self.projection = None
        self._tallies, self._earlier = {}, {}

    def update(
        self, prepared: Prepared | None, patchwork: Patchwork, comparison: tuple[str, Plane] | None
    ) -> None:
        """Follows the document and its preview. A `comparison` stands in for the plane before."""
        document, outlook = self.document, self.document.outlook
        self._earlier, self._tallies = self._tallies, {}
        sources, titles = self._sources(prepared, patchwork)
        trial, self.dtype = prepared and prepared.trial, sources[-1].image.pixels.dtype
        channels = [document.channel] if self.is_alone else document.shown_channels
        displays = tuple(document.channels[channel].display for channel in channels)
        planes = [0] if trial else document.planes("", channels)[0]
        chosen = channels.index(document.channel)
        shown = [(source, planes[chosen]) for source in sources]
        self.planes, self.projection = planes, None

        if outlook.projected and not self.is_alone:
            made = self._digests(Projection, sources, outlook.projected, outlook.projection)
            self.main = _sight_of(made, displays, titles)
            self.planes, self.projection = (), self.main.before[chosen] if self.main else None
            digests = [row[chosen] for row in made]
            shown = [(Source(each.image, each.whole), 0) for each in digests if each]
        else:
            before, *after = (tuple(each.image.planes[i] for i in planes) for each in sources)
            if comparison and prepared and len(planes) == 1:
                titles, before = {**titles, "before": comparison[0]}, comparison[1:]
                shown[0] = Source(before[0].measured(Plane.as_image), None, displays[0].is_depth), 0
            self.main = Sight(
                before, after[0] if after else (), displays, titles,
                trial.clean.planes[0] if trial else None, self._meanwhile(prepared, sources, planes),
                *((patchwork.held(planes), patchwork.fresh(planes)) if prepared else ()),
            )  # fmt: skip
        self.side = None
        if outlook.cut and not self.is_alone:
            made = self._digests(Section, sources, outlook.cut, outlook.row)
            self.side = _sight_of(made, displays, titles)
        self.readings = self._read(sources, shown, titles) if outlook.mark else None
        self._earlier = {}

    @staticmethod
    def _meanwhile(
        prepared: Prepared | None, sources: Sequence[Source], planes: Sequence[int]
    ) -> tuple[Plane, ...]:
        """What the step in the preview starts from, if other steps lie between that and before."""
        if not prepared or (start := prepared.restoration.image) is sources[0].image:
            return ()
        return tuple(start.planes[index] for index in planes)

    def _sources(
        self, prepared: Prepared | None, patchwork: Patchwork
    ) -> tuple[list[Source], dict[str, str]]:
        """Before, and after if there is one, with their titles."""
        document, titles = self.document, {"before": "Before", "after": "After"}
        images: list[tuple[Image, Sequence[Tile] | None]] = [(document.image, None)]
        if document.earlier and not self.choices.task:
            images, titles["before"] = [(document.original, None), *images], "Original"
        if prepared and patchwork.result:
            before = prepared.trial.damaged if prepared.trial else images[0][0]
            images = [(before, None), (patchwork.result, patchwork.finished.tiles)]
            titles = {"before": "Degraded", "after": "Restored"} if prepared.trial else titles
            if not self.choices.is_last(prepared.step):
                titles["after"] = f"After {prepared.step.task.describe()}; more follows"
        if document.opened is not None and not document.is_behind:
            titles = {name: f"{name.capitalize()} step {document.opened + 1}" for name in titles}
        return [Source(*each, document.display.is_depth) for each in images], titles

    def _tally[AnyTally: Tally[Any]](
        self, kind: type[AnyTally], source: Source, planes: Sequence[int], *given: Any
    ) -> AnyTally:
        """The tally that the last update had, or a new one if anything has changed."""
        key = (kind, source.image, source.is_depth, tuple(planes), *given)
        tally = earlier = self._tallies.get(key) or self._earlier.get(key)
        if not (tally and tally.source.tiles is source.tiles):
            tally = kind(source, planes, *given)
            if isinstance(tally, Picturing) and isinstance(earlier, Picturing):
                tally.follow(earlier)
        self._tallies[key] = tally
        assert isinstance(tally, kind)
        return tally

    def _digests(
        self, kind: type[Picturing], sources: Sequence[Source], axis: str, given: Any
    ) -> list[list[Digest | None]]:
        """For each source, and each channel on show."""
        stacks = list(zip(*self.document.planes(axis), strict=True))
        return [
            [self._tally(kind, each, stack, given).answer for stack in stacks] for each in sources
        ]

    def _read(
        self, sources: Sequence[Source], shown: Sequence[tuple[Source, int]], titles: dict[str, str]
    ) -> Readings | None:
        """Of the chosen channel; None while a part is not answered. `shown` is what is on screen."""
        document, mark = self.document, self.document.outlook.mark
        if len(shown) < len(sources):
            return None
        named = dict(zip(titles.values(), shown, strict=False))
        last, index = shown[-1]
        colours = last.image.planes[index].colours.shape[2]
        if document.display.is_depth:  # the guide holds no distances
            named = {
                title: (source, index)
                for title, (source, index) in named.items()
                if source.image.planes[index].colours.shape[2] == colours
            }
        subject = "mean of R, G and B" if colours == 3 else ""
        subject = document.channels[document.channel].name if document.channels[1:] else subject
        if isinstance(mark, Line):
            return self._along(mark, named, subject)
        assert isinstance(mark, Region)
        figures = {
            title: self._tally(Course, source, [index], mark).answer
            for title, (source, index) in named.items()
        }
        axis, courses = self.course_axis, {}
        if axis:
            stack = [plane for (plane,) in document.planes(axis, [document.channel])]
            courses = {
                title: self._tally(Course, source, stack, mark).answer
                for title, source in zip(titles.values(), sources, strict=False)
            }
        if not all([*figures.values(), *courses.values()]):
            return None
        values = {t: {m: float(v[0]) for m, v in f.items()} for t, f in figures.items() if f}
        if not axis:
            return Readings(subject, figures=values)
        places, unit = places_along(document, axis)
        counted, measured = PLACE_NAMES.get(axis, ("Plane", ""))
        across = f"{measured}, {unit}" if unit else counted
        cursor = None if document.outlook.projected else float(places[document.place[axis]])
        curves = {title: course for title, course in courses.items() if course}
        return Readings(subject, across, places, curves, values, cursor)

    def _along(
        self, line: Line, named: Mapping[str, tuple[Source, int]], subject: str
    ) -> Readings | None:
        height, width = [*named.values()][-1][0].image.shape
        length, unit, scene = line.length(width, height), "pixels", self.document.presentation
        count = int(length) + 1
        if scene.width and scene.height and not self.is_alone:
            size, unit = unit_for(length := line.length(scene.width, scene.height), "m")
            length /= size
        profiles = {
            title: self._tally(Profile, source, [index], line, count).answer
            for title, (source, index) in named.items()
        }
        curves = {title: {"Value": each} for title, each in profiles.items() if each is not None}
        if len(curves) < len(profiles):
            return None
        return Readings(subject, f"Along the line, {unit}", np.linspace(0, length, count), curves)

    @property
    def course_axis(self) -> str:
        """The axis that is projected, or else time, or else any but that of the channels."""
        axes = [axis for axis, size in self.document.image.stack_axes.items() if size > 1]
        choices = (self.document.outlook.projected, "T", *axes)
        usable = (axis for axis in choices if axis in axes and axis != "C" and not self.is_alone)
        return next(usable, "")

    def _urgent(self, wanted: Wanted) -> list[Area]:
        """What the picture, a mark's figures and the side view need."""
        document, outlook = self.document, self.document.outlook
        areas = [Area(document.planes(outlook.projected), *each) for each in wanted]
        if outlook.mark:
            own = document.planes(outlook.projected, [document.channel])
            areas.append(Area(own, outlook.mark.box))
        if outlook.cut:
            areas.append(
                Area(document.planes(outlook.cut), (0, outlook.row, 1, outlook.row + HAIR))
            )
        return areas

    def areas(self, wanted: Wanted) -> list[Area]:
        """What the preview is to solve for these parts of the picture, most urgent first."""
        document, outlook, areas = self.document, self.document.outlook, self._urgent(wanted)
        if outlook.playing:
            size, at = document.image.stack_axes[outlook.playing], document.place[outlook.playing]
            for step in range(1, AHEAD + 1):
                place = {outlook.playing: (at + step) % size}
                areas.append(Area(document.planes(outlook.projected, None, place), *wanted[-1]))
        if isinstance(outlook.mark, Region) and (axis := self.course_axis):
            areas.append(Area(document.planes(axis, [document.channel]), outlook.mark.box))
        return areas

    def is_finished(self, wanted: Wanted, prepared: Prepared | None, patchwork: Patchwork) -> bool:
        """Whether all that is on screen is up to date, so that playing may go on."""
        pictures = (each for each in self.tallies if isinstance(each, Picturing))
        needed = tiles_in(View(0, self._urgent(wanted)), prepared.restoration) if prepared else []
        return all(tile in patchwork.finished.curves for tile in needed) and all(
            each.is_up_to_date for each in pictures
        )


def _sight_of(
    made: Sequence[Sequence[Digest | None]],
    displays: tuple[Display, ...],
    titles: Mapping[str, str],
) -> Sight | None:
    """From the digests of each source and channel, if they are all there."""
    digests = [[each for each in row if each] for row in made]
    if not all(map(all, made)):
        return None
    before, *after = (tuple(each.image.planes[0] for each in row) for row in digests)
    if not all(each.is_whole for each in digests[0]):
        titles = {**titles, "before": f"{titles['before']} · unfinished"}
    if not after:
        return Sight(before, (), displays, titles)
    ready = set.intersection(*(each.held for each in digests[1]))
    fresh = set.intersection(*(set(each.whole) for each in digests[1]))
    return Sight(before, after[0], displays, titles, None, (), ready, fresh)
