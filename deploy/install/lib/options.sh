# shellcheck shell=bash
# Options: of the last run, of the source's file, and of the command line. The later win.

declare -A GIVEN=() OPTION=() REMEMBERED=()

# check_option NAME VALUE WHERE
check_option() {
    local names form wanted
    [[ $1 != server.data ]] || die "$3: the server's folder is the option 'data'" 2
    while IFS=' ' read -r names form wanted; do
        if [[ -n $names && $1 =~ ^($names)$ ]]; then break; fi
    done <<<"$OPTION_FORMS"
    if [[ -z $form ]]; then
        [[ $1 =~ ^(server|agent)\.[a-z][a-z0-9_]*$ ]] || die "$3: there is no option '$1'; see --help" 2
        form=. wanted='one line of YAML'
    fi
    [[ -z $2 || $2 =~ $form && $2 != *$'\n'* ]] || die "$3: $1 is '$2', and must be $wanted" 2
}

read_arguments() {
    local name value
    while (($# > 0)); do
        case $1 in
            --?*=*) name=${1%%=*} value=${1#*=} && shift ;;
            --?*)
                (($# > 1)) || die "$1 needs a value; see --help" 2
                name=$1 value=$2 && shift 2
                ;;
            *) die "'$1' is not install, hook or remove, as the first word, nor an option; see --help" 2 ;;
        esac
        name=${name#--}
        if [[ $name == set ]]; then
            [[ $value == ?*=* ]] || die "--set takes SECTION.KEY=VALUE, like server.retention=90d" 2
            name=${value%%=*} value=${value#*=}
        fi
        check_option "$name" "$value" "the command line"
        GIVEN[$name]=$value
    done
}

# read_options FILE WHERE: into OPTION.
read_options() {
    local line number=0
    while read -r line || [[ -n $line ]]; do
        number=$((number + 1))
        [[ -n $line && $line != \#* ]] || continue
        [[ $line =~ ^([^=[:space:]]+)[[:space:]]*=[[:space:]]*(.*)$ ]] || die "$2, line $number: write NAME=VALUE" 2
        set -- "$1" "$2" "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
        check_option "$3" "$4" "$2, line $number"
        OPTION[$3]=$4
    done < <(sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' -e 's/\r/\n/g' "$1")
}

is_open_to_all() { [[ $(stat -L -c %A -- "$1" 2>/dev/null || true) == ????????w? ]]; }

# Whether any user could make the folder anew once it is gone, as HyperPod's copy in /tmp is after a reboot.
could_be_planted() {
    local path=$1
    while [[ $path == /?* ]]; do
        path=$(dirname "$path")
        if is_open_to_all "$path"; then return 0; fi
    done
    return 1
}

# The folder that this script came from, if it can be told. In one like /tmp, what lies beside it is anyone's.
own_folder() {
    # ParallelCluster runs a temporary copy, and says in quotes where it got it.
    local url=${cfn_postinstall-}
    url=${url//\"/}
    if [[ -f $0 && -f $(dirname "$0")/SHA256SUMS ]] && ! is_open_to_all "$(dirname "$0")"; then
        dirname "$0"
    elif [[ $url == s3://*/install.sh ]]; then
        say "${url%/*}"
    fi
}

settle_options() {
    local name
    if [[ -f $STATE/options ]]; then read_options "$STATE/options" "$STATE/options"; fi
    for name in "${!OPTION[@]}"; do REMEMBERED[$name]=${OPTION[$name]}; done

    SOURCE=$(own_folder)
    SOURCE=${SOURCE:-${OPTION[source]-}}
    # Someone who names a package does not mean an old folder, which may be gone.
    if [[ -n ${GIVEN[package]-} && -z $(own_folder) ]]; then SOURCE=; fi
    SOURCE=${GIVEN[source]-$SOURCE}
    if [[ -n $SOURCE ]]; then
        if [[ $SOURCE == s3://* ]]; then SOURCE=${SOURCE%/}; else SOURCE=$(realpath -m -- "$SOURCE"); fi
        if could_be_planted "$SOURCE"; then REMEMBERED[source]=; else REMEMBERED[source]=$SOURCE; fi
        fetch "$SOURCE/options" "$WORK/options" || die "--source must be nodes/ of 'fleetlens generate install'"
    elif [[ -f $STATE/site-options ]]; then
        cp "$STATE/site-options" "$WORK/options"
    fi
    if [[ -f $WORK/options ]]; then read_options "$WORK/options" "${SOURCE:-the last source}/options"; fi

    for name in "${!GIVEN[@]}"; do
        OPTION[$name]=${GIVEN[$name]}
        [[ $name =~ ^(source|package|sha256|token|timeout)$ ]] || REMEMBERED[$name]=${GIVEN[$name]}
    done
    PORT=${OPTION[port]:-8470}
}

remember_options() {
    local name
    for name in "${!REMEMBERED[@]}"; do
        if [[ -n ${REMEMBERED[$name]} ]]; then say "$name=${REMEMBERED[$name]}"; fi
    done | sort >"$STATE/options.new"
    mv "$STATE/options.new" "$STATE/options"
    if [[ -f $WORK/options ]]; then cp "$WORK/options" "$STATE/site-options"; fi
}
