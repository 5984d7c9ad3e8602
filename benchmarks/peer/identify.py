"""identify SCANS GALLERY"""

from peer import gallery
from peer.describing import describe_all
from peer.folders import scan_files
from peer.matching import answer, scores_by_person


def main(scans, path):
    probes = describe_all(scan_files(scans))
    names, features = gallery.read(path, "features")
    people, scores = scores_by_person(probes.features, features, names)
    for scan, row in zip(probes.paths, scores, strict=True):
        name, candidates = answer(people, row)
        ranked = ", ".join(f"{person} {score:.3f}" for person, score in candidates)
        print(f"{scan}: {name or 'unknown'}  ({ranked})")
