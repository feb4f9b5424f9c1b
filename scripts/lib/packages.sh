# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each script needs, and how to get them.

BUILD_PACKAGES=(
    g++ cmake ninja-build pkgconf ccache mold
    libabsl-dev libboost1.81-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libprotozero-dev libre2-dev
    libsimdjson-dev libsnappy-dev libsqlite3-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
    libcrypt-dev libssl-dev
)

# Debian's npm would displace a Node.js from elsewhere, which brings its own.
command -v npm >/dev/null || BUILD_PACKAGES+=(npm)

TEST_PACKAGES=(
    chromium nginx-light
    libgmock-dev libgtest-dev librapidcheck-dev python3-jsonschema python3-pytest python3-snappy python3-yaml
    slurm-client slurmctld slurmd slurmdbd slurm-wlm-basic-plugins slurm-wlm-mysql-plugin
    munge mariadb-server iproute2 procps apache2-utils nginx openssl
    prometheus prometheus-alertmanager prometheus-node-exporter victoria-metrics
    binutils mawk passwd python3-grpcio python3-protobuf shellcheck systemd util-linux zsh
)

SANITIZER_PACKAGES=(clang-19 libclang-rt-19-dev llvm-19)

LINT_PACKAGES=(git clang-format-19 clang-tidy-19 mypy)

# install_packages NAME...: installs those that are missing, and says which.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; carrying on as if it had the equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2
    # SYSTEMD_OFFLINE keeps the packages from starting their services: the tests start private ones.
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# conda_package NAME[=VERSION] [COMPANION...]: prints the prefix of a conda-forge package that Debian 12 lacks,
# installing it below build/ the first time.
conda_package() {
    local prefix=$ROOT/build/tools/${1/=/-}
    if [[ ! -d $prefix/conda-meta ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "Cannot install $1: it comes from conda-forge, through micromamba, which is not on the PATH." >&2
            return 1
        fi
        echo "Installing: $1, into $prefix" >&2
        micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || { rm -rf "$prefix"; return 1; }
    fi
    echo "$prefix"
}
