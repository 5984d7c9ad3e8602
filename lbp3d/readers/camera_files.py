"""Camera files as text: JSON, YAML, OpenCV's XML, bare numbers or NPY. `camera_fields` gives them meaning."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from lbp3d.limits import MAX_SIDECAR_BYTES
from lbp3d.readers.camera_fields import modes_of
from lbp3d.readers.contents import check_file, decoding, reading
from lbp3d.readers.intrinsics import CameraMode
from lbp3d.readers.text import numbers_in, read_sidecar

_BIWI_NUMBERS = 27  # Its .cal files start with the matrix.


def read_camera_file(path: Path) -> list[CameraMode]:
    with reading(path):
        if path.suffix.lower() != ".npy":
            return _modes_in_text(read_sidecar(path))
        check_file(path, MAX_SIDECAR_BYTES)
        with decoding("NumPy array"):
            return modes_of(np.lib.format.open_memmap(path, "r"))


@lru_cache(maxsize=16)  # Every frame of a folder or a live camera asks again.
def _modes_in_text(text: str) -> list[CameraMode]:
    with decoding("camera file"):
        return modes_of(_parsed(text))


def _parsed(text: str) -> Any:
    bare = re.sub(r"#.*", "", text)
    if re.fullmatch(r"[-+.,;\deE\s\[\]\"]+", bare):
        numbers = numbers_in(bare)
        return numbers[:9] if len(numbers) == _BIWI_NUMBERS else numbers
    if text.lstrip().startswith(("{", "[")):
        return json.loads(text, object_pairs_hook=_unique)
    if text.lstrip().startswith("<"):
        return _xml_tree(ElementTree.fromstring(text.strip()))
    import yaml

    # The base loader builds only strings, lists and maps, whatever tags a file has. ROS dumps end in "---".
    return next(yaml.load_all(re.sub(r"\A\s*%YAML.*", "", text), yaml.BaseLoader), None)


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise ValueError(f"{key} is given twice")
    return fields


def _xml_tree(element: ElementTree.Element) -> Any:
    return _unique((child.tag, _xml_tree(child)) for child in element) if len(element) else element.text
