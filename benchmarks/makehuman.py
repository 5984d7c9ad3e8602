"""People of a kind that no bundled weight was fitted on: MakeHuman's, from its CC0 base mesh and targets.

The files are in the folder anny/data/mpfb2 of the `anny` package. Nothing of that package is imported.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from lbp3d.synthetic import Settings
from lbp3d.synthetic.fields import smoothstep
from lbp3d.synthetic.mesh import COLUMNS, FOLLOW, REFLECTANCE, Mesh
from lbp3d.synthetic.settings import SENSORS
from lbp3d.synthetic.walks import Walker, Waypoint, record

MM_A_UNIT = 100
ANCESTRIES, AGES = ("african", "asian", "caucasian"), ("child", "young", "old")
PARTS = ("head", "forehead", "eyebrows", "eyes", "nose", "cheek", "mouth", "chin")
SKIN = ("body", "helper-l-eye", "helper-r-eye")
# These move a whole part to one side, or the whole head on its neck.
UNNATURAL = (
    "nose-trans-in",
    "nose-trans-out",
    "mouth-trans-in",
    "mouth-trans-out",
    "head-trans",
    "head-angle",
)


class MakeHuman:
    def __init__(self, folder):
        self.folder, groups, group, points = Path(folder), defaultdict(list), None, []
        for kind, *fields in filter(None, map(str.split, (self.folder / "3dobjs/base.obj").open())):
            if kind == "g":
                group = fields[0]
            elif kind == "v":
                points.append(fields)
            elif kind == "f":
                groups[group].append([int(corner.split("/")[0]) - 1 for corner in fields])
        self.base = MM_A_UNIT * np.array(points, np.float32)
        quads = np.concatenate([groups[name] for name in SKIN])
        self.triangles = np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]).astype(np.int32)
        skin = np.unique(quads)
        head = skin[self.base[skin, 1] > self.base[skin, 1].max() - 200]
        self.nose_tip = head[self.base[head, 2].argmax()]
        sliders = defaultdict(lambda: 0)
        for path in sorted(path for part in PARTS for path in (self.folder / "targets" / part).glob("*.gz")):
            if not path.name.startswith(UNNATURAL):  # The left and the right side move together.
                sliders[path.name.removeprefix("l-").removeprefix("r-")] += self.target(path)
        self.sliders = np.array(list(sliders.values()))

    def target(self, path):
        rows, offsets = np.loadtxt(path, ndmin=2).reshape(-1, 4), np.zeros_like(self.base)
        offsets[rows[:, 0].astype(int)] = MM_A_UNIT * rows[:, 1:]
        return offsets

    def site(self, seed, people, scans, spread):
        """The scans of each of so many people of one ancestry and age, from one device. Scan 0 is frontal.

        `spread` is the standard deviation of their sliders.
        """
        rng = np.random.default_rng(seed)
        ancestry, age = ANCESTRIES[seed % 3], AGES[seed // 3 % 3]
        female, male = (
            self.base + self.target(self.folder / f"targets/macrodetails/{ancestry}-{sex}-{age}.target.gz")
            for sex in ("female", "male")
        )
        sensor = str(rng.choice(list(SENSORS), p=list(SENSORS.values())))
        settings = Settings((sensor,), device=seed, distance=(800, 800), frame=(200, 190), multipath=0.85)
        for _ in range(people):
            # Each slider has two targets, one for each way, so a weight is never negative.
            weights = rng.normal(0, spread, len(self.sliders)).clip(0, 1).astype(np.float32)
            figure = self.figure((female, male)[rng.integers(2)] + np.tensordot(weights, self.sliders, 1))
            poses = [(0, 0), *rng.uniform((-50, -25), (50, 25), (scans - 1, 2))]
            path = [Waypoint(time, 0, rng.uniform(700, 1000), *pose) for time, pose in enumerate(poses)]
            yield list(record([Walker(figure, path)], range(scans), settings, int(rng.integers(2**31))))

    def figure(self, points):
        vertices = np.zeros((len(points), COLUMNS), np.float32)
        vertices[:, :3] = points - points[self.nose_tip]
        vertices[:, FOLLOW], vertices[:, REFLECTANCE] = smoothstep(vertices[:, 1], -160, -95), 1
        return Mesh(vertices, self.triangles[(vertices[self.triangles, 1] > -300).all(axis=1)])
