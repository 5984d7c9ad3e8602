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
from lbp3d.models.data.corpus import Corpus, Holdout
from lbp3d.models.networks.environment import use_cores
from lbp3d.models.options import TrainingOptions, name_of
from lbp3d.models.training import checkpoint
from lbp3d.models.training.fitting import StreamLoop, Watcher, fit


class TrainedStream(NamedTuple):
    network: bytes
    classifier: Classifier | None
    curve: list[dict]


@dataclass
class Run:
    corpus: Corpus
    holdout: Holdout
    options: TrainingOptions
    watcher: Watcher
    finetuning: bool
    output: Path
    folder: Path

    def streams(self, starts: dict[str, bytes | None]) -> dict[str, TrainedStream]:
        """Train these streams together, or finish them, each from random weights or from a given network."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as locks:
            for stream in starts:
                self._lock(stream, locks)
            # Keras takes seconds to load, which a run that is refused need not wait for.
            from lbp3d.models.networks.backend import keras

            jobs = self.options.jobs or cores()
            use_cores(jobs, len(starts))
            keras.utils.clear_session()  # Frees the last streams' networks, which can be a gigabyte.
            loops = {stream: self._loop(stream, start) for stream, start in starts.items()}
            fit(list(loops.values()), jobs, self.watcher)
        return {
            name: TrainedStream(*each.learner.snapshot(), each.state.curve) for name, each in loops.items()
        }

    def _checkpoint(self, stream: str) -> Path:
        return self.folder / f"{stream}.npz"

    def _lock(self, stream: str, locks: ExitStack) -> None:
        try:
            locks.enter_context(FileLock(self.folder / f".{stream}.lock", timeout=0))
        except Timeout:
            raise InputError(
                f"{self._checkpoint(stream)}: another run is training this stream; wait for it to end"
            ) from None
        for leftover in self.folder.glob(f".{stream}.*.partial.npz"):
            leftover.unlink()

    def _loop(self, stream: str, start: bytes | None) -> StreamLoop:
        from lbp3d.models.training import hyperparameters
        from lbp3d.models.training.learner import Learner

        corpus, options, path = self.corpus, self.options, self._checkpoint(stream)
        views, held_out = (part[corpus.serves(stream)[part]] for part in self.holdout[:2])
        hyper = hyperparameters.choose(corpus, views, options, self.finetuning)
        run = hyper.identity() | {"stores": corpus.digest(), "seed": options.seed}
        run |= {
            "architecture": name_of(options.architecture),
            "validation": len(views),
            "starting model": crc32(start or b""),
        }
        state, arrays = self._resume(path, checkpoint.State(run, hyper.epochs, hyper.stops_early))
        learner = Learner(corpus, views, stream, hyper, options)
        if start:
            learner.start_from(start)
        learner.compile()
        if arrays:
            learner.restore(arrays, path)
            done = "already trained" if len(state.curve) == state.epochs else "resuming"
            self.watcher.note(f"{stream}: {done} from its checkpoint, after {len(state.curve)} epochs")
        return StreamLoop(learner, state, path, held_out)

    def _resume(self, path: Path, fresh: checkpoint.State) -> tuple[checkpoint.State, list[np.ndarray]]:
        """Load the checkpoint if it is of this same run. That of another run is replaced only on request."""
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
            same_length = state.epochs == fresh.epochs or (state.stops_early and fresh.stops_early)
            if not (same_length or options.resume):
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
        if options.epochs:
            state.epochs, state.stops_early = max(options.epochs, len(state.curve)), False
        return state, arrays
