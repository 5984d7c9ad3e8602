"""The cameras that are known by name. Their values are nominal: units of a model differ by a few percent."""

from collections.abc import Sequence

from lbp3d.geometry.camera import Camera
from lbp3d.readers.intrinsics import CameraMode

_KINECT_V2_LENS = (0.095, -0.275, 0, 0, 0.1)
_AZURE_LENS = (0.4361, 0.06834, 0, 0, 0.004369, 0.7732, 0.1479, 0.02008)
_AZURE_COLOR_LENS = (0.6688, -2.7474, 0, 0, 1.5317, 0.5454, -2.5779, 1.464)
_FEMTO_COLOR_LENS = (0.077, -0.107, 0, 0, 0.045)
_D455_COLOR_LENS = (-0.0565, 0.0688, 0, 0, -0.0224)


def _mode(
    width: int, height: int, f: float, *centre: float, lens: Sequence[float] = (), unit: float | None = None
) -> CameraMode:
    cx, cy = centre or (width / 2, height / 2)
    return CameraMode(Camera(f, f, cx, cy, tuple(lens)), (width, height), True, unit)


def _stereo(f: float, lens: Sequence[float] = (), unit: float | None = None) -> list[CameraMode]:
    """The modes of a RealSense's 1280×800 imager, which has the focal length `f` at 1280×720."""
    shares = {(640, 480): 0.6, (848, 480): 848 / 1280, (1280, 720): 1}
    return [_mode(*size, f * share, lens=lens, unit=unit) for size, share in shares.items()]


_AZURE = [
    _mode(640, 576, 504, 321, 329, lens=_AZURE_LENS),
    _mode(1024, 1024, 504, 513, 509, lens=_AZURE_LENS),
]
_D435_COLOR = [_mode(640, 480, 610, 323.5, 240.5), _mode(848, 480, 610), _mode(1280, 720, 915)]

# Each mode also serves other sizes of the same shape. A name in "-color" is for depth aligned to colour.
NAMED = {
    "kinect-v1": [_mode(640, 480, 575.816)],
    "kinect-v1-color": [_mode(640, 480, 525, 319.5, 239.5)],
    "tum-freiburg1": [CameraMode(Camera(517.3, 516.5, 318.6, 255.3), (640, 480), True, 0.2)],
    "kinect-v2": [_mode(512, 424, 365.5, 254.9, 205.4, lens=_KINECT_V2_LENS)],
    "kinect-v2-color": [_mode(1920, 1080, 1060, 975.7, 546)],
    "azure-kinect": _AZURE,
    "azure-kinect-color": [
        _mode(1920, 1080, 919, 953, 552, lens=_AZURE_COLOR_LENS),
        _mode(2048, 1536, 980, 1017, 781, lens=_AZURE_COLOR_LENS),
    ],
    "realsense-d435": _stereo(640),
    "realsense-d435-color": _D435_COLOR,
    "realsense-d435i": _stereo(640),
    "realsense-d435i-color": _D435_COLOR,
    "realsense-d455": _stereo(640),
    "realsense-d455-color": _stereo(635, _D455_COLOR_LENS),
    "realsense-d415": [_mode(640, 480, 600), _mode(848, 480, 600), _mode(1280, 720, 900)],
    "realsense-d405": _stereo(645, unit=0.1),
    "realsense-l515": [_mode(640, 480, 460, unit=0.25)],
    "realsense-sr300": [_mode(640, 480, 473, 310, 245, unit=0.125)],
    "truedepth": [_mode(640, 480, 436)],
    "orbbec-astra": [_mode(640, 480, 570.3, 319.5, 239.5)],
    "orbbec-femto-bolt": _AZURE,
    "orbbec-femto-bolt-color": [_mode(1920, 1080, 1123, lens=_FEMTO_COLOR_LENS)],
    "orbbec-femto-mega": _AZURE,
    "orbbec-gemini-2": [_mode(1280, 800, 623)],
    "orbbec-gemini-335": [_mode(848, 480, 417), _mode(1280, 800, 630)],
    "orbbec-gemini-335-color": [_mode(1920, 1080, 1036)],
}
# Only these cameras make frames of these sizes. At 640×480, focal lengths run from 384 to 610.
BY_SIZE = {
    (512, 424): "kinect-v2",
    (640, 576): "azure-kinect",
    (320, 288): "azure-kinect",
    (1024, 1024): "azure-kinect",
}


def known_name(text: str) -> str | None:
    """The name in `NAMED` that a user means, whatever the case and punctuation, and without the maker."""
    return _BY_PLAIN_NAME.get(_plain(text))


def _plain(name: str) -> str:
    letters = "".join(filter(str.isalnum, name.lower())).replace("colour", "color")
    for maker in ("intel", "realsense", "orbbec", "apple", "iphone"):
        letters = letters.removeprefix(maker)
    return letters.replace("kinectv", "kinect")


_BY_PLAIN_NAME = {_plain(name): name for name in NAMED}
