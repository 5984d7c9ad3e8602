"""The manual's examples run, it covers the commands and the API, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import click
import pytest

import lbp3d
from lbp3d.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INSTALLING = re.compile(r"^(pip install|python3 -m venv|source) .*\n", re.MULTILINE)
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", text_of(page))


def examples(page):
    blocks = ((kind, INSTALLING.sub("", code)) for kind, code in FENCE.findall(text_of(page)))
    return [(kind, code) for kind, code in blocks if kind in RUNNERS and code.strip()]


def run_examples(page, folder):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    printed = ""
    for kind, code in examples(page):
        done = subprocess.run(
            [*RUNNERS[kind], code],
            cwd=folder,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        assert "Warning" not in done.stderr, f"{code}\n{done.stderr}"
        printed += done.stdout
    return printed


@pytest.fixture(scope="module")
def readme_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readme")
    return folder, run_examples(README, folder)


def test_the_readme_does_what_it_says(readme_run):
    folder, printed = readme_run
    assert examples(README)[0] == ("sh", "lbp3d demo\n")
    assert (folder / "lbp3d-demo" / "result.png").is_file()
    assert "probes/ada/1.png: ada " in printed
    assert "strangers/ivy/1.png: unknown " in printed
    assert printed.endswith("\nada\n")


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, readme_run, tmp_path):
    shutil.copytree(readme_run[0] / "lbp3d-demo", tmp_path / "lbp3d-demo")
    run_examples(page, tmp_path)


def with_subcommands(name):
    command = main.get_command(click.Context(main), name)
    return [command, *getattr(command, "commands", {}).values()]


def options_of(name):
    parameters = (parameter for command in with_subcommands(name) for parameter in command.params)
    return [parameter for parameter in parameters if isinstance(parameter, click.Option)]


def flags_of(name):
    return {flag for option in options_of(name) for flag in (*option.opts, *option.secondary_opts)}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_and_options_have_help_and_a_page(name):
    assert all(command.help for command in with_subcommands(name))
    assert [option.name for option in options_of(name) if not re.match(r"\w", option.help or "")] == []

    index = text_of(DOCS / "cli.md")
    page = text_of(DOCS / re.search(rf"\[`{name}`\]\(([\w.-]+)", index)[1])
    shared = index.split("## Shared options")[1].split("\n## ")[0]
    assert flags_of(name) - flags_in(page + shared) == set()
    assert [sub.name for sub in with_subcommands(name)[1:] if f"lbp3d {name} {sub.name}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_that_cannot_run_use_real_options(page):
    for name, rest in re.findall(r"^ *lbp3d ([a-z]+) (-.*|\S+ .*-.*)$", text_of(page), re.MULTILINE):
        if name in COMMANDS:
            assert flags_in(rest) <= flags_of(name), f"lbp3d {name} {rest}"


def test_the_python_reference_has_every_public_name():
    page = text_of(DOCS / "api.md")
    assert [name for name in lbp3d.__all__ if not re.search(rf"`{name}\b", page)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_resolve(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []
    paths = re.findall(
        r"(?<![\w/.-])(?:lbp3d|models|cli|benchmarks|tests)/[\w/]*(?:\.py|/(?=`))", text_of(page)
    )
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {file for file, _ in links(README)}
