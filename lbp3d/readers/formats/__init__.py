"""One module for each general file format. Each has `read(path, color) -> Contents`."""
