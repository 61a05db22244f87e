"""Packs cells into rows, in an order that is given."""

from collections.abc import Sequence

LOOKAHEAD = 3  # cells, among which one may fill what is left before a tap
TIGHT = 0.9  # past this share of the room that is left, no cell waits for its column

Segments = Sequence[tuple[int, int]]


def deal(units: Sequence[Sequence[int]], widths: Sequence[int], rows: int) -> list[list[int]]:
    """Gives each unit of cells to the row that is shortest so far, and then evens the rows out."""
    sizes = [sum(widths[cell] for cell in unit) for unit in units]
    lengths, row_of = [0] * rows, []
    for size in sizes:
        row_of.append(row := lengths.index(min(lengths)))
        lengths[row] += size
    for number in sorted(range(len(units)), key=sizes.__getitem__):
        row, shortest = row_of[number], lengths.index(min(lengths))
        if lengths[shortest] + sizes[number] < lengths[row]:
            lengths[row] -= sizes[number]
            lengths[shortest] += sizes[number]
            row_of[number] = shortest
    return [
        [cell for unit, place in zip(units, row_of, strict=True) if place == row for cell in unit]
        for row in range(rows)
    ]


def pack(widths: Sequence[int], wanted: Sequence[float], segments: Segments) -> list[int] | None:
    """The first column of each cell of one row, near its wanted middle. None if they do not fit."""
    waiting, columns = list(range(len(widths))), [0] * len(widths)
    left, room = sum(widths), sum(end - start for start, end in segments)
    for start, end in segments:
        is_tight, room = left > TIGHT * room, room - (end - start)
        members: list[int] = []
        free = end - start
        while waiting and (is_tight or wanted[waiting[0]] < end or left > TIGHT * room):
            fitting = (cell for cell in waiting[:LOOKAHEAD] if widths[cell] <= free)
            if (cell := next(fitting, None)) is None:
                break
            waiting.remove(cell)
            members.append(cell)
            free, left = free - widths[cell], left - widths[cell]
        column = start
        for cell in members:
            gap = min(max(round(wanted[cell] - widths[cell] / 2) - column, 0), free)
            columns[cell] = column + gap
            column, free = column + gap + widths[cell], free - gap
    return None if waiting else columns
