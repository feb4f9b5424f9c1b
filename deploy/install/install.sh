#!/bin/bash
# Installs, upgrades or removes fleetlens on one node of a Slurm cluster. See --help.
#
# `fleetlens generate install` joins this file and its parts into one, since ParallelCluster fetches a single file and
# srun pipes one. Nothing happens before the last line, so a copy that was cut short does nothing.

readonly ETC=/etc/fleetlens CONFIG=/etc/fleetlens/fleetlens.yaml STATE=/var/lib/fleetlens-install
readonly CURRENT=/opt/fleetlens RELEASES=/opt/fleetlens-releases LOG=/var/log/fleetlens-install.log
readonly GRACE_SECONDS=15

usage() {
    cat <<'END'
install.sh install [OPTION...]   installs or upgrades; exits 1 if that fails, and 2 for a bad option
install.sh hook [OPTION...]      the same, but always exits 0, so that the node is provisioned regardless
install.sh remove                removes the program and its services; keeps the config and the data

Without one of these words it is 'hook', or at a terminal or in a Slurm job 'install'.

  --source FOLDER             nodes/ of `fleetlens generate install`, as a path or an S3 URI
                              (default the script's own folder, or that of the last run)
  --package FILE              another tarball than the source's, as a path or an S3 URI
  --sha256 HEX                its checksum (default from the SHA256SUMS beside it)
  --token FILE                another agent.token than the source's, as a path or an S3 URI
  --timeout SECONDS           give up after this long (default 240)

These are remembered on the node until given again; an empty value forgets one. The source's file 'options' can
have them too, and then wins over what is remembered.

  --role ROLE                 controller, login, compute, or controller,compute (default found)
  --server HOSTS              the controllers, as names, addresses or URLs between commas (default found)
  --port PORT                 the server's (default 8470)
  --controller-group NAME     HyperPod's group of controllers (default that of provisioning_parameters.json)
  --login-group NAME          and its group of login nodes (likewise)
  --controller-tokens FOLDER  with viewer.token and admin.token (default controller/, beside the source)
  --data FOLDER               the server's data (default on a persistent local volume, or /var/lib/fleetlens)
  --data-size SIZE            the most that it may take, like 25GiB (default from the size of that disk)
  --user NAME                 whom the server runs as (default fleetlens, which is created)
  --allow-imds yes|no         let that user through ParallelCluster's firewall to the metadata service (default no)
  --set SECTION.KEY=VALUE     a key of the config; SECTION is server, agent or client; may be repeated

The log is /var/log/fleetlens-install.log.
END
}

say() { printf '%s\n' "$*"; }
warn() { say "warning: $*"; }
die() { say "error: $1" >&2; exit "${2:-1}"; }

# shellcheck source=deploy/install/lib/forms.sh
. "$(dirname "$0")/lib/forms.sh"
# shellcheck source=deploy/install/lib/options.sh
. "$(dirname "$0")/lib/options.sh"
# shellcheck source=deploy/install/lib/changes.sh
. "$(dirname "$0")/lib/changes.sh"
# shellcheck source=deploy/install/lib/platform.sh
. "$(dirname "$0")/lib/platform.sh"
# shellcheck source=deploy/install/lib/package.sh
. "$(dirname "$0")/lib/package.sh"
# shellcheck source=deploy/install/lib/config.sh
. "$(dirname "$0")/lib/config.sh"
# shellcheck source=deploy/install/lib/server.sh
. "$(dirname "$0")/lib/server.sh"
# shellcheck source=deploy/install/lib/services.sh
. "$(dirname "$0")/lib/services.sh"

install_node() {
    find_platform
    settle_options
    find_place
    say "role $ROLE, platform $PLATFORM, server ${SERVERS[*]}"
    unpack_package
    fetch_agent_token
    if has_role controller; then plan_server; fi

    begin_changes
    write_configs
    if has_role controller; then prepare_server; fi
    if has_role compute; then merge_tokens agent.token "$ETC/agent.token" root; fi
    remember_tokens
    link_release
    start_services
    end_changes

    remember_options
    remember_node_name
    prune_releases
    if has_role controller; then check_server_rights; else check_servers; fi
    say "done: $("$CURRENT/bin/fleetlens" --version)"
}

remove_node() {
    local data
    data=$(config_value server data)
    remove_services
    unlink_release
    rm -f "$ETC/agent.token" "$STATE/agent.token" "$STATE/restart-due"
    say "done: removed; kept $ETC${data:+ and the data in $data}"
}

do_the_work() {
    set -eEuo pipefail
    trap 'say "error: this failed: $BASH_COMMAND" >&2; exit 1' ERR
    trap 'undo_changes' EXIT
    trap 'exit 1' TERM
    read_arguments "$@"
    ((EUID == 0)) || die "only root can install; use sudo"
    command -v systemctl >/dev/null || die "this node has no systemd"
    if [[ -e $CURRENT && ! -L $CURRENT ]]; then
        die "$CURRENT was installed in another way, as by the .deb; go on in that way, or remove it first"
    fi
    mkdir -p "$STATE"
    chmod 700 "$STATE"
    exec 9>"$STATE/lock"
    flock -n 9 || { say "waiting for another install.sh" && flock 9; }
    if [[ $ACTION == remove ]]; then remove_node; else install_node; fi
}

# await PID SECONDS: whether it ends in that time. An interruption cuts the wait short.
await() {
    local end=$((SECONDS + $2))
    while kill -0 "$1" 2>/dev/null; do
        [[ $SECONDS -le $end && -z $INTERRUPTED ]] || return 1
        sleep 0.05
    done
}

# The work has a process group of its own, so that all of it can be stopped. It holds none of our streams, for
# which our caller would wait if a part of it were stuck on a dead mount.
supervise() {
    local worker cause
    set -m
    do_the_work "$@" </dev/null &>"$WORK/output" &
    worker=$!
    set +m
    if await "$worker" "$TIMEOUT"; then
        wait "$worker"
        return
    fi
    cause=${INTERRUPTED:-"gave up after $TIMEOUT seconds; --timeout allows more"} INTERRUPTED=
    disown "$worker"
    kill -TERM -- "-$worker" 2>/dev/null
    await "$worker" "$GRACE_SECONDS"
    kill -KILL -- "-$worker" 2>/dev/null
    say "error: $cause" >>"$WORK/output"
    return 1
}

main() {
    local status=1 line
    # A lifecycle script may have exported its own choices.
    set +eux
    export PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin LC_ALL=C
    umask 022
    if [[ " $* " == *" --help "* || " $* " == *" -h "* ]]; then usage && exit 0; fi
    case ${1-} in
        hook | install | remove) ACTION=$1 && shift ;;
        *) if [[ -t 0 && -t 2 || -n ${SLURM_JOB_ID-} ]]; then ACTION=install; else ACTION=hook; fi ;;
    esac
    TIMEOUT=240 INTERRUPTED=
    if [[ " $* " =~ \ --timeout[\ =]([1-9][0-9]{0,5})\  ]]; then TIMEOUT=${BASH_REMATCH[1]}; fi
    trap 'INTERRUPTED=interrupted' INT TERM HUP
    trap : PIPE

    if WORK=$(mktemp -d -p /var/tmp fleetlens-install.XXXXXX || mktemp -d -p /dev/shm); then
        supervise "$@"
        status=$?
        if [[ $status != 0 && $ACTION == hook ]]; then
            say "FAILED, but exiting 0 so that the node is provisioned; mend the cause, and run 'install.sh install'"
        fi >>"$WORK/output"
        while IFS= read -r line; do
            printf '%(%FT%T%z)T %s: %s\n' -1 "$ACTION" "$line"
        done <"$WORK/output" 2>/dev/null >>"$LOG"
        sed "s/^/fleetlens on ${HOSTNAME%%.*}: /" "$WORK/output"
        rm -rf "$WORK"
    fi
    if [[ $ACTION == hook || $status == 0 ]]; then exit 0; fi
    exit $((status == 2 ? 2 : 1))
}

{ main "$@"; }
