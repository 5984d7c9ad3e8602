import re

from click.testing import CliRunner

from lbp3d.cli.main import main


def test_the_live_demo_names_two_members_and_not_the_stranger(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--live", "-o", str(tmp_path)], catch_exceptions=False)
    events = re.findall(r"visit \d+: (.*?)(?: \(.*)?$", result.stdout, re.MULTILINE)
    assert sorted(events) == ["ada is here", "ada left", "ben is here", "ben left", "someone left unnamed"]
    assert len(list((tmp_path / "walk").glob("*.png"))) == 180
