"""Finding the ONNX file that a user means: by its path, its folder or its name on the Hugging Face hub."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError

CONFIG_NAME = "preprocessor_config.json"
_HUB_NAME = re.compile(
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*(?<!\.onnx))(?:/(?P<file>(?:\w[\w.-]*/)*\w[\w.-]*\.onnx))?"
)


def find_model(source: PathLike) -> tuple[Path, Path | None]:
    """The model's file, and its settings if it has any."""
    name, path = os.fspath(source), Path(source)
    if path.is_dir():
        folder, path = path, path / _only_model(name, _models_in(path))
    elif path.exists():
        folder = path.parent
    # A slip in a path under a folder that exists is no reason to go online.
    elif (
        isinstance(source, str) and (match := _HUB_NAME.fullmatch(name)) and not Path(path.parts[0]).exists()
    ):
        folder, path = _download(name, match["repository"], match["file"])
    else:
        raise InputError(
            f"{name}: not found; give an .onnx file, its folder, or a hub name such as owner/model"
        )
    configs = (place / CONFIG_NAME for place in (path.parent, folder))
    return path, next(filter(Path.is_file, configs), None)


def _models_in(folder: Path) -> list[str]:
    files = [*folder.glob("*"), *folder.glob("onnx/*")]
    return [file.relative_to(folder).as_posix() for file in files if _is_model(file.name)]


def _is_model(name: str) -> bool:
    return name.lower().endswith(".onnx") and not name.startswith(".")


def _only_model(source: str, names: Iterable[str]) -> str:
    models = sorted(filter(_is_model, names))
    if not models:
        raise InputError(f"{source}: holds no .onnx file; export the embedder to ONNX")
    models = [model for model in models if PurePosixPath(model).name == "model.onnx"] or models
    if len(models) > 1:
        raise InputError(f"{source}: holds {len(models)} .onnx files; name one, such as {source}/{models[0]}")
    return models[0]


def _download(name: str, repository: str, file: str | None) -> tuple[Path, Path]:
    try:
        import huggingface_hub as hub
    except ImportError:
        raise InputError(f"{name}: is not a local path; for hub names, pip install huggingface_hub") from None

    # What was fetched before is used as it is: a newer revision would not match a gallery's features.
    with suppress(Exception):
        folder = Path(hub.snapshot_download(repository, allow_patterns=[], local_files_only=True))
        if (path := folder / (file or _only_model(name, _models_in(folder)))).is_file():
            return folder, path
    try:
        file = file or _only_model(
            name, [entry.rfilename for entry in hub.model_info(repository).siblings or []]
        )
        wanted = [file, CONFIG_NAME, str(PurePosixPath(file).with_name(CONFIG_NAME))]
        folder = Path(hub.snapshot_download(repository, allow_patterns=wanted))
    except InputError:
        raise
    except Exception as error:  # The hub's and its HTTP client's errors share no narrower base.
        raise InputError(
            f"{name}: is no local path, and the hub did not give it ({type(error).__name__}); "
            "check the name and the connection"
        ) from error
    if not (folder / file).is_file():
        raise InputError(f"{name}: the hub's {repository} has no such file; check the name")
    return folder, folder / file
