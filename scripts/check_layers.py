"""Checks that each folder under src/ includes only folders from earlier rows."""

import re
import sys
from pathlib import Path

# The rows of docs/architecture.md.
ROWS = [
    ["base"],
    ["model", "net"],
    ["aws"],
    ["prom", "slurm", "kube"],
    ["collect", "cloudwatch", "store", "analysis"],
    ["history", "backup"],
    ["alert", "scale"],
    ["agent", "server"],
    ["demo", "setup"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
INCLUDE = re.compile(r'^#include "(\w+)/', re.MULTILINE)


def faults_of(path: Path, folder: str) -> list[str]:
    if folder not in ROW_OF:
        return [f"{path}: give the folder {folder} a row in {Path(__file__).name}"]
    allowed = {other for other, row in ROW_OF.items() if row < ROW_OF[folder]} | {folder}
    if path.stem.endswith("_test") or path.stem == "testing":
        allowed.add("support")
    return [
        f"{path}: {folder} may not include {used}"
        for used in INCLUDE.findall(path.read_text())
        if used not in allowed
    ]


def main() -> int:
    source = Path(__file__).resolve().parent.parent / "src"
    paths = sorted([*source.rglob("*.h"), *source.rglob("*.cc")])
    faults = [fault for path in paths for fault in faults_of(path, path.relative_to(source).parts[0])]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
