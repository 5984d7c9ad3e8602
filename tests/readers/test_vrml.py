"""VRML scenes typed from the two specifications, with their results worked by hand."""

import numpy as np
import pytest

from lbp3d import read_scan

POINTS = "point [ 100 0 0, 0 200 0, 0 0 50 ]"
SHAPE = "Shape {{ geometry IndexedFaceSet {{ coord {} coordIndex [ 0 1 2 -1 ] }} }}"
TRIANGLE = SHAPE.format(f"Coordinate {{ {POINTS} }}")
FACES = "IndexedFaceSet { coordIndex [ 0, 1, 2, -1 ] }"
CORNERS = np.array([[100, 0, 0], [0, 200, 0], [0, 0, 50]])
QUARTER_TURN = "rotation 0 0 1 1.5707963"
TURNED = np.array([[0, 100, 0], [-200, 0, 0], [0, 0, 50]])
X, Y = np.eye(3)[:2]


@pytest.mark.parametrize(
    ("version", "scene", "expected"),
    [
        (2, f"{TRIANGLE} Transform {{ translation 0 9 0 children {TRIANGLE} }}", [CORNERS, CORNERS + 9 * Y]),
        (2, f"Transform {{ children [ {TRIANGLE} ] {QUARTER_TURN} scale 2 2 2 }}", [2 * TURNED]),
        (2, f"Transform {{ {QUARTER_TURN} center 10 0 0 children {TRIANGLE} }}", [TURNED + 10 * (X - Y)]),
        (
            2,
            f"Transform {{ scale 2 1 1 scaleOrientation 0 0 1 1.5707963 children {TRIANGLE} }}",
            [CORNERS * [1, 2, 1]],
        ),
        (
            2,
            f"Transform {{ translation 7 0 0 children Transform {{ {QUARTER_TURN} children {TRIANGLE} }} }}",
            [TURNED + 7 * X],
        ),
        (2, f"DEF a-1 {TRIANGLE} Transform {{ {QUARTER_TURN} children [ USE a-1 ] }}", [CORNERS, TURNED]),
        (2, SHAPE.format(f"DEF P Coordinate {{ {POINTS} }}") + SHAPE.format("USE P"), [CORNERS, CORNERS]),
        (
            2,
            'WorldInfo { title "} # [ \\" {" } Viewpoint { position 0 0 9 } Transform { translation 5 5 5 }'
            f"PROTO Mark [ field SFFloat r 1 ] {{ {TRIANGLE} }} {TRIANGLE}"
            "Shape { geometry IndexedLineSet { coord Coordinate { point [0 0 0 9 9 9] } coordIndex [0 1] } }",
            [CORNERS],
        ),
        (
            1,
            f"Separator {{ Coordinate3 {{ {POINTS} }} Separator {{ Translation {{ translation 0 9 0 }}"
            f"Rotation {{ {QUARTER_TURN} }} {FACES} }} {FACES} }}",
            [TURNED + 9 * Y, CORNERS],
        ),
        (
            1,
            "Separator { MatrixTransform { matrix 0 1 0 0\n-1 0 0 0 # a row\n0 0 1 0\n7 0 0 1 }"
            f"Scale {{ scaleFactor 2 2 2 }} Coordinate3 {{ {POINTS} }} {FACES} }}",
            [2 * TURNED + 7 * X],
        ),
    ],
)
def test_shapes_lie_where_their_transforms_put_them(save, version, scene, expected):
    scan = read_scan(save("a.wrl", f"#VRML V{version}.0\n{scene}"), depth_scale=1)
    np.testing.assert_allclose(scan.points[scan.triangles], expected, atol=1e-3)


def test_points_with_no_faces_are_a_cloud(save):
    scan = read_scan(
        save("a.wrl", f"#VRML V2.0\nShape {{ geometry PointSet {{ coord Coordinate {{ {POINTS} }} }} }}")
    )
    assert scan.triangles is None and scan.points.tolist() == CORNERS.tolist()


def test_each_shape_keeps_its_colours(save):
    red = TRIANGLE.replace("coordIndex", "color Color { color [ 1 0 0 ] } colorIndex [ 0 0 0 -1 ] coordIndex")
    scan = read_scan(save("a.wrl", f"#VRML V2.0\n{TRIANGLE}{red}"), color=True)
    assert scan.color.tolist() == [[0, 0, 0]] * 3 + [[255, 0, 0]] * 3


def test_a_corner_of_another_shape_is_refused(save, refusal):
    text = f"#VRML V2.0\n{TRIANGLE.replace('0 1 2 -1', '0 1 3 -1')}{TRIANGLE}"
    assert "not among its 3 vertices" in refusal(save("a.wrl", text))


@pytest.mark.parametrize("points", ["1,5 0 0, 0 2,5 0, 0 0 5,5", "0 0 0, 0,5 200,5 0, 0 0 50,5"])
def test_decimal_commas_are_named(save, refusal, points):
    text = "#VRML V2.0\n" + TRIANGLE.replace(POINTS, f"point [ {points} ]")
    assert "decimal points" in refusal(save("a.wrl", text))


def test_small_files_cannot_make_vast_scenes(save, refusal):
    doubled = "".join(f"DEF n{n + 1} Group {{ children [ USE n{n} USE n{n} ] }}" for n in range(60))
    assert "past the limit" in refusal(save("a.wrl", f"#VRML V2.0\nDEF n0 {TRIANGLE}{doubled}"))
    assert "not a readable" in refusal(save("a.wrl", "#VRML V2.0\n" + "Group { " * 9999 + "}" * 9999))


@pytest.mark.parametrize(("name", "comment"), [("a.wrl", "# VIVID-S"), ("cara1_frontal1.wrl", "")])
def test_gavab_points_are_millimetres_as_written(save, name, comment):
    scene = f"Separator {{ Transform {{ scaleFactor 0.5 0.5 0.5 }} Coordinate3 {{ {POINTS} }} {FACES} }}"
    scan = read_scan(save(name, f"#VRML V1.0 ascii\n{comment}\n{scene}"))
    assert scan.points.tolist() == CORNERS.tolist()
