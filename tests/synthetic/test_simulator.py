from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.samples import write_samples
from lbp3d.synthetic.settings import SENSORS
from lbp3d.synthetic.simulator import FACELESS


@pytest.fixture(scope="module")
def model(face_model_path):
    return FaceModel.load(face_model_path)


def skin(simulated):
    return np.abs(simulated.truth - simulated.bare_depth()) < 0.1


def test_a_scan_depends_on_seed_person_and_index_alone(model):
    keys = [(person, index) for person in range(3) for index in range(3)]
    simulator, other = Simulator(model, seed=5), Simulator(model, seed=5)
    serial = [simulator.scan(*key).scan.depth.tobytes() for key in keys]
    with ThreadPoolExecutor(4) as pool:
        backward = list(pool.map(lambda key: other.scan(*key).scan.depth.tobytes(), keys[::-1]))
    assert serial == backward[::-1] and len(set(serial)) == len(keys)
    assert Simulator(model, seed=6).scan(0, 0).scan.depth.tobytes() not in serial
    assert Simulator(model, Settings(color=True), 5).scan(0, 0).scan.depth.tobytes() == serial[0]


@pytest.mark.parametrize("frame", [None, (512, 424)])
def test_the_true_pose_points_at_the_nose_tip(model, frame):
    simulator = Simulator(
        model, Settings(yaw=40, pitch=20, occlusion=0, expressions=0, frame=frame, clutter=4)
    )
    for person in range(6):
        simulated = simulator.scan(person, 1)
        rotation, nose = simulated.pose[:3, :3], simulated.pose[:3, 3]
        np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
        points = simulated.scan.camera.unproject(simulated.truth)
        assert np.linalg.norm(points - nose, axis=-1).min() < 3
        assert ((points[skin(simulated)] - nose) @ rotation)[:, 2].max() == pytest.approx(0, abs=3)


@pytest.mark.parametrize("sensor", SENSORS)
def test_every_sensor_reads_the_skin_with_some_error(model, sensor):
    simulated = Simulator(model, Settings(sensors=(sensor,))).scan(0, 0)
    error = (simulated.scan.depth - simulated.truth)[skin(simulated)]
    assert simulated.scan.depth.dtype == np.float32 and np.isfinite(error).mean() > 0.6
    assert 0.02 < np.nanmedian(np.abs(error)) < 15


def test_scans_vary_within_their_limits_and_the_first_is_an_enrolment(model):
    simulator = Simulator(model, Settings(sensors=("tof",), distance=(1200, 1300), occlusion=0.3))
    firsts = [simulator.scan(person, 0) for person in range(10)]
    assert all(s.expression == "neutral" and not s.occluded and np.abs(s.angles).max() <= 12 for s in firsts)
    scans = [simulator.scan(0, index) for index in range(1, 200)]
    widest = np.abs([s.angles for s in scans]).max(0)
    assert (widest <= (90, 45, 20)).all() and (widest > (80, 38, 16)).all()
    assert {"neutral", "smile", "grin", "open", "speech-a"} <= {s.expression for s in scans}

    def hidden(occluded):
        return np.mean([np.mean(s.bare_depth() - s.truth > 30) for s in scans if s.occluded == occluded])

    assert hidden(True) > 2 * hidden(False)


def test_a_person_keeps_their_shape(model):
    simulator = Simulator(model, Settings(expressions=0))
    heads = np.array(
        [[simulator.scan(p, i).head.points[model.landmarks] for i in range(2)] for p in range(6)]
    )
    distances = np.abs(heads[:, None, 0] - heads[None, :, 1]).mean((2, 3))
    assert distances.diagonal().max() < distances[~np.eye(6, dtype=bool)].min()


def test_variety_takes_people_outside_the_model_and_its_sizes(model):
    def faces(variety):
        simulator = Simulator(model, Settings(sensors=("tof",), variety=variety))
        return np.array([simulator.scan(person, 0).head.points[model.landmarks] for person in range(30)])

    def unexplained(points):
        shifts = np.tile(np.eye(3), len(model.landmarks))
        modes = np.vstack([model.identity[:, model.landmarks].reshape(-1, shifts.shape[1]), shifts]).T
        offsets = (points - model.mean[model.landmarks]).reshape(len(points), -1).T
        return np.median(np.linalg.lstsq(modes, offsets)[1])

    usual, varied = faces(0), faces(1)
    assert unexplained(varied) > 1.5 * unexplained(usual)
    assert np.ptp(varied[..., 1], axis=1).min() < 0.95 * np.ptp(usual[..., 1], axis=1).min()


def test_a_family_differs_in_fewer_ways_than_unrelated_people(model):
    def spreads(family):
        simulator = Simulator(model, Settings(family=family))
        heads = np.array([simulator.person(person).shape.ravel() for person in range(40)])
        return np.linalg.svd(heads - heads.mean(axis=0), compute_uv=False)

    unrelated = spreads(None)
    for related in map(spreads, range(3)):
        assert 0.3 < related[10:].sum() / unrelated[10:].sum() < 0.9


def test_a_clip_drifts_with_fresh_noise(model):
    simulator = Simulator(model, Settings(sensors=("tof",)))
    first, second = simulator.clip(1, 0, 2)
    np.testing.assert_array_equal(first.scan.depth, simulator.scan(1, 0).scan.depth)
    assert first.scan.camera == second.scan.camera and first.sensor == second.sensor
    assert 0 < np.linalg.norm(first.pose[:3, 3] - second.pose[:3, 3]) < 8
    assert not np.array_equal(first.scan.depth, second.scan.depth, equal_nan=True)


def test_scenes_with_no_face_hold_something(model):
    simulator = Simulator(model, Settings(sensors=("tof",), background=0, frame=(200, 200), color=True))
    for index, kind in enumerate(FACELESS):
        scan = simulator.faceless(index)
        assert kind in scan.source and scan.color.shape == (200, 200, 3)
        assert 200 < np.isfinite(scan.depth).sum() < 200 * 200


def test_the_bundled_samples_are_what_the_simulator_makes(model, samples, tmp_path):
    def names(folder):
        return sorted(path.relative_to(folder) for path in folder.rglob("*.*"))

    write_samples(model, tmp_path)
    assert names(tmp_path) == names(samples)
    made, bundled = (np.array(Image.open(root / "probes/ada/1.png"), int) for root in (tmp_path, samples))
    assert (np.abs(made - bundled) <= 1).mean() > 0.999  # Another processor may round otherwise.
