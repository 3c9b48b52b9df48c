"""Placing a frame's panels, in their order, so that each is as large as it can be."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from operator import truediv

type Size = tuple[float, float]
type Place = tuple[float, float, float, float]  # left, top, width and height

USEFUL = (1.1, 2.0)  # the shapes that suit a chart; room beyond them is not counted
MOST_LINES = 3


def arranged(
    aspects: Sequence[float | None], room: Size, rim: Size, gap: float, as_in: Size | None = None
) -> list[Place]:
    """The place of each panel's card, in rows or in columns.

    An aspect is width over height, or None for a panel that fills any room. `rim` is what a card
    takes of its width and height for margins and title. With `as_in`, the rows and columns are
    those that suit that other room.
    """

    def merit(places: list[Place]) -> float:
        areas, waste = [], 0.0
        for aspect, (_, _, width, height) in zip(aspects, places, strict=True):
            width, height = max(width - rim[0], 1), max(height - rim[1], 1)
            least, most = (aspect, aspect) if aspect else USEFUL
            areas.append(min(width, most * height) * min(height, width / least))
            waste += math.log(width * height / areas[-1]) * bool(aspect)  # around a picture
        for shape in filter(None, aspects):  # pictures that are compared gain nothing by differing
            alike = min(area for area, each in zip(areas, aspects, strict=True) if each == shape)
            areas = [alike if each == shape else a for a, each in zip(areas, aspects, strict=True)]
        least = min(areas)  # a panel gains nothing by dwarfing another
        return sum(math.log(min(area, 2 * least)) for area in areas) + math.log(least) - waste

    def ways(room: Size) -> list[list[Place]]:
        turned = _in_rows([aspect and 1 / aspect for aspect in aspects], room[::-1], rim[::-1], gap)
        columns = ([(x, y, width, height) for y, x, height, width in each] for each in turned)
        return [*_in_rows(aspects, room, rim, gap), *columns]

    merits = [*map(merit, ways(as_in or room))]
    for index in range(len(merits) // 2):
        merits[index] += 0.25  # rows read more easily
    return ways(room)[merits.index(max(merits))]


def _in_rows(
    aspects: Sequence[float | None], room: Size, rim: Size, gap: float
) -> Iterator[list[Place]]:
    for count in range(MOST_LINES):
        for cuts in combinations(range(1, len(aspects)), count):
            rows = [aspects[first:end] for first, end in pairwise([0, *cuts, len(aspects)])]
            yield _placed(rows, room, rim, gap)


def _placed(rows: list[Sequence[float | None]], room: Size, rim: Size, gap: float) -> list[Place]:
    """Pictures get cards of their own shape, and the other panels share what those leave."""
    width, free = room[0], room[1] - gap * (len(rows) - 1) - rim[1] * len(rows)
    spans = [sum(aspect or USEFUL[0] for aspect in row) for row in rows]
    edges = [len(row) * (rim[0] + gap) - gap for row in rows]
    if not (filling := sum(None in row for row in rows)):  # then they may not need all the width
        width = min(width, (free + sum(map(truediv, edges, spans))) / sum(1 / s for s in spans))
    heights = [max((width - edge) / span, 1) for edge, span in zip(edges, spans, strict=True)]
    if filling:
        most = 1.25 * free / len(rows)
        fixed = [0 if None in row else min(h, most) for row, h in zip(rows, heights, strict=True)]
        heights = [each or (free - sum(fixed)) / filling for each in fixed]
    places, top = [], (free - sum(heights)) / 2
    for row, height, span, edge in zip(rows, heights, spans, edges, strict=True):
        inner, left = width - edge, (room[0] - width) / 2
        unit = min(height, inner / span) if None in row else inner / span
        rest = (inner - unit * sum(filter(None, row))) / max(row.count(None), 1)
        for aspect in row:
            places.append(
                (left, top, rim[0] + (unit * aspect if aspect else rest), rim[1] + height)
            )
            left += places[-1][2] + gap
        top += rim[1] + height + gap
    return places
