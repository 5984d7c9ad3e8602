"""How many members and strangers the bundled model names, in ordinary galleries and in hard ones.

python benchmarks/decisions.py --face-model ict-light.npz --makehuman anny/data/mpfb2 FOLDER ...

Each FOLDER holds gallery/ and probes/.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from faces import matcher, read_trial
from makehuman import MakeHuman
from timing import print_table

import lbp3d
from lbp3d._support.parallel import ordered_map
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import transformed
from lbp3d.model.features import describe
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import concatenate, enrolled_as, take
from lbp3d.scoring.matcher import Matcher
from lbp3d.synthetic import FaceModel, props
from lbp3d.synthetic.sites import Site

MODEL = lbp3d.Model.load()
RATES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
UNSEEN_SITES = range(50_000, 50_030)
HELD_OUT_SITES = range(27)  # Three for each ancestry at each age.
SLIDER_SPREADS = (0.4, 0.3)
STRANGERS_A_GALLERY = 40


def tally(gallery, probes, truth, sizes, *, beside=None, rates=(0.01,)):
    """Draw a gallery of each size, with the scans `beside` it. Everyone else is a stranger.

    Returns, for each rate, whether each member's probe was named rightly and each stranger's at all.
    """
    rng, members, strangers = np.random.default_rng(0), [], []
    for size in sizes:
        people = rng.choice(len(gallery["geometry"]), size, replace=False)
        match = matcher(MODEL, concatenate([take(gallery, people), *([beside] if beside else [])]))
        known = np.isin(truth, people)
        for row in [*np.flatnonzero(known), *rng.permutation(np.flatnonzero(~known))[:STRANGERS_A_GALLERY]]:
            answer = match.identify(take(probes, [row]), false_match_rate=max(rates))
            named = [answer.identity is not None and answer.score >= match.threshold(rate) for rate in rates]
            if known[row]:
                members.append(np.array(named) & (answer.identity == str(list(people).index(truth[row]))))
            else:
                strangers.append(named)
    return np.array(members).T, np.array(strangers).T


def cell(trial, members, strangers):
    """A probe with no face is a miss."""
    found = trial.share(np.ones(len(trial.truth)))
    return f"{100 * found * np.mean(members):.1f} / {100 * np.mean(strangers):.1f}"


def whole_gallery(gallery, probes, truth, rate=0.01, *, model=MODEL, labels=None):
    """Everyone is enrolled. For a stranger, the probe's own person is left out."""
    labels = np.arange(len(gallery["geometry"])) if labels is None else labels
    match, strangers = matcher(model, gallery, labels), []
    for person in np.unique(truth):
        kept = labels != person
        others = Matcher(model.scoring, enrolled_as(labels[kept].tolist(), take(gallery, kept)))
        strangers += list(others.decide(others.scores(take(probes, truth == person)), rate) >= 0)
    return match.decide(match.scores(probes), rate) == truth, strangers


def three_scans(gallery, probes, truth):
    """Two of each person's probes are enrolled too, or one if they have only two. The rest are asked.

    Returns the members and strangers named from one scan a person, and from these.
    """
    rng, people, tallies = np.random.default_rng(0), np.arange(len(gallery["geometry"])), ([], [])
    for _ in range(5):
        further = np.concatenate([rng.permutation(np.flatnonzero(truth == p))[1:3] for p in np.unique(truth)])
        rest = np.setdiff1d(np.arange(len(truth)), further)
        asked, larger = (take(probes, rest), truth[rest]), concatenate([gallery, take(probes, further)])
        tallies[0].append(whole_gallery(gallery, *asked))
        tallies[1].append(whole_gallery(larger, *asked, labels=np.append(people, truth[further])))
    return map(joined, tallies)


def joined(tallies):
    return [np.concatenate(side) for side in zip(*tallies, strict=True)]


def after_calibration(gallery, probes, truth):
    """Each third of the people is enrolled from one scan, and the other two thirds calibrate the model.

    Returns the members and strangers named before that, and after.
    """
    people, tallies = np.arange(len(gallery["geometry"])), ([], [])
    for third in range(3):
        own, asked = people % 3 == third, truth % 3 == third
        others = concatenate([take(gallery, ~own), take(probes, ~asked)])
        scoring = fit_scoring(others, np.append(people[~own], truth[~asked]), base=MODEL.scoring)
        for found, model in zip(tallies, (MODEL, replace(MODEL, scoring=scoring)), strict=True):
            found.append(
                whole_gallery(take(gallery, own), take(probes, asked), truth[asked] // 3, model=model)
            )
    return map(joined, tallies)


def features_of(trial, color=False):
    return *(describe(MODEL, faces, color=color) for faces in (trial.gallery, trial.probes)), trial.truth


def scaled(scan):
    return replace(scan, depth=scan.depth * np.float32(0.8), other_scales=())


def narrowed(scan):
    return replace(scan, camera=replace(scan.camera, fx=1.3 * scan.camera.fx, fy=1.3 * scan.camera.fy))


def masked(scan):
    """A simulated mask, with a time-of-flight camera's noise, drawn over a real face."""
    rng = np.random.default_rng(int(np.nansum(scan.depth)))
    for face in lbp3d.find_faces(scan)[:1]:
        mask = props.surgical_mask(face.points, rng)
        corners = scan.camera.project(transformed(mask.vertices[:, :3], face.pose))
        cloth = rasterize(corners, mask.triangles, scan.depth.shape)[..., 0]
        cloth = np.round((cloth + rng.normal(0, 1.2, cloth.shape)) / 4) * 4
        scan = replace(scan, depth=np.fmin(scan.depth, cloth).astype(np.float32))
    return scan


def real_column(folder, crowd):
    trial = read_trial(folder)
    parts, everyone = features_of(trial), len(trial.gallery)
    column = {
        f"Everyone, at a rate of {rate:g}": cell(trial, *whole_gallery(*parts, rate)) for rate in RATES[:4]
    }
    in_color = features_of(trial, color=True)
    column["Everyone, with `--color`"] = cell(trial, *whole_gallery(*in_color))
    for name, size, draws in (
        ("1 person", 1, 80),
        ("3 people", 3, 40),
        ("10 people", 10, 30),
        ("Half", everyone // 2, 15),
    ):
        column[name] = cell(trial, *tally(*parts, [size] * draws))
    column["Half, among 600 simulated people"] = cell(
        trial, *tally(*parts, [everyone // 2] * 10, beside=crowd)
    )
    for name, change in (("scaled by 0.8", scaled), ("with a focal length 30% too long", narrowed)):
        odd = read_trial(folder, change)
        gallery, probes, truth = features_of(odd)
        rest, adults = truth >= 10, take(parts[0], slice(10))
        odd_parts = take(gallery, slice(10, None)), take(probes, rest), truth[rest] - 10
        column[f"1 head {name}, among 10 others"] = cell(odd, *tally(*odd_parts, [1] * 50, beside=adults))
    covered = read_trial(folder, masked)
    assert len(covered.gallery) == everyone
    frontal = [face.viewpoint[2] > np.cos(np.radians(20)) for face in covered.probes]
    probes = take(features_of(covered)[1], np.array(frontal))
    column["Everyone, with masks on the probes within 20° of frontal"] = cell(
        covered, *whole_gallery(parts[0], probes, covered.truth[frontal])
    )
    for name, pair in (
        ("Everyone, from 1 scan → 3 scans", three_scans(*parts)),
        ("The same, with `--color`", three_scans(*in_color)),
        ("A third → after `calibrate` on the other people", after_calibration(*parts)),
    ):
        column[name] = " → ".join(cell(trial, *named) for named in pair)
    return column


def simulated_site(face_model, seed, *, related=False):
    site = Site(face_model, seed, family=seed if related else None)
    gallery = describe(MODEL, [site.face(person, 0) for person in range(20)])
    probes = describe(MODEL, [site.face(person, scan) for person in range(20) for scan in (1, 2)])
    return gallery, probes, np.repeat(np.arange(20), 2)


def held_out_site(makehuman, spread, seed):
    """People whose first scan shows no face are not enrolled. Other such scans are counted and left out."""
    people = makehuman.site(seed, people=20, scans=3, spread=spread)
    found = [list(map(lbp3d.find_faces, scans)) for scans in people]
    enrolled = [faces for faces in found if faces[0]]
    probes = [(person, each[0]) for person, faces in enumerate(enrolled) for each in faces[1:] if each]
    gallery = describe(MODEL, [faces[0][0] for faces in enrolled])
    site = gallery, describe(MODEL, [face for _, face in probes]), np.array([person for person, _ in probes])
    return site, sum(not each for faces in found for each in faces)


def simulated_cells(sites):
    tallies = [tally(*site, [1, 2, 3, 5, 10] * 8, rates=RATES) for site in sites]
    members, strangers = (np.hstack(side) for side in zip(*tallies, strict=True))
    for right, wrong in zip(members, strangers, strict=True):
        yield f"{100 * right.mean():.1f}% / {wrong.mean():.2g} ({wrong.sum():,} of {len(wrong):,})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--face-model", type=FaceModel.load, required=True)
    parser.add_argument("--makehuman", type=MakeHuman, help="the folder anny/data/mpfb2 of the anny package")
    arguments = parser.parse_args()
    sites = list(ordered_map(lambda seed: simulated_site(arguments.face_model, seed), UNSEEN_SITES))
    crowd = concatenate([gallery for gallery, _, _ in sites])
    columns = [real_column(folder, crowd) for folder in arguments.folders]
    header = ["Enrolled: members / strangers named, %", *(folder.name for folder in arguments.folders)]
    print_table(header, ([name, *(column[name] for column in columns)] for name in columns[0]))
    families = ordered_map(partial(simulated_site, arguments.face_model, related=True), UNSEEN_SITES)
    kinds = {"New sites": sites, "Families": list(families)}
    for spread in SLIDER_SPREADS if arguments.makehuman else ():
        held_out = list(ordered_map(partial(held_out_site, arguments.makehuman, spread), HELD_OUT_SITES))
        kinds[f"MakeHuman, {spread}"] = [site for site, _ in held_out]
        print(f"With a spread of {spread}, {sum(lost for _, lost in held_out)} scans showed no face.")
    rows = zip((f"{rate:g}" for rate in RATES), *map(simulated_cells, kinds.values()), strict=True)
    print_table(["Rate asked: members / strangers named", *kinds], rows)
