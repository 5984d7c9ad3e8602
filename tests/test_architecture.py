import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("lbp3d", ("lbp3d.cli", "lbp3d.models", "tensorflow", "keras", "click", "pickle")),
        ("models", ("lbp3d.cli", "click", "pickle")),
        ("cli", ("tensorflow", "keras", "pickle")),
    ],
)
def test_imports_point_one_way(folder, banned):
    found = list(imports(folder))
    assert found
    assert [(path, name) for path, name in found if any(f"{name}.".startswith(f"{b}.") for b in banned)] == []


def test_the_import_and_help_load_nothing_heavy(tmp_path):
    program = (
        "import sys, lbp3d, lbp3d.cli.main as cli\n"
        "cli.main(['--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'numba', 'h5py', 'keras'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Usage:")


def test_every_public_name_resolves():
    import lbp3d

    assert all(getattr(lbp3d, name).__doc__ for name in lbp3d.__all__)
