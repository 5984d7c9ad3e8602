"""People enrolled from a scan or more each, in one file."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.failures import attempt
from lbp3d._support.files import PathLike
from lbp3d._support.locking import sole_writer
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.matching import rows
from lbp3d.matching.describer import Describer, Shot, shot_name
from lbp3d.matching.enrolment import Enrolment, Pending, admit, is_enrolled
from lbp3d.matching.table import Columns, Table, write_table
from lbp3d.model.model import Model
from lbp3d.readers import scan_files
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.features import COLOR, Enrolled, concatenate, take
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE

_SCANS_A_SAVE = (32, 1024)


class Gallery:
    """Enrol and identify people. The file is made at the first enrolment, readable by its owner alone.

    A scan is a path, a depth array (with `camera`), a `Scan` or a `Face`. Any number of threads and processes
    may use one file at once, and each sees the others' changes at its next call.

    Args:
        model: a `Model` or its path; by default the bundled one.
        create: False refuses a path where there is no gallery yet.
        options: `color`, `color_model`, `camera` and `depth_scale`, as the commands take them.
    """

    def __init__(
        self, path: PathLike, model: Model | PathLike | None = None, *, create: bool = True, **options: Any
    ) -> None:
        self.path = Path(path)
        self.describer = Describer(model, **options)
        self._table: Table | None = None
        self._matcher: tuple[Table, Matcher] | None = None
        self._loading = Lock()
        if self._saved() is None and not create:
            self._existing()

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    def __len__(self) -> int:
        return len(set(self._owners()))

    def __contains__(self, name: object) -> bool:
        return name in self._owners()

    def __iter__(self) -> Iterator[str]:
        return iter(self.scan_counts)

    @property
    def names(self) -> list[str]:
        return list(self)

    @property
    def scan_counts(self) -> dict[str, int]:
        """How many scans each person has, in the order of their names."""
        return dict(Counter(sorted(self._owners())))

    @property
    def is_outdated(self) -> bool:
        """Whether another model made its features, so that a first search must embed its faces again."""
        return bool(self._stale(self._saved()))

    def enroll(self, name: str, scans: Shot | Iterable[Shot], *, clip: bool = False) -> list[Enrolment]:
        """Add one or more scans of a person, or their folder; with `clip`, fuse them into one face.

        If a scan cannot be used, the others are saved, and then its `InputError` is raised.
        """
        several = isinstance(scans, Iterable) and not isinstance(scans, str | np.ndarray)
        shots: list[Any] = list(scans) if several else [scans]  # type: ignore[arg-type]
        if all(isinstance(shot, str | os.PathLike) for shot in shots):
            shots = scan_files(shots)
        if not shots:
            raise InputError(f"no scans of {name!r}; give at least one")
        enrolments = []
        for outcome in self.enroll_many((name, shot) for shot in ([shots] if clip else shots)):
            if isinstance(outcome, InputError):
                raise outcome
            enrolments.append(outcome)
        return enrolments

    def enroll_many(
        self, scans: Iterable[tuple[str, Shot]], *, jobs: int | None = None
    ) -> list[Enrolment | InputError]:
        """Add (name, scan) pairs, saving as it goes. Returns what became of each."""
        return list(self.enrolling(scans, jobs=jobs))

    def enrolling(
        self, scans: Iterable[tuple[str, Shot]], *, jobs: int | None = None
    ) -> Iterator[Enrolment | InputError]:
        """`enroll_many` step by step: it works only while iterated, and yields each once it is saved."""
        self.describer.require_faces()
        self.update()
        scans, given = tee(scans)
        unchanged, updated = defaultdict(list), set()
        for outcome, (_, shot) in zip(self._save_each(scans, jobs, replaces=True), given, strict=True):
            if isinstance(outcome, Enrolment) and outcome.outcome == "unchanged":
                unchanged[outcome.name].append(shot)
            elif isinstance(outcome, Enrolment) and outcome.outcome == "updated":
                updated.add(outcome.name)
            yield outcome
        # A scan that moved to a new file was replaced if another took its old one, and is still wanted.
        moved = [(name, shot) for name in updated for shot in unchanged[name]]
        for outcome in self._save_each(moved, jobs, replaces=False):
            if isinstance(outcome, InputError):
                raise outcome

    def identify(
        self, scan: Shot, *, top: int = 5, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> Identification:
        """Name the person, or answer with an identity of None. A list of frames is fused into one face.

        Raises `NoFaceError` if the scan shows no face.
        """
        return self.matcher().identify(
            self.describer.features(scan), top=top, false_match_rate=false_match_rate
        )

    def matcher(self) -> Matcher:
        """The matcher for the people who are enrolled now."""
        with self._loading:
            table = self._existing()
            if not table:
                raise InputError(f"{self.path}: nobody is enrolled; add people with `lbp3d enroll`")
            if self._matcher is None or self._matcher[0] is not table:
                self.describer.require_faces()
                self._matcher = table, Matcher(self.describer.model.scoring, self._enrolled(table))
            return self._matcher[1]

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a person another name. Taking someone else's needs `merge`, which makes the two one."""
        before, after = rows.name_cell(old), rows.name_cell(new)

        def renamed(block: Columns) -> Columns:
            return block | {"name": np.where(block["name"] == before, after, block["name"])}

        with self._writing_about([old]) as table:
            if not merge and before != after and (table["name"] == after).any():
                raise InputError(f"{self.path}: already has {new!r}; choose another name, or pass --merge")
            self._edit(table, renamed)

    def remove(self, *names: str) -> None:
        """Write the file anew without these people."""
        gone = [rows.name_cell(name)[0] for name in names]
        with self._writing_about(names) as table:
            self._edit(table, lambda block: take(block, ~np.isin(block["name"], gone)))

    def update(self) -> bool:
        """Embed the saved faces again with this gallery's model, if another made their features."""
        if not self.is_outdated:
            return False
        self.describer.require_faces()
        with self._writing() as table:
            if table:
                self._rewrite(table, np.ones(len(table), bool), [])
        return True

    def _saved(self) -> Table | None:
        table = self._table
        if table is None or not table.is_current():
            # An empty file is what `mktemp` leaves, and holds nothing to lose.
            absent = not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size)
            table = self._table = None if absent else Table(self.path)
        return table

    def _owners(self) -> list[str]:
        table = self._saved()
        return hdf5.read_texts(table["name"]) if table else []

    def _existing(self) -> Table:
        table = self._saved()
        if table is None:
            raise InputError(f"{self.path}: no such gallery; check the path, or make it with `lbp3d enroll`")
        return table

    def _stale(self, table: Table | None) -> set[str]:
        if not table:
            return set()
        wanted = self.describer.fingerprints
        return {key for key in wanted if table.attributes.get(key, wanted[key]) != wanted[key]}

    def _enrolled(self, table: Table) -> Enrolled:
        names, labels = np.unique(table["name"], return_inverse=True)
        if stale := self._stale(table):

            def features_of(block: Columns) -> Columns:
                block = rows.described_again(block, self.describer, stale)
                return {name: block[column] for name, column in rows.feature_names(block).items()}

            features = concatenate(list(ordered_map(features_of, table.blocks())))
        else:
            features = {name: table[column] for name, column in rows.feature_names(table.names).items()}
        if not features.keys() - {COLOR}:
            raise hdf5.damaged(self.path, "gallery", "it holds no features")
        return Enrolled(hdf5.read_texts(names), labels, features)

    def _save_each(
        self, scans: Iterable[tuple[str, Shot]], jobs: int | None, *, replaces: bool
    ) -> Iterator[Enrolment | InputError]:
        before = self._saved()
        prepare = partial(self._prepare, before, replaces)
        prepared = ordered_map(lambda pair: attempt(partial(prepare, pair[0]), pair[1]), scans, jobs=jobs)
        # A save that replaces scans copies the file, so a large gallery is saved less often.
        size = int(np.clip(len(before or ()) // 8, *_SCANS_A_SAVE))
        while batch := list(islice(prepared, size)):
            saved = iter(self._add([scan for scan in batch if isinstance(scan, Pending)]))
            yield from (next(saved) if isinstance(scan, Pending) else scan for scan in batch)

    def _prepare(self, before: Table | None, replaces: bool, name: str, shot: Shot) -> Pending | Enrolment:
        scans = self.describer.read(shot)
        scan = Pending(rows.clean_name(name), shot_name(shot), rows.identity_row(name, shot, scans), replaces)
        if not self.describer.color:
            scan.row["color_digest"][0] = b""
        if before and is_enrolled(scan, before):
            return Enrolment(scan.name, scan.source, "unchanged")
        return scan._replace(row=scan.row | rows.face_row(self.describer.face(scans), self.describer))

    def _add(self, scans: Sequence[Pending]) -> list[Enrolment | InputError]:
        if not scans:
            return []
        with self._writing() as table:
            outcomes, kept = admit(table, scans)
            old, new = np.split(kept, [len(kept) - len(scans)])
            if new.any():
                added = rows.joined([scan.row for scan, keep in zip(scans, new, strict=True) if keep])
                if table and old.all() and not self._stale(table) and table.has_room_for(added):
                    table.append(added)
                else:
                    self._rewrite(table, old, [added])
        return outcomes

    def _rewrite(self, table: Table | None, kept: np.ndarray, added: list[Columns]) -> None:
        refresh = partial(rows.described_again, describer=self.describer, stale=self._stale(table))
        fingerprints = (table.attributes if table else {}) | self.describer.fingerprints
        if not any("color" in columns for columns in [table or {}, *added]):
            fingerprints.pop("color", None)
        blocks = ordered_map(refresh, table.blocks(kept)) if table else []
        size = int(kept.sum()) + sum(len(columns["name"]) for columns in added)
        write_table(self.path, chain(blocks, added), size, fingerprints)

    def _edit(self, table: Table, change: Callable[[Columns], Columns]) -> None:
        write_table(self.path, map(change, table.blocks()), len(table), table.attributes)

    @contextmanager
    def _writing_about(self, names: Iterable[str]) -> Iterator[Table]:
        self._existing()
        with self._writing():
            table = self._existing()
            for name in names:
                if not table or not (table["name"] == rows.name_cell(name)).any():
                    raise InputError(f"{self.path}: has nobody named {name!r}; see `lbp3d gallery list`")
            yield table

    @contextmanager
    def _writing(self) -> Iterator[Table | None]:

        with sole_writer(self.path, private=True):
            yield self._saved()
