"""Reading the small text tables that describe datasets, as spreadsheets and people save them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from lbp3d.errors import InputError
from lbp3d.limits import MAX_LIST_BYTES
from lbp3d.readers import text
from lbp3d.readers.contents import Unusable, check_file, reading

_DELIMITERS = ",;\t| "
_MOST_TITLE_LINES = 20


def read_text(path: Path, limit: int = MAX_LIST_BYTES) -> str:
    with reading(path):
        check_file(path, limit)
        try:
            return text.read_text(path).decode()
        except UnicodeDecodeError:
            raise Unusable("is not UTF-8 text; save it as UTF-8") from None


def read_table(path: Path, required: Mapping[str, Sequence[str]]) -> list[tuple[int, dict[str, str]]]:
    """The line number and cells of each row under the header, by lower-case column name.

    `required` gives each needed column the names that it may go by, the preferred first. The header is the
    first line that has them all, which also settles the delimiter.
    """
    contents = read_text(path)
    for delimiter in _DELIMITERS:
        rows = _rows(path, contents, delimiter)
        try:
            header = next(
                filter(None, (_header(row, required) for _, row in islice(rows, _MOST_TITLE_LINES)))
            )
        except (StopIteration, InputError):
            continue
        if repeated := {name for name in header if name and header.count(name) > 1}:
            raise InputError(f"{path}: has two columns named {min(repeated)!r}; rename or remove one")
        return [
            (line, _cells(f"{path}, line {line}", header, row, required))
            for line, row in rows
            if not _header(row, required) and not (row[0].startswith("#") and not any(row[1:]))
        ]
    names = " and ".join(names[0] for names in required.values())
    raise InputError(f"{path}: has no header with the columns {names}; add it as the first line")


def _rows(path: Path, contents: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(contents, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check its quotes") from None


def _header(row: list[str], required: Mapping[str, Sequence[str]]) -> list[str] | None:
    header = [cell.lstrip("# ").casefold().replace(" ", "_") for cell in row]
    for column, names in required.items():
        name = next((name for name in names if name in header), None)
        if name is None:
            return None
        header[header.index(name)] = column
    return header


def _cells(
    place: str, header: list[str], row: list[str], required: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    named = max(column for column, name in enumerate(header) if name) + 1
    if any(row[named:]):
        raise InputError(f"{place}: has more cells than the header; quote any cell that holds the delimiter")
    cells = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
    for column, names in required.items():
        if column not in cells:
            raise InputError(f"{place}: has no {names[0]}; fill it in, or remove the line")
        if "\n" in cells[column] or "\0" in cells[column]:
            raise InputError(f"{place}: the {names[0]} holds a line break or a null; check its quotes")
    return cells
