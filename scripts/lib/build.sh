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
    cmake --build "$ROOT/build/$1" --parallel "$(nproc)" --target "${@:2}" |
        sed -u -e '/^ninja: no work to do/d' -e '/Re-checking globbed/d' >&2
}

# From here on, nothing reaches AWS, or a Slurm that this machine really uses.
isolate() {
    export AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL=http://127.0.0.1:9
    export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing SLURM_CONF=/nonexistent/slurm.conf
}
