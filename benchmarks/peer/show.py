"""show SCANS PICTURE: the stages of a frame, or of a clip's frames fused."""

import numpy as np

from peer.describing import describe_all
from peer.folders import scan_files
from peer.histograms import lbp_image
from peer.plots import save_sheet
from peer.reading import read_frame


def main(scans, picture):
    frames = describe_all(scan_files(scans))
    depth = np.ma.median(np.ma.masked_invalid(frames.images), axis=0).filled(np.nan)
    panels = {
        "Scan": read_frame(frames.paths[0]).depth,
        "Normalised": frames.images[0],
        "Fused": depth,
        "Measured": np.isfinite(depth),
        "LBP": lbp_image(depth),
    }
    save_sheet(list(panels.items()), picture, columns=5, inches=3)
    print(f"{picture}: the stages of {frames.paths[0]}")
