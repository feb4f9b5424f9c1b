# shellcheck shell=bash
# Options: of the last run, of the source's file, and of the command line. The later win.

declare -A GIVEN=() OPTION=() REMEMBERED=()

# check_option NAME VALUE WHERE. Values end up in YAML and in units, so their forms are narrow.
check_option() {
    local form wanted host='(https?://[][A-Za-z0-9._:/-]+|[A-Za-z0-9._-]+)'
    case $1 in
        source | package | token | controller-tokens) form='.' wanted='a path or an S3 URI' ;;
        sha256) form='^[0-9a-fA-F]{64}$' wanted='64 hexadecimal digits' ;;
        timeout) form='^[1-9][0-9]{0,5}$' wanted='a number of seconds' ;;
        role)
            form='^(controller|login|compute|controller,compute)$'
            wanted='controller, login, compute, or controller,compute'
            ;;
        server) form="^$host(,$host)*\$" wanted='names, addresses or URLs between commas; the port goes in --port' ;;
        port) form='^([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2})$' wanted='a port' ;;
        controller-group | login-group | user) form='^[A-Za-z0-9_][A-Za-z0-9._-]*$' wanted='a name' ;;
        data) form='^(/[A-Za-z0-9_+-][A-Za-z0-9._+-]*)+/?$' wanted='an absolute path without spaces' ;;
        data-size) form='^[1-9][0-9]{0,6}[MGT](iB)?$' wanted='a size like 25GiB' ;;
        allow-imds) form='^(yes|no)$' wanted='yes or no' ;;
        server.data) die "$3: the server's folder is the option 'data'" 2 ;;
        *)
            [[ $1 =~ ^(server|agent|client)\.[a-z][a-z0-9_]*$ ]] || die "$3: there is no option '$1'; see --help" 2
            form='.' wanted='one line of YAML'
            ;;
    esac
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

# The folder that this script came from, if it can be told.
own_folder() {
    # ParallelCluster runs a temporary copy, and says in quotes where it got it.
    local url=${cfn_postinstall-}
    url=${url//\"/}
    if [[ -f $0 && -f $(dirname "$0")/SHA256SUMS ]]; then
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
        REMEMBERED[source]=$SOURCE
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
