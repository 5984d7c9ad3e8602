"""Binary glTF scenes."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.geometry.rotation import transformed
from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.color import sampled
from lbp3d.readers.contents import Contents, Unusable, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh

_JSON_START = 20


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    if not data.startswith(b"glTF"):
        raise damaged("has no GLB header")
    with decoding("GLB file"):
        size, json_size = struct.unpack_from("<II", data, 8)
        check_promise(size, len(data), "bytes")
        text = data[_JSON_START : _JSON_START + json_size]
        description = json.loads(text)
        # Accessors may overlap or have no bytes behind them, so the file's size bounds nothing.
        items = sum(abs(int(accessor["count"])) for accessor in description.get("accessors", []))
        check_limit(items, MAX_NUMBERS, "values")
        if any("draco" in name or "meshopt" in name for name in description.get("extensionsRequired", [])):
            raise Unusable("has compressed geometry; export it without Draco or meshopt")
        # trimesh spoils texture coordinates that are integers, but passes on untouched an attribute whose
        # name starts with an underscore.
        data = data.replace(text, text.replace(b'"TEXCOORD_0"', b'"_TEXCOORDS"'), 1)
        return mesh.joined(_placed_meshes(path, data, _has_normalized_positions(description), color))


def _has_normalized_positions(description: dict[str, Any]) -> bool:
    return any(
        description["accessors"][primitive["attributes"]["POSITION"]].get("normalized")
        for shape in description.get("meshes", [])
        for primitive in shape["primitives"]
    )


def _placed_meshes(path: Path, data: bytes, is_normalized: bool, color: bool) -> Iterator[Contents]:
    from trimesh.exchange.gltf import load_glb
    from trimesh.scene.transforms import SceneGraph

    scene = mesh.load(load_glb, path, data, color)
    graph = SceneGraph(scene["base_frame"])
    for edge in scene["graph"]:
        graph.update(**edge)
    for pose, name in map(graph.get, graph.nodes_geometry):
        shape = scene["geometry"][name]
        if "entities" not in shape:  # Those are lines.
            part = mesh.contents_of(shape, color=False)
            points = _fractions(shape["vertices"]) if is_normalized else shape["vertices"].astype(float)
            part.points, part.color = transformed(points, pose), _colors(shape) if color else None
            yield part


def _fractions(values: np.ndarray) -> np.ndarray:
    """Normalised integers stand for fractions of their type's range."""
    return values if values.dtype.kind == "f" else np.maximum(values / np.iinfo(values.dtype).max, -1)


def _colors(shape: dict[str, Any]) -> np.ndarray | None:
    """The product of the vertex colours, the texture and the material's colour, in linear light, as sRGB."""
    factors, visual = [], shape.get("visual")
    of_vertices = visual.vertex_attributes.data.get("color") if visual else shape.get("vertex_colors")
    if of_vertices is not None:
        factors.append(_fractions(np.asarray(of_vertices))[:, :3])
    uv = shape.get("vertex_attributes", {}).get("_TEXCOORDS")
    if uv is not None and (texture := mesh.texture_of(shape)) is not None:
        factors.append(_to_linear(sampled(texture, *_fractions(uv).T) / 255))
    if not factors:
        return None
    tint = getattr(visual and visual.material, "baseColorFactor", None)
    light = np.prod(factors, axis=0) * (1 if tint is None else tint[:3] / 255)
    return (_to_srgb(light.clip(0, 1)) * 255).round().astype(np.uint8)


def _to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _to_srgb(linear: np.ndarray) -> np.ndarray:
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
