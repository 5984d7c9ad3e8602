"""One stream's network, with its loss, its optimiser and its batches."""

from pathlib import Path

import numpy as np

from lbp3d.errors import InputError
from lbp3d.model.model import Classifier
from lbp3d.models.data.batches import Batch, Batches
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.networks.architectures import build
from lbp3d.models.networks.backend import fastest_precision, keras
from lbp3d.models.networks.export import export, restore
from lbp3d.models.networks.objectives import CosineMargin
from lbp3d.models.options import TrainingOptions, name_of
from lbp3d.models.training.hyperparameters import Hyperparameters
from lbp3d.streams import takes_raw_input


class Learner:
    def __init__(
        self, corpus: Corpus, views: np.ndarray, stream: str, hyper: Hyperparameters, options: TrainingOptions
    ) -> None:
        self.corpus, self.views, self.stream, self.hyper = corpus, views, stream, hyper
        self._pretrained = False
        raw, size = takes_raw_input(name_of(options.architecture)), hyper.batch_size
        self.batches = Batches(
            corpus,
            views,
            stream,
            raw,
            hyper.objective.sampler,
            size,
            hyper.steps,
            hyper.augment,
            options.seed,
        )
        keras.utils.set_random_seed(self.batches.weights_seed)
        self.network = build(options.architecture, stream, self.batches.shape, fastest_precision())
        for layer in [layer for layer in self.network.layers if layer.trainable_weights][: hyper.freeze]:
            layer.trainable = False
        self.objective = hyper.objective(self.network.output_shape[1], len(corpus.names))

        images = keras.Input(self.batches.shape, size)
        labels, margin_share = keras.Input((), size, "int32"), keras.Input((), size)
        results = self.objective(self.network(images), labels, margin_share)
        if [tuple(result.shape) for result in keras.tree.flatten(results)] != [(size,), (size,)]:
            raise InputError(f"{name_of(hyper.objective)}: must return a loss and an accuracy for each image")
        self._model = keras.Model([images, labels, margin_share], keras.ops.stack(results, axis=1))

    def start_from(self, exported: bytes) -> None:
        """Take the weights of a trained network, and set a new cosine classifier to each person's mean."""
        restore(self.network, exported)
        self._pretrained = True
        for layer in self.network.layers:
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.trainable = False  # Moving its statistics would move every score off its calibration.
        if isinstance(self.objective, CosineMargin):
            frontal = np.intersect1d(self.views, self.corpus.first_views)
            centres = keras.ops.convert_to_numpy(self.objective.centres).T * 1e-3
            np.add.at(centres, self.corpus.labels[frontal], self.embed(frontal))
            self.objective.centres.assign(centres.T)

    def compile(self) -> None:
        optimizer = self.hyper.optimizer(self.hyper.learning_rate)
        optimizer.build(self._model.trainable_variables)
        self._model.compile(optimizer, loss=_loss, metrics=[_loss, _accuracy])
        # Metrics make their variables at first use. If that were in a step, TensorFlow would trace it twice.
        results = keras.ops.zeros((1, 2))
        self._model.compute_metrics(None, results[:, 0], results)

    @property
    def variables(self) -> list[keras.Variable]:
        """All that a checkpoint must hold, dropout's random state included."""
        return [*self.network.variables, *self.objective.variables, *self._model.optimizer.variables]

    def restore(self, arrays: list[np.ndarray], path: Path) -> None:
        if [array.shape for array in arrays] != [tuple(variable.shape) for variable in self.variables]:
            raise InputError(f"{path}: does not fit this network; delete it to start that stream again")
        for variable, array in zip(self.variables, arrays, strict=True):
            variable.assign(array)

    def snapshot(self) -> tuple[bytes, Classifier | None]:
        """The exported network and its classifier, as they are now."""
        return export(self.network), self.objective.classifier()

    def learn(self, batch: Batch, rate: float, margin_share: float) -> tuple[float, float]:
        """One step of the optimiser. Returns the batch's loss and accuracy."""
        inputs, labels = batch
        self._model.optimizer.learning_rate = rate
        self._model.reset_metrics()
        everything = [
            inputs,
            labels,
            np.full(len(labels), 1 if self._pretrained else margin_share, np.float32),
        ]
        logs = self._model.train_on_batch(everything, labels, return_dict=True)
        return float(logs["_loss"]), float(logs["_accuracy"])

    def embed(self, views: np.ndarray) -> np.ndarray:
        """The network's outputs for views as they are stored."""
        size = self.hyper.batch_size
        # Every batch is filled to one size, so that the network is traced once.
        parts = np.resize(views, (-(-len(views) // size), size))
        outputs = [self.network.predict_on_batch(self.batches.as_stored(part)) for part in parts]
        return np.concatenate(outputs)[: len(views)].astype(np.float32)


def _loss(_labels: keras.KerasTensor, results: keras.KerasTensor) -> keras.KerasTensor:
    return results[:, 0]


def _accuracy(_labels: keras.KerasTensor, results: keras.KerasTensor) -> keras.KerasTensor:
    return results[:, 1]
