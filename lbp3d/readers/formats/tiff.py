"""TIFF depth frames, of integers or floats."""

import logging
from pathlib import Path

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.arrays import from_array
from lbp3d.readers.contents import Contents, Unusable, check_limit, check_promise, decoding
from lbp3d.readers.formats.png import depth_of

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Our own one line names the damage.


def read(path: Path, color: bool) -> Contents:
    import tifffile
    from PIL.TiffImagePlugin import TiffImageFile

    with decoding("TIFF image"), tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_limit(page.size // page.samplesperpixel, MAX_PIXELS, "pixels")
        if len(file.pages) > 1 and file.pages[1].shape == page.shape:
            raise Unusable(f"holds {len(file.pages)} frames; save each in a file of its own")
        size = path.stat().st_size
        check_promise(max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))), size, "bytes")
        # tifffile has every sample type, and Pillow the decompressors.
        if page.compression == tifffile.COMPRESSION.NONE:
            check_promise(page.nbytes, size, "bytes")
            return from_array(page.asarray())
        if page.samplesperpixel > 1 and page.bitspersample > 8:  # Pillow would cut these to 8 bits.
            return from_array(page.asarray())
        with TiffImageFile(path) as image:
            check_limit(image.width * image.height, MAX_PIXELS, "pixels")
            return Contents(depth=depth_of(image))
