"""People's names and fields, as a gallery keeps them."""

import unicodedata
from collections.abc import Mapping

from lbp3d.errors import InputError
from lbp3d.limits import MAX_NAME_BYTES

MAX_FIELDS = 32  # of one person
MAX_FIELD_CHARACTERS = 1000  # of a field's name, and of its value


def clean_name(name: str) -> str:
    """Accents are composed, since file systems and keyboards differ on that. Anything else stays as given."""
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise InputError(f"{name!r} cannot be a person's name; give some text")
    name = unicodedata.normalize("NFC", name)
    try:
        size = len(to_bytes(name))
    except UnicodeEncodeError:
        raise InputError(f"the name {name[:20]!r} is not valid Unicode; give plain text") from None
    if size > MAX_NAME_BYTES:
        raise InputError(f"the name {name[:20]!r}… is longer than {MAX_NAME_BYTES} bytes; shorten it")
    return name


def clean_fields(fields: Mapping[str, str | None]) -> dict[str, str]:
    """The fields that have a value, once all are known to be short texts."""
    kept = {key: value for key, value in fields.items() if value not in (None, "")}
    for key, value in kept.items():
        if not (isinstance(key, str) and isinstance(value, str) and key.strip()):
            raise InputError(f"the field {key!r}={value!r} needs a name and a value that are text; use str()")
        if max(len(key), len(value)) > MAX_FIELD_CHARACTERS:
            raise InputError(
                f"the field {key[:20]!r} has over {MAX_FIELD_CHARACTERS:,} characters; shorten it"
            )
    if len(kept) > MAX_FIELDS:
        raise InputError(f"a person can have {MAX_FIELDS} fields, not {len(kept)}; leave some out")
    return kept


def to_bytes(text: str) -> bytes:
    """UTF-8, in which the name of a folder that is in another encoding survives."""
    return text.encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
