# shellcheck shell=bash
# Fetching, and the releases: each has a folder of its own, and /opt/fleetlens is a link to the one in use.

readonly COMPLETIONS=(bash-completion/completions/fleetlens zsh/site-functions/_fleetlens)

# fetch PATH-OR-URI FILE: says why if it cannot.
fetch() {
    local problem
    if [[ $1 != s3://* ]]; then
        problem=$(cp -- "$1" "$2" 2>&1) && return
    elif command -v aws >/dev/null; then
        say "fetching $1"
        problem=$(AWS_MAX_ATTEMPTS=${AWS_MAX_ATTEMPTS:-5} aws s3 cp "$1" "$2" --only-show-errors \
            --cli-connect-timeout 10 --cli-read-timeout 30 2>&1) && return
    else
        problem="the aws command is not installed"
    fi
    rm -f "$2"
    say "cannot read $1: $problem"
    return 1
}

# listed PATTERN: the checksums and names in the fetched SHA256SUMS whose names match.
listed() { tr -d '\r*' <"$WORK/sums" | awk -v name="$1" '$2 ~ name { print tolower($1), $2 }'; }

# Sets PACKAGE and CHECKSUM.
choose_package() {
    local machine name found
    PACKAGE=${OPTION[package]-} CHECKSUM=${OPTION[sha256]-}
    if [[ -z $PACKAGE ]]; then
        [[ -n $SOURCE ]] || die "there is no package; give --source, or --package" 2
        fetch "$SOURCE/SHA256SUMS" "$WORK/sums" || die "upload the whole folder of 'fleetlens generate install'"
        machine=$(uname -m | sed -e 's/x86_64/&|amd64/' -e 's/aarch64/&|arm64/')
        found=$(listed "^fleetlens-[^/]*-linux-($machine)[.]tar[.]gz\$")
        if [[ -z $found || $found == *$'\n'* ]]; then
            die "$SOURCE/SHA256SUMS must list one package for $(uname -m); give it to 'fleetlens generate install'"
        fi
        PACKAGE=$SOURCE/${found#* } CHECKSUM=${CHECKSUM:-${found% *}}
    elif [[ -z $CHECKSUM ]]; then
        name=${PACKAGE##*/}
        fetch "$(dirname -- "$PACKAGE")/SHA256SUMS" "$WORK/sums" || die "give the package's checksum with --sha256"
        CHECKSUM=$(listed . | awk -v name="$name" '$2 == name { sum = $1 } END { print sum }')
    fi
    CHECKSUM=${CHECKSUM,,}
    [[ $CHECKSUM =~ ^[0-9a-f]{64}$ ]] || die "SHA256SUMS has no checksum of $PACKAGE; give it with --sha256"
}

# Sets RELEASE to a folder that is whole, and whose program runs here.
unpack_package() {
    local actual unit problem staging=$RELEASES/.unpacking
    choose_package
    RELEASE=$RELEASES/${CHECKSUM:0:16}
    if [[ -x $RELEASE/bin/fleetlens ]]; then return; fi
    fetch "$PACKAGE" "$WORK/package" || die "the package is missing"
    actual=$(sha256sum <"$WORK/package")
    if [[ ${actual%% *} != "$CHECKSUM" ]]; then
        die "$PACKAGE has the checksum ${actual%% *}, and not $CHECKSUM; upload the folder again"
    fi
    rm -rf "$staging" "$RELEASE"
    mkdir -p "$staging"
    tar -xzf "$WORK/package" -C "$staging" --strip-components 1 --no-same-owner --no-same-permissions ||
        { rm -rf "$staging" && die "cannot unpack $PACKAGE into $RELEASES"; }
    for unit in "${ALL_UNITS[@]}"; do
        [[ -f $staging/lib/systemd/system/$unit ]] || problem="it has no $unit"
    done
    if [[ -n ${problem-} ]] || ! problem=$("$staging/bin/fleetlens" --version 2>&1); then
        rm -rf "$staging"
        die "$PACKAGE is not a release of fleetlens that runs on this node: $problem"
    fi
    find "$staging" -type f -exec sync {} +
    mv -T "$staging" "$RELEASE"
    say "unpacked $problem"
}

link_release() {
    local file
    PREVIOUS=$(readlink "$CURRENT" || true)
    put_link "$RELEASE" "$CURRENT"
    put_link "$CURRENT/bin/fleetlens" /usr/bin/fleetlens
    for file in "${COMPLETIONS[@]}"; do
        if [[ -f $RELEASE/share/$file ]]; then put_link "$CURRENT/share/$file" "/usr/local/share/$file"; fi
    done
}

# The one before stays, for commands that users are running from it.
prune_releases() {
    local folder
    [[ $PREVIOUS != "$RELEASE" ]] || return 0
    for folder in "$RELEASES"/*; do
        [[ $folder == "$RELEASE" || $folder == "$PREVIOUS" ]] || rm -rf "$folder"
    done
}

unlink_release() {
    local link
    for link in /usr/bin/fleetlens "${COMPLETIONS[@]/#//usr/local/share/}"; do
        if [[ $(readlink "$link" || true) == "$CURRENT"/* ]]; then rm "$link"; fi
    done
    rm -f "$CURRENT"
    rm -rf "$RELEASES"
}

# fetch_token PATH-OR-URI NAME: leaves its tokens, and nothing else, in $WORK/NAME.
fetch_token() {
    fetch "$1" "$WORK/fetched" || return
    sed -E -e '1s/^\xef\xbb\xbf//' -e 's/^[[:space:]]+|[[:space:]]+$//g' -e '/^(#|$)/d' "$WORK/fetched" >"$WORK/$2"
    if [[ -s $WORK/$2 ]] && ! grep -qa '[^!-~]' "$WORK/$2"; then return; fi
    rm "$WORK/$2"
    say "$1 is not a token file, which has one word of ASCII a line"
    return 1
}

fetch_agent_token() {
    local from=${OPTION[token]:-${SOURCE:+$SOURCE/agent.token}}
    if [[ $ROLE == login ]] || { [[ -n $from ]] && fetch_token "$from" agent.token; }; then return; fi
    if [[ -z ${OPTION[token]-} && -f $STATE/agent.token ]]; then
        say "keeping the installed agent.token"
        cp "$STATE/agent.token" "$WORK/agent.token"
    elif [[ -z $from ]] && has_role controller; then
        say "no agent.token was given; the other nodes need the one in the server's data folder"
    else
        die "there is no agent.token; give one that root can read with --token"
    fi
}
