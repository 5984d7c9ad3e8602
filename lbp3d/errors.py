"""The errors that users see. Each message is one line: the file, the cause and the remedy."""


class InputError(ValueError):
    """A file, array or argument that cannot be used."""


class NoFaceError(InputError):
    """A scan that was read, but shows no usable face."""
