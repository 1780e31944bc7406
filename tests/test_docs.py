import re

import pytest

from support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            assert re.search(rf"^#+ {heading.replace('-', ' ')}$", path.read_text(), re.M | re.I), heading


def printed_by(page, capsys):
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S):
        exec(example, {})
    return capsys.readouterr().out


def test_the_librarys_examples_run(capsys):
    plan, race = printed_by("library.md", capsys).splitlines()
    assert plan.startswith("PlanStatus.OK")
    assert race.startswith("12 of 12 gates")


def test_the_planning_example_runs(capsys):
    assert printed_by("planning.md", capsys).startswith("ok")


def test_the_legged_example_runs(capsys):
    assert 0 < int(printed_by("legged.md", capsys).split()[0]) < 80 * 120 / 2


def test_the_flying_example_runs(capsys):
    assert printed_by("flying.md", capsys) == "searching\n"
