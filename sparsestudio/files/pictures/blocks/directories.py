"""The directories of tags that TIFF and EXIF are made of, with every value kept as its bytes."""

import io
import struct
from collections.abc import Container
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from PIL.ExifTags import IFD, Base

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE = 1, 2, 3, 4, 5, 7, 12
FIELDS = {  # how `struct` reads one value of each type
    1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii", 11: "f",
    12: "d", 13: "I", 16: "Q", 17: "q", 18: "Q", 129: "B",
}  # fmt: skip
SIZES = {type: struct.calcsize("<" + fields) for type, fields in FIELDS.items()}
SUBDIRECTORIES = (IFD.Exif, IFD.GPSInfo, IFD.Interop)


class Tag(NamedTuple):
    """One entry of a directory: its type of value, and the value's bytes."""

    type: int
    data: bytes
    order: str = "<"  # of the bytes in a number
    offset: int = 0  # where the data lay in its file

    @classmethod
    def of(cls, type: int, numbers: Any, order: str) -> Tag:
        """A tag that holds these numbers."""
        if type == RATIONAL:
            numbers = [part for number in numbers for part in fraction(number)]
        return cls(type, struct.pack(f"{order}{len(numbers)}{FIELDS[type][0]}", *numbers), order)

    @classmethod
    def of_text(cls, text: str) -> Tag:
        """A tag that holds this text, in UTF-8."""
        return cls(ASCII, text.encode(errors="replace") + b"\0")

    @property
    def length(self) -> int:
        """The count of its values."""
        return len(self.data) // SIZES[self.type]

    @property
    def fields(self) -> list[Any]:
        """The stored numbers, of which a fraction has two."""
        return [n for (n,) in struct.iter_unpack(self.order + FIELDS[self.type][0], self.data)]

    @property
    def numbers(self) -> list[Any]:
        """Its values, with fractions divided out."""
        fields = self.fields
        if len(FIELDS[self.type]) == 1:
            return fields
        return [a / b if b else 0 for a, b in zip(fields[::2], fields[1::2], strict=True)]

    @property
    def text(self) -> str:
        return self.data.rstrip(b"\0").decode(errors="replace")


Directory = dict[int, Any]  # a Tag for each code, or a Directory for those of SUBDIRECTORIES


def fraction(number: float) -> tuple[int, int]:
    """The nearest that a RATIONAL holds."""
    most = 2**32 - 1
    number = min(most, number)
    return Fraction(number).limit_denominator(int(most / max(number, 1))).as_integer_ratio()


def number_in(tags: Directory, code: int, default: Any = 0) -> Any:
    """A tag's first number."""
    return tags[code].numbers[0] if code in tags and tags[code].data else default


@dataclass(frozen=True)
class Dialect:
    """The byte order of a file's directories, and whether they are BigTIFF's."""

    order: str
    is_big: bool = False

    @cached_property
    def structs(self) -> tuple[struct.Struct, ...]:
        """Of a directory's count of entries, of an entry, and of an offset."""
        shapes = ("Q", "HHQ8s", "Q") if self.is_big else ("H", "HHI4s", "I")
        return tuple(struct.Struct(self.order + shape) for shape in shapes)

    def read(self, file: BinaryIO, offset: int, depth: int = 0) -> tuple[Directory, bool]:
        """The tags at an offset, and whether all of them could be read."""
        (counter, entry, pointer), end = self.structs, file.seek(0, 2)
        file.seek(min(offset, end))
        if len(head := file.read(counter.size)) < counter.size:
            return {}, False
        (count,) = counter.unpack(head)
        listed = file.read(min(count, (end - file.tell()) // entry.size) * entry.size)
        tags, is_whole = Directory(), len(listed) == count * entry.size
        for code, type, length, field in entry.iter_unpack(listed):
            size = length * SIZES.get(type, 0)
            place = pointer.unpack(field)[0] if size > pointer.size else 0
            if type not in FIELDS or place + size > end:
                is_whole &= code == 0  # some cameras pad with empty entries
                continue
            file.seek(place)
            tag = Tag(type, file.read(size) if place else field[:size], self.order, place)
            if code not in SUBDIRECTORIES:
                tags.setdefault(code, tag)
            elif depth < 2 and (inner := int(number_in({code: tag}, code))) > 0:
                tags[code], is_inner_whole = self.read(file, inner, depth + 1)
                is_whole &= is_inner_whole
        return tags, is_whole

    def summary(self, file: BinaryIO, offset: int, skipped: Container[int]) -> tuple[object, int]:
        """Something that is equal for directories of equal values, and the next one's offset."""
        counter, entry, pointer = self.structs
        file.seek(offset)
        (count,) = counter.unpack(file.read(counter.size))
        entries = entry.iter_unpack(file.read(count * entry.size))
        (following,) = pointer.unpack(file.read(pointer.size))
        values = []
        for code, type, length, field in entries:
            if code in skipped:
                field = b""
            elif (size := length * SIZES.get(type, 0)) > pointer.size:
                file.seek(pointer.unpack(field)[0])
                field = file.read(min(size, 2**24))
            values.append((code, type, length, field))
        return values, following


def read_block(block: bytes) -> tuple[Dialect, Directory, bool]:
    """The first directory after a TIFF header, as in EXIF, and whether all of it could be read."""
    dialect = Dialect("<" if block.startswith(b"II") else ">")
    first = int.from_bytes(block[4:8], "little" if dialect.order == "<" else "big")
    return dialect, *dialect.read(io.BytesIO(block), first)


class Packer:
    """Lays out directories after a file's header, around a maker note that stays in its place.

    Maker notes point into themselves by offsets from the header, in ways that only their makers
    know. Left at the same offset and in the same byte order, all of them stay readable.
    """

    def __init__(self, dialect: Dialect, header: int, pinned: Tag | None) -> None:
        self.dialect, self.pinned, self.end = dialect, pinned, header
        self.content = bytearray(header)  # the header's place is held, so that offsets are true
        if pinned:
            self._put(pinned.offset, pinned.data)

    def _put(self, place: int, data: bytes) -> None:
        self.content += bytes(max(place + len(data) - len(self.content), 0))
        self.content[place : place + len(data)] = data

    def _reserve(self, size: int) -> int:
        if (note := self.pinned) and self.end + size > note.offset:
            self.end = max(self.end, note.offset + len(note.data))
        place = self.end + self.end % 2
        self.end = place + size + size % 2
        return place

    def add(self, tags: Directory) -> int:
        """Adds a directory with all that it points to, and returns its offset."""
        counter, entry, pointer = self.dialect.structs
        place = self._reserve(counter.size + len(tags) * entry.size + pointer.size)
        packed = counter.pack(len(tags))
        for code, tag in sorted(tags.items()):
            if isinstance(tag, dict):
                tag = Tag.of(LONG, [self.add(tag)], self.dialect.order)
            field = tag.data
            if code == Base.MakerNote and tag == self.pinned:
                field = pointer.pack(tag.offset)
            elif len(field) > pointer.size:
                self._put(at := self._reserve(len(field)), field)
                field = pointer.pack(at)
            packed += entry.pack(code, tag.type, tag.length, field)
        self._put(place, packed + pointer.pack(0))
        return place
