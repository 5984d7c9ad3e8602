"""Head poses: yaw about y, then pitch about x and roll about z of the head itself, in degrees."""

import math

import numpy as np


def rotation_matrix(yaw: float = 0, pitch: float = 0, roll: float = 0) -> np.ndarray:
    """Positive yaw turns the nose to image right, pitch lifts it, and roll is anticlockwise."""
    # Importing SciPy's Rotation would add a tenth to the time of every short command.
    return _turn(yaw, 2, 0) @ _turn(pitch, 2, 1) @ _turn(roll, 0, 1)


def _turn(degrees: float, axis: int, toward: int) -> np.ndarray:
    """The rotation that moves one axis toward another."""
    matrix, cosine, sine = np.eye(3), math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix[axis, axis] = matrix[toward, toward] = cosine
    matrix[toward, axis], matrix[axis, toward] = sine, -sine
    return matrix


def euler_angles(rotation: np.ndarray) -> tuple[float, float, float]:
    """The yaw, pitch and roll of a rotation matrix."""
    yaw = math.atan2(rotation[0, 2], rotation[2, 2])
    pitch = math.asin(min(1.0, max(-1.0, rotation[1, 2])))
    roll = math.atan2(rotation[1, 0], rotation[1, 1])
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)


def angle_between(first: np.ndarray, second: np.ndarray) -> float:
    """The angle, in degrees, of the turn from one rotation matrix to another."""
    return math.degrees(math.acos(min(1.0, max(-1.0, (float(np.sum(first * second)) - 1) / 2))))


def pose_matrix(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, translation
    return pose


def transformed(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """(..., 3) points, moved by a (4, 4) pose."""
    return points @ pose[:3, :3].T + pose[:3, 3]
