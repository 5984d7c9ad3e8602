"""The elements that a PLY header describes."""

from typing import NamedTuple

import numpy as np

_NAMES = {
    "i1": b"char int8",
    "u1": b"uchar uint8",
    "i2": b"short int16",
    "u2": b"ushort uint16",
    "i4": b"int int32",
    "u4": b"uint uint32",
    "i8": b"int64",
    "u8": b"uint64",
    "f2": b"float16",
    "f4": b"float float32",
    "f8": b"double float64",
}
_TYPES = {name: np.dtype(code) for code, names in _NAMES.items() for name in names.split()}


class Property(NamedTuple):
    """`length` is the type of a list's length, and None for a single value."""

    name: bytes
    length: np.dtype | None
    value: np.dtype
    is_corners: bool

    @property
    def length_size(self) -> int:
        return 0 if self.length is None else self.length.itemsize


class Element(NamedTuple):
    name: bytes
    records: int
    lines: list[bytes]
    properties: list[Property]

    @property
    def names(self) -> list[bytes]:
        return [part.name for part in self.properties]

    @property
    def lists(self) -> list[Property]:
        return [part for part in self.properties if part.length_size]

    @property
    def size_with_triangles(self) -> int:
        """In a binary file whose faces have three corners each, and whose other lists are empty."""
        return self.records * sum(
            part.length_size + part.value.itemsize * (3 * part.is_corners if part.length_size else 1)
            for part in self.properties
        )


def elements_of(header: list[bytes]) -> list[Element]:
    """Those that have any records."""
    elements: list[Element] = []
    for line in header:
        match line.split():
            case [b"element", name, records]:
                elements.append(Element(name, abs(int(records)), [line], []))
            case [b"property", *types, name]:
                length = _TYPES[types[1]] if types[0] == b"list" else None
                corners = (
                    length is not None and elements[-1].name == b"face" and name.startswith(b"vertex_ind")
                )
                elements[-1].properties.append(Property(name, length, _TYPES[types[-1]], corners))
                elements[-1].lines.append(line)
    return [element for element in elements if element.records]
