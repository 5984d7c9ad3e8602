"""Training the streams of one model, each from its own checkpoint."""

from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from filelock import FileLock, Timeout

from lbp3d.errors import InputError
from lbp3d.model import Classifier
from lbp3d.models import checkpoint
from lbp3d.models.corpus import Corpus, Split
from lbp3d.models.fitting import Watcher, fit
from lbp3d.models.options import TrainingOptions
from lbp3d.parallel import cores


@dataclass
class Run:
    corpus: Corpus
    parts: Split
    options: TrainingOptions
    watcher: Watcher
    finetuning: bool
    output: Path
    folder: Path

    def stream(self, stream: str, start: bytes | None) -> tuple[bytes, Classifier | None, list[dict]]:
        """Train one stream, or finish it, from random weights or from those of `start`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{stream}.npz"
        try:
            with FileLock(self.folder / f".{stream}.lock", timeout=0):
                for leftover in self.folder.glob(f".{stream}.*.partial.npz"):
                    leftover.unlink()
                return self._train(stream, start, path)
        except Timeout:
            raise InputError(f"{path}: another run is training this stream; wait for it to end") from None

    def _train(
        self, stream: str, start: bytes | None, path: Path
    ) -> tuple[bytes, Classifier | None, list[dict]]:
        # Keras takes seconds to load, which a run that is refused need not wait for.
        from lbp3d.models import backend, regimes
        from lbp3d.models.learner import Learner

        corpus, options, jobs = self.corpus, self.options, self.options.jobs or cores()
        backend.use_cores(jobs)
        views, held_out = (part[corpus.shows(stream)[part]] for part in self.parts[:2])
        regime = regimes.choose(corpus, views, options, self.finetuning)
        run = regime.settings() | {"stores": corpus.digest(), "seed": options.seed}
        run |= {
            "architecture": options.architecture,
            "validation": len(views),
            "starting model": crc32(start or b""),
        }
        state, arrays = self._go_on(path, checkpoint.State(run, regime.epochs))
        backend.keras.utils.clear_session()  # Frees the last stream's network, which can be a gigabyte.
        learner = Learner(corpus, views, options.architecture, stream, regime, options.seed)
        if start:
            learner.start_from(start)
        learner.compile()
        if arrays:
            learner.restore(arrays, path)
            done = "already trained" if len(state.curve) == state.epochs else "going on"
            self.watcher.note(f"{stream}: {done} from its checkpoint, after {len(state.curve)} epochs")
        fit(learner, state, path, held_out, jobs, self.watcher)
        return *learner.snapshot(), state.curve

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
