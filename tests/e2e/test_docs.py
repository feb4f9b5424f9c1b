"""The manual's links, and the lists in it that must follow the code."""

import re

import yaml

from harness.common import ROOT
from harness.programs import http

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Those within the repository, as (file, anchor)."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    assert [
        f"{page.name}: {file.name}#{anchor}"
        for page in [README, *PAGES]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_every_page_is_in_the_readme_or_in_the_list_of_metrics():
    listed = {file for page in (README, ROOT / "docs" / "metrics.md") for file, _ in links(page)}
    assert [page.name for page in PAGES if page not in listed] == []


def test_the_guide_to_extending_names_files_that_exist():
    paths = set(re.findall(r"`(\w+/[\w./]+)`", prose(ROOT / "docs" / "extending.md")))
    missing = {path for path in paths if not (ROOT / path).exists() and not (ROOT / "src" / path).exists()}
    assert missing == {"collect/host/aio.cc"}  # The reader writes this one.


def test_every_kind_of_finding_is_in_the_docs_the_api_and_the_pages_filter(lab):
    kinds = set(re.findall(r'^fleetlens_findings{kind="(\w+)"', http(lab.server().url + "/metrics")[1], re.M))
    of_runs, of_nodes = (
        kinds & set(re.findall(r"^\| \[?`(\w+)`", (ROOT / "docs" / name).read_text(), re.MULTILINE))
        for name in ("findings.md", "faults.md")
    )
    assert of_runs | of_nodes == kinds

    schemas = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["components"]["schemas"]
    assert set(schemas["Finding"]["properties"]["kind"]["enum"]) == kinds
    page = (ROOT / "web" / "src" / "pages" / "jobs.tsx").read_text()
    assert of_runs <= set(re.findall(r'"(\w+)"', re.search(r"const FINDINGS = {(.*?)};", page, re.DOTALL)[1]))
