"""enroll FOLDER GALLERY"""

from peer import gallery
from peer.describing import describe_all
from peer.folders import scan_files


def main(folder, path):
    scans = describe_all(scan_files(folder))
    gallery.add(path, scans.people, scans.images, scans.features)
    print(f"Scans: {len(scans.paths)} added.")
