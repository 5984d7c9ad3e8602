"""Frames over time, from a folder, a recording or a camera. Each kind has a module with `captures`."""

from lbp3d.readers.recordings.source import Frame, FrameSource, is_recording, open_source

__all__ = ["Frame", "FrameSource", "is_recording", "open_source"]
