import numpy as np
import pytest
from numpy.testing import assert_allclose

from lbp3d import InputError, read_scan

POINTS = np.random.default_rng(0).uniform((-80, -100, -700), (80, 100, -600), (60, 3)).round(3)
POINTS[-5, 2] = -650.5


def lines(form, rows=POINTS):
    return "".join(form.format(*row) + "\n" for row in rows)


FIXED, FREE = lines("v {:.3f} {:.3f} {:.3f}"), lines("v {:g} {:g} {:g}")
PLY = "ply\nformat ascii 1.0\nelement vertex 60\n"
PLY += "property float x\nproperty float y\nproperty float z\nend_header\n"
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 60\nDATA ascii\n"
PADDED = {
    "a.obj": FIXED,
    "a.xyz": lines("{:10.3f}{:10.3f}{:10.3f}"),
    "a.csv": "x,y,z\n" + lines("{:.4f},{:.4f},{:.4f}"),
    "a.ply": PLY + lines("{:.3f} {:.3f} {:.3f}"),
    "a.pcd": PCD + lines("{:.3f} {:.3f} {:.3f}"),
}


@pytest.mark.parametrize("name", PADDED)
def test_no_cut_in_a_padded_line_gives_a_wrong_number(save, name):
    text = PADDED[name].rstrip()
    assert_allclose(read_scan(save(name, text)).points, POINTS, rtol=1e-6)
    for end in range(text.rindex("\n") + 2, len(text)):
        try:
            points = read_scan(save(name, text[:end])).points
        except InputError:
            continue
        assert text[end - 1] in " ,"  # An empty last cell or line, which a whole file may have too.
        assert_allclose(points, POINTS[:-1], rtol=1e-6)


@pytest.mark.parametrize(
    "ending",
    [
        "v",
        "f ",
        "v 1 2 -",
        "v 1 2 6.5e-",
        "f 1/1/1 2/2/2 3/",
        "f 1//1 2//2 3",
        lines("vn {:g} {:g} {:g}") + "vn 0.5 0.",
        lines("v {:g} {:g} {:g} 1 0.5 0") + "v 1 2 3 1",
    ],
)
def test_an_unfinished_obj_is_refused(save, refusal, ending):
    text = ending if "0.5 0\n" in ending else FREE + ending
    assert "cut short" in refusal(save("a.obj", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.obj", FREE + "v 1 2 -600"),
        ("a.obj", FIXED + "v 1 2 -600"),
        ("a.obj", FIXED + "f 1 2 3 4\n" * 30 + "f 1 2 3"),
        ("a.obj", FIXED + "f 1/1/1 2/2/2 3/3/3\ng"),
        ("a.obj", FIXED + "# 60 vertices -"),
        ("a.obj", FIXED + "  "),
        ("a.xyz", lines("{:g} {:g} {:g}", POINTS // 1 + 0.25) + "1.25 2.25 -600.5"),
        ("a.csv", "x,y,z\n" + lines("{:.3f},{:.3f},{:.3f}") + "1.000,2.000,"),
        ("a.csv", "x,y,z,note\n" + lines("{:.3f},{:.3f},{:.3f},-").rstrip()),
        ("a.csv", "x,y,z,label\n" + lines("{:.3f},{:.3f},{:.3f},skin 1.0") + "1.000,2.000,-600.000,hair"),
    ],
)
def test_a_whole_file_needs_no_final_line_end(save, name, text):
    assert_allclose(read_scan(save(name, text)).points, read_scan(save(name, text + "\n")).points)
