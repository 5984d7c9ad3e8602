"""A picture of a gallery's doubtful scans, each beside those that it was compared with."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from lbp3d._support.files import PathLike, replacing
from lbp3d.face.stages import check_picture_name, lit
from lbp3d.matching.audit import Finding
from lbp3d.matching.gallery import Gallery
from lbp3d.recipe import Recipe

MAX_FINDINGS_DRAWN = 100

_PORTRAIT = Recipe(192, 1.1)
_WIDTH, _HEIGHT, _CAPTION = 200, 240, 40


def save_contact_sheet(gallery: Gallery, findings: Sequence[Finding], path: PathLike) -> None:
    """A row for each finding: the scan, another scan of its person, and one of the person it resembles."""
    check_picture_name(path)
    findings = findings[:MAX_FINDINGS_DRAWN]
    sheet = Image.new("RGB", (3 * _WIDTH, max(len(findings), 1) * _HEIGHT), "white")
    draw, font = ImageDraw.Draw(sheet), _font()
    for row, finding in enumerate(findings):
        for column, (name, scan_id) in enumerate(_scans_shown(gallery, finding)):
            left, top = column * _WIDTH + 4, row * _HEIGHT + 4
            caption = f"{name[:24]!r}\nscan {scan_id}" + ("" if column else f": {finding.problem}")
            draw.text((left, top), caption, "black", font)
            portrait = lit(gallery.face(scan_id).render(_PORTRAIT).depth, _PORTRAIT)
            sheet.paste(Image.fromarray(portrait), (left, top + _CAPTION))
    with replacing(path, private=True) as scratch:
        sheet.save(scratch)


def _font() -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accents."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 13)


def _scans_shown(gallery: Gallery, finding: Finding) -> Iterator[tuple[str, int]]:
    yield finding.name, finding.scan_id
    for name in filter(None, (finding.name, finding.other)):
        if others := [scan for scan in gallery.scans(name) if scan.id != finding.scan_id]:
            yield name, max(others, key=lambda scan: scan.quality).id
