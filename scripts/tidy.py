"""Runs clang-tidy on every file of a build, or on the files named after the build's folder.

Linting costs more than compiling, and most of it goes on the standard headers. So a pass is remembered by a
hash of all that the file reads, and files are linted several at a time, joined into one. A batch that does
not pass is halved until it does or is a single file, and only then is anything reported.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fleetlens" / "tidy"
TIDY = "clang-tidy-19"
LARGEST_BATCH = 20

# In tests the analyser spends its time in GoogleTest's macros, which also count as complexity.
TEST_CHECKS = "--checks=-clang-analyzer-*,-readability-function-cognitive-complexity"

OWN_INCLUDE = re.compile(r'^#include "(.+?)"', re.MULTILINE)
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(
    r"^(?!TEST|using \w*::)\w[^(={;\n]*?(\w+)(?: final)?(?: : [^(\n]*| ?[(={;].*)$", re.MULTILINE
)


@dataclass(frozen=True)
class Source:
    path: Path
    directory: str
    command: tuple[str, ...]  # Without its input and output.
    checks: tuple[str, ...]
    marker: Path  # It exists if the file has passed as it is.
    names: frozenset[str]  # Those in its anonymous namespaces, which could clash with another file's.


@cache
def included_by(path: Path, folders: tuple[Path, ...]) -> list[Path]:
    candidates = (
        folder / name for name in OWN_INCLUDE.findall(path.read_text()) for folder in (path.parent, *folders)
    )
    return [candidate for candidate in candidates if candidate.exists()]


def own_text(path: Path, command: tuple[str, ...]) -> bytes:
    """Of the file and of our headers that it reaches. Running the preprocessor would take minutes in all."""
    folders = tuple(Path(word[2:]) for word in command if word.startswith("-I"))
    reached = [path]
    for one in reached:
        reached += [header for header in included_by(one, folders) if header not in reached]
    return b"".join(one.read_bytes() for one in reached)


def describe(entry: dict[str, str], setup: bytes) -> Source:
    # Clang cannot read GCC's precompiled header, and without it a missing #include shows.
    words = shlex.split(re.sub(r" -Winvalid-pch -include \S+", "", entry["command"]))
    command = tuple(word for word in words[: words.index("-o")] if not word.startswith("-O"))
    path = Path(entry["file"])
    checks = (TEST_CHECKS,) if path.stem.endswith("_test") else ()
    flags = repr(checks + command).replace(str(ROOT), "").encode()
    digest = hashlib.sha256(setup + flags + own_text(path, command)).hexdigest()
    names = frozenset(DECLARED.findall("".join(PRIVATE_PART.findall(path.read_text()))))
    return Source(path, entry["directory"], command, checks, CACHE / digest, names)


def batches_of(sources: list[Source]) -> list[list[Source]]:
    def fits(source: Source, batch: list[Source]) -> bool:
        return len(batch) < LARGEST_BATCH and all(
            (other.directory, other.command, other.checks)
            == (source.directory, source.command, source.checks)
            and not other.names & source.names
            for other in batch
        )

    batches: list[list[Source]] = []
    for source in sources:
        batch = next((batch for batch in batches if fits(source, batch)), None)
        if batch is None:
            batches.append([source])
        else:
            batch.append(source)
    return sorted(batches, key=len, reverse=True)


def lint(batch: list[Source]) -> int:
    """How many of the files have findings."""
    first = batch[0]
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        joined.write("".join(source.path.read_text() for source in batch))
        joined.flush()
        file = joined.name if len(batch) > 1 else str(first.path)
        config = f"--config-file={ROOT / '.clang-tidy'}"
        words = [TIDY, "--quiet", config, *first.checks, file, "--", *first.command[1:]]
        result = subprocess.run(words, cwd=first.directory, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        for source in batch:
            source.marker.touch()
        return 0
    if len(batch) > 1:
        return lint(batch[: len(batch) // 2]) + lint(batch[len(batch) // 2 :])
    print(result.stdout or result.stderr, flush=True)
    return 1


def main(build: str, *only: str) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    setup = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    if shutil.which("dpkg-query"):  # These packages have all other headers.
        setup += subprocess.check_output(["dpkg-query", "--show", "*-dev"])
    wanted = {str(Path(name).resolve()) for name in only}
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    entries = [
        entry
        for entry in entries
        if entry["file"].endswith(".cc") and (not wanted or entry["file"] in wanted)
    ]
    sources = [describe(entry, setup) for entry in entries]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = sum(pool.map(lint, batches_of([source for source in sources if not source.marker.exists()])))
    print(f"clang-tidy: {failed} of {len(sources)} files have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
