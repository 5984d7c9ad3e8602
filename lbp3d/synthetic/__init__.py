"""Simulated people, scenes and depth sensors: training data, and ground truth for tests."""

from lbp3d.synthetic.morphable import FaceModel
from lbp3d.synthetic.settings import Settings
from lbp3d.synthetic.simulator import Simulated, Simulator

__all__ = ["FaceModel", "Settings", "Simulated", "Simulator"]
