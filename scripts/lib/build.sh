# shellcheck shell=bash
# Sourced by the scripts, which then know the project's root and how to build.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/packages.sh
. "$ROOT/scripts/lib/packages.sh"

# configure PRESET [CMAKE_OPTION...]
configure() {
    cmake -S "$ROOT" --preset "$1" --log-level=WARNING "${@:2}" >&2
}

# build PRESET TARGET...: all on standard error, which leaves standard output to the program.
build() {
    cmake --build "$ROOT/build/$1" --parallel "$(nproc)" --target "${@:2}" | sed -u '/^ninja: no work to do/d' >&2
}
