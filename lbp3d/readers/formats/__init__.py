"""General file formats. The module of each has `read(path, color) -> Contents`; the rest serve several."""
