"""The layers of docs/architecture.md hold, and starting up stays light."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import pytest

import lbp3d

ROOT = Path(__file__).parents[1]
# From the bottom up. A part may use those before it.
LAYERS = """
    errors limits _support recipe geometry scan readers descriptors face color streams datasets store
    extraction scoring model matching synthetic evaluation live demo server
    models.options models.data models.networks models.training models.bundle models.experiments cli __main__
""".split()  # noqa: SIM905
KERAS = ("keras", "tensorflow")


class Import(NamedTuple):
    importer: str
    imported: str
    in_function: bool


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "lbp3d" else ("lbp3d", *parts)).removesuffix(".__init__")


MODULES = {
    module_name(path): path for top in ("lbp3d", "models", "cli") for path in (ROOT / top).rglob("*.py")
}


def imports_under(node, importer, in_function=False):
    if isinstance(node, ast.Import):
        yield from (Import(importer, alias.name, in_function) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            member = f"{node.module}.{alias.name}"
            yield Import(importer, member if member in MODULES else node.module, in_function)
    for child in ast.iter_child_nodes(node):
        yield from imports_under(child, importer, in_function or isinstance(node, ast.FunctionDef))


IMPORTS = [
    found
    for name, path in MODULES.items()
    for found in imports_under(ast.parse(path.read_text(encoding="utf-8")), name)
]
OWN_IMPORTS = [found for found in IMPORTS if found.imported in MODULES and found.imported != "lbp3d"]


def is_within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def layer_of(module):
    (layer,) = (place for place, part in enumerate(LAYERS) if is_within(module, f"lbp3d.{part}"))
    return layer


@cache
def needs_an_extra(module):
    imported = [found.imported for found in IMPORTS if found.importer == module and not found.in_function]
    return is_within(module, *KERAS, "fastapi") or any(map(needs_an_extra, imported))


def test_each_part_uses_only_those_below_it():
    assert len(OWN_IMPORTS) > 500
    assert [found for found in OWN_IMPORTS if layer_of(found.imported) > layer_of(found.importer)] == []


def test_no_modules_import_each_other_in_a_cycle():
    graph = TopologicalSorter()
    for found in OWN_IMPORTS:
        graph.add(found.importer, found.imported)
    graph.prepare()  # Raises CycleError, which names the modules.
    assert "lbp3d.errors" in graph.get_ready()


def test_our_modules_are_imported_at_the_top_unless_they_need_an_extra():
    assert [found for found in OWN_IMPORTS if found.in_function and not needs_an_extra(found.imported)] == []


@pytest.mark.parametrize(
    ("libraries", "home"), [(KERAS, "lbp3d.models"), (("click",), "lbp3d.cli"), (("pickle",), "nowhere")]
)
def test_some_libraries_have_one_home(libraries, home):
    users = {found.importer for found in IMPORTS if is_within(found.imported, *libraries)}
    assert [module for module in users if not is_within(module, home)] == []


def test_the_import_and_help_load_nothing_heavy(tmp_path):
    program = (
        "import sys, lbp3d, lbp3d.cli.main as cli\n"
        "cli.main(['--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'numba', 'h5py', 'keras'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Usage:")


def test_a_checkout_adds_nothing_to_the_package():
    done = subprocess.run([sys.executable, "-c", "import lbp3d.benchmarks"], cwd=ROOT, capture_output=True)
    assert b"No module named 'lbp3d.benchmarks'" in done.stderr


def test_every_public_name_resolves():
    assert all(getattr(lbp3d, name).__doc__ for name in lbp3d.__all__)
