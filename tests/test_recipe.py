import numpy as np
import pytest

from lbp3d import InputError, Recipe
from lbp3d.recipe import RECIPES, Neighbourhood, load_recipe


def test_the_saved_form_stays_as_released():
    """Models' fingerprints are made from this text."""
    assert Recipe(np.int64(64)).to_json() == (
        '{"size": 64, "mm_per_pixel": 2.6, "centre_y": 1.0, "crop_radius": null, "symmetry": false, '
        '"aligned": false, "lbp": {"radius": 2.0, "points": 8, "step": 1.5}, '
        '"sigmoid": {"radius": null, "points": 8, "step": 2.0}}'
    )
    for text in map(Recipe.to_json, [*RECIPES.values(), Recipe(mm_per_pixel=2)]):
        assert Recipe.from_json(text).to_json() == text


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((Recipe, "size", value) for value in (0, 64.0, "64", 10**6)),
        *((Recipe, "mm_per_pixel", value) for value in (-1, np.nan, np.inf, None)),
        (Recipe, "crop_radius", 0),
        (Recipe, "symmetry", "no"),
        (Recipe, "lbp", {"radius": 2}),
        (Neighbourhood, "points", 12),
        (Neighbourhood, "radius", 1000),
        (Neighbourhood, "step", 0),
    ],
)
def test_a_wrong_field_is_named(kind, name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        kind(**{name: value})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["size: 48\r\nlbp: {points: 12}", '{\n\t"size": 48, "lbp": {"points": 12}}'])
def test_a_file_lists_changes_to_the_default(tmp_path, text, encoding):
    (tmp_path / "recipe").write_bytes(text.encode(encoding))
    assert load_recipe(tmp_path / "recipe") == Recipe(48, lbp=Neighbourhood(2.0, 12, 1.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected `key: value`"),
        ("sise: 48", "unknown key 'sise'"),
        ("mm_per_pixel: 2,6", "mm_per_pixel must be"),
        ("size: !!python/name:os.getcwd", "constructor"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.yaml: .*{cause}"):
        load_recipe(tmp_path / "mine.yaml")
