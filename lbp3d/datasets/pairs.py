"""LFW's lists of pairs for verification."""

import re
from pathlib import Path
from typing import NamedTuple

from lbp3d.datasets.dataset import Dataset, Entry
from lbp3d.datasets.tables import read_text
from lbp3d.errors import InputError

_FIELD = re.compile(r'[^\s,;|"]+')
_PAIR = re.compile(r"(\S+) (\d{1,9}) (?:(\S+) )?(\d{1,9})")
_COUNTS = re.compile(r"(?:([1-9]\d{0,8}) )?([1-9]\d{0,8})")


class Pair(NamedTuple):
    first: Entry
    second: Entry
    fold: int

    @property
    def same(self) -> bool:
        return self.first.person == self.second.person


def read_pairs(path: Path, dataset: Dataset) -> list[Pair]:
    """Read pairs.txt: a line with the folds and the pairs of each kind in one, then the pairs fold by fold.

    A photograph that `dataset` lacks is an error, since dropping its pairs would change the test.
    """
    entries = {
        (entry.person.casefold(), entry.tags.get("image", "").lstrip("0")): entry for entry in dataset.entries
    }
    folds = per_fold = 0
    pairs: list[Pair] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        text = " ".join(_FIELD.findall(line))
        if not folds:  # Anything above the counts is a title.
            if counts := _COUNTS.fullmatch(text):
                folds, per_fold = int(counts[1] or 1), 2 * int(counts[2])
        elif pair := _PAIR.fullmatch(text):
            sides = []
            for name, image in ((pair[1], pair[2]), (pair[3] or pair[1], pair[4])):
                if (entry := entries.get((name.casefold(), image.lstrip("0")))) is None:
                    raise InputError(
                        f"{path}, line {number}: {dataset.path} has no image {image} of {name}; "
                        "check that the download is whole"
                    )
                sides.append(entry)
            pairs.append(Pair(sides[0], sides[1], len(pairs) // per_fold))
        elif text and not text.startswith("#"):
            raise InputError(f"{path}, line {number}: is not a pair; write `name i j` or `name i name j`")
    if not folds:
        raise InputError(f"{path}: has no line of counts; start it with the folds and the pairs of each kind")
    if len(pairs) != folds * per_fold:
        raise InputError(
            f"{path}: promises {folds * per_fold:,} pairs but holds {len(pairs):,}; check that it is whole"
        )
    return pairs
