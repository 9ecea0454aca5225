"""The manual's examples run, page by page, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks fenced as `python` or `sh`, and `toml` or `csv` blocks that name their file."""
    return re.findall(
        r"^```(python|sh|\w+(?= title=))(?: title=\"(.+?)\")?\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    script = []
    for language, title, code in examples(page):
        if title:
            script.append(f"__import__('pathlib').Path({title!r}).write_text({code!r}, encoding='utf-8')\n")
        elif language == "sh":
            script.append(f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)\n")
        else:
            script.append(code)
    (tmp_path / "page_examples.py").write_text("".join(script), encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "page_examples.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_the_readme_lists_every_page(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
