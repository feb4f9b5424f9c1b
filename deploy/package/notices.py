"""The licences of what a release contains.

notices.py TOOLCHAIN    copies each package's licence there from conda's cache, which may not last
"""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

# Compiled into the program, so that no shipped library stands for them.
HEADER_ONLY = ["cli11", "libboost-headers", "nlohmann_json"]
GPL = Path("/usr/share/common-licenses/GPL-3")
PROTOZERO = Path("/usr/share/doc/libprotozero-dev/copyright")

PREAMBLE = """\
fleetlens is under the Apache License 2.0; see LICENSE. This release also contains the software below.

The libraries in lib/ are conda-forge's builds, stripped, and with their built-in folder and run path changed.
Each may be replaced by another build. A package's recipe, which names its source, is in its conda-forge
feedstock, and in the package itself under info/recipe.
"""


@dataclass
class Notice:
    title: str
    licence: str
    texts: list[Path]


def keep_licences(toolchain: Path) -> None:
    for record in toolchain.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        cached = Path(package["link"]["source"]) / "info/licenses"
        if cached.is_dir():
            shutil.copytree(cached, toolchain / "licences" / package["name"], dirs_exist_ok=True)


def conda_notices(toolchain: Path, libraries: dict[str, Path]) -> list[Notice]:
    """`libraries` gives the toolchain's file for each name in lib/."""
    notices = []
    unclaimed = dict(libraries)
    for record in sorted(toolchain.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        files = {toolchain / file for file in package["files"]}
        own = sorted(name for name in libraries if libraries[name] in files)
        if not own and package["name"] not in HEADER_ONLY:
            continue
        unclaimed = {name: path for name, path in unclaimed.items() if name not in own}
        texts = sorted(
            path for path in (toolchain / "licences" / package["name"]).rglob("*") if path.is_file()
        )
        texts += sorted(path for path in files if path.is_relative_to(toolchain / "share/licenses"))
        if package["license"].startswith("GPL-3"):
            texts.append(GPL)
        # SQLite is in the public domain, and has a blessing in place of a licence.
        if not texts and package["license"] != "blessing":
            sys.exit(f"{package['name']} has no licence text; remove {toolchain}, and run this again")
        title = f"{package['name']} {package['version']} ({package['build']})"
        notices.append(Notice(title + (f": {' '.join(own)}" if own else ""), package["license"], texts))
    if unclaimed:
        sys.exit(f"no package of {toolchain} has {', '.join(unclaimed)}, so its licence is not known")
    return notices


def npm_notices(modules: Path) -> list[Notice]:
    """Those of the page's packages. esbuild counts, as it adds helpers of its own; its compiler does not."""
    notices = []
    for manifest in sorted([*modules.glob("*/package.json"), *modules.glob("@*/*/package.json")]):
        package = json.loads(manifest.read_text())
        if package["name"].startswith("@esbuild/"):
            continue
        texts = sorted(manifest.parent.glob("LICEN[CS]E*"))
        if not texts:
            sys.exit(f"{manifest.parent} has no LICENSE file, so it cannot be shipped")
        notices.append(
            Notice(f"{package['name']} {package['version']}: the web page", package["license"], texts)
        )
    return notices


def notices_text(toolchain: Path, libraries: dict[str, Path], modules: Path) -> str:
    notices = conda_notices(toolchain, libraries) + npm_notices(modules)
    notices.append(Notice("protozero", "BSD-2-Clause AND Apache-2.0", [PROTOZERO]))
    parts = [PREAMBLE]
    for notice in notices:
        parts.append(f"{'=' * 79}\n{notice.title}\nLicence: {notice.licence}\n")
        parts += [path.read_text(errors="replace") for path in notice.texts]
    return "\n".join(parts)


if __name__ == "__main__":
    keep_licences(Path(sys.argv[1]))
