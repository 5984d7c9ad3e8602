"""What a camera has already been seen to show, so that an empty room is not searched in every frame."""

import numpy as np

from lbp3d.geometry.camera import Camera

# A pixel has changed when it moves by this share of its depth. A few do in every frame of a real sensor.
_CHANGE, _FEWEST_CHANGED = 0.02, 10
_STRIDE = 6
# The whole frame is searched again after so many seconds, which finds a face that was missed and keeps still.
_LIFETIME = 2.0
# A scene that keeps changing is searched once in so many seconds. A quiet one saves up a few searches.
_SEARCH_SECONDS, _SAVED_SEARCHES = 0.25, 3


class Background:
    """The frame that was last searched whole."""

    def __init__(self) -> None:
        self._depth: np.ndarray | None = None
        self._age = 0.0
        self._searches = float(_SAVED_SEARCHES)

    def may_search(self, depth: np.ndarray, elapsed: float) -> bool:
        """Whether this frame, `elapsed` seconds after the last, differs enough and a search is due."""
        self._age += elapsed
        self._searches = min(self._searches + elapsed / _SEARCH_SECONDS, _SAVED_SEARCHES)
        if self._searches < 1:
            return False
        if self._depth is None or self._depth.shape != depth.shape or self._age >= _LIFETIME:
            self.forget()
            return True
        some = np.s_[::_STRIDE, ::_STRIDE]
        return bool(_differs(depth[some], self._depth[some]).sum() >= _FEWEST_CHANGED)

    def forget(self) -> None:
        """Make the next search cover the whole frame."""
        self._depth = None

    def take_new(self, places: np.ndarray, depth: np.ndarray, camera: Camera) -> np.ndarray:
        """Spend a search. Returns which of (N, 3) places on the frame were not there before."""
        self._searches -= 1
        if self._depth is None:
            self._depth, self._age = depth, 0.0
            return np.ones(len(places), bool)
        columns, rows = camera.project(places)[:, :2].round().astype(int).T
        return _differs(depth[rows, columns], self._depth[rows, columns])


def _differs(depth: np.ndarray, background: np.ndarray) -> np.ndarray:
    return np.isfinite(depth) & ~(np.abs(depth - background) < _CHANGE * depth)
