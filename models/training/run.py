"""Training the streams of one model, each from its own checkpoint."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from filelock import FileLock, Timeout

from lbp3d._support.parallel import cores
from lbp3d.errors import InputError
from lbp3d.model.model import Classifier
from lbp3d.models.data.corpus import Corpus, Split
from lbp3d.models.options import TrainingOptions
from lbp3d.models.training import checkpoint
from lbp3d.models.training.fitting import Course, Watcher, fit


class Learnt(NamedTuple):
    network: bytes
    classifier: Classifier | None
    curve: list[dict]


@dataclass
class Run:
    corpus: Corpus
    parts: Split
    options: TrainingOptions
    watcher: Watcher
    finetuning: bool
    output: Path
    folder: Path

    def streams(self, starts: dict[str, bytes | None]) -> dict[str, Learnt]:
        """Train these streams together, or finish them, each from random weights or from a given network."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as locks:
            for stream in starts:
                self._claim(stream, locks)
            # Keras takes seconds to load, which a run that is refused need not wait for.
            from lbp3d.models.networks import backend

            jobs = self.options.jobs or cores()
            backend.use_cores(jobs, len(starts))
            backend.keras.utils.clear_session()  # Frees the last streams' networks, which can be a gigabyte.
            courses = {stream: self._course(stream, start) for stream, start in starts.items()}
            fit(list(courses.values()), jobs, self.watcher)
        return {name: Learnt(*each.learner.snapshot(), each.state.curve) for name, each in courses.items()}

    def _checkpoint(self, stream: str) -> Path:
        return self.folder / f"{stream}.npz"

    def _claim(self, stream: str, locks: ExitStack) -> None:
        try:
            locks.enter_context(FileLock(self.folder / f".{stream}.lock", timeout=0))
        except Timeout:
            raise InputError(
                f"{self._checkpoint(stream)}: another run is training this stream; wait for it to end"
            ) from None
        for leftover in self.folder.glob(f".{stream}.*.partial.npz"):
            leftover.unlink()

    def _course(self, stream: str, start: bytes | None) -> Course:
        from lbp3d.models.training import regimes
        from lbp3d.models.training.learner import Learner

        corpus, options, path = self.corpus, self.options, self._checkpoint(stream)
        views, held_out = (part[corpus.shows(stream)[part]] for part in self.parts[:2])
        regime = regimes.choose(corpus, views, options, self.finetuning)
        run = regime.settings() | {"stores": corpus.digest(), "seed": options.seed}
        run |= {
            "architecture": options.architecture,
            "validation": len(views),
            "starting model": crc32(start or b""),
        }
        state, arrays = self._go_on(path, checkpoint.State(run, regime.epochs))
        learner = Learner(corpus, views, options.architecture, stream, regime, options.seed)
        if start:
            learner.start_from(start)
        learner.compile()
        if arrays:
            learner.restore(arrays, path)
            done = "already trained" if len(state.curve) == state.epochs else "going on"
            self.watcher.note(f"{stream}: {done} from its checkpoint, after {len(state.curve)} epochs")
        return Course(learner, state, path, held_out)

    def _go_on(self, path: Path, fresh: checkpoint.State) -> tuple[checkpoint.State, list[np.ndarray]]:
        """Take the checkpoint if it is of this very run. Another's is never lost unasked."""
        options = self.options
        if not path.exists():
            return fresh, []
        afresh = options.overwrite and not options.resume
        try:
            state, arrays = checkpoint.load(path)
            changed = [key for key in fresh.run if state.run.get(key) != fresh.run[key]]
            if changed:
                raise InputError(
                    f"{path}: a checkpoint of another run ({', '.join(changed)} changed); "
                    "repeat that run's options, or pass --overwrite without --resume"
                )
            if state.epochs != fresh.epochs and not options.resume:
                raise InputError(
                    f"{path}: a checkpoint of {state.epochs} epochs; pass --resume or --overwrite"
                )
        except InputError:
            if afresh:
                return fresh, []
            raise
        # A checkpoint that is newer than the model is of a run that was stopped, and is still wanted.
        if afresh and self.output.exists() and path.stat().st_mtime_ns <= self.output.stat().st_mtime_ns:
            return fresh, []
        state.epochs = max(options.epochs or state.epochs, len(state.curve))
        return state, arrays
