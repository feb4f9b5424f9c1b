# shellcheck shell=bash
# The systemd units. They lie below /usr/local, so that the site's own in /etc win over them.

readonly ALL_UNITS=(fleetlens-server.service fleetlens-agent.service)
readonly UNIT_FOLDER=/usr/local/lib/systemd/system
readonly DROP_IN=$UNIT_FOLDER/fleetlens-server.service.d/install.conf
RESTARTED=()

is_wanted() { if [[ $1 == *server* ]]; then has_role controller; else has_role compute; fi; }

# Both programs listen once they have opened everything. This asks nothing of their addresses or certificates,
# which the site may have changed.
is_listening() {
    local sockets
    sockets=$(readlink "/proc/$1/fd/"* 2>/dev/null | tr '\n' ' ' || true)
    { cat /proc/net/tcp{,6} 2>/dev/null || true; } |
        awk -v own="$sockets" '$4 == "0A" && index(own, "socket:[" $10 "]") { found = 1 } END { exit !found }'
}

# await_service UNIT SECONDS: whether it comes up. One that is still at it by then counts.
await_service() {
    local pid end=$((SECONDS + $2))
    pid=$(systemctl show --property MainPID --value "$1")
    until is_listening "$pid"; do
        [[ $pid != 0 && -d /proc/$pid ]] || return 1
        if ((SECONDS > end)); then warn "$1 is still starting; see 'systemctl status $1'" && return; fi
        sleep 0.05
    done
}

stop_service() {
    [[ -f $UNIT_FOLDER/$1 ]] || return 0
    systemctl -q disable --now "$1"
    if [[ $1 == *server* ]]; then revoke_imds && rm -rf "${DROP_IN%/*}"; fi
    rm "$UNIT_FOLDER/$1"
    systemctl daemon-reload
    say "stopped $1"
}

start_services() {
    local unit
    for unit in "${ALL_UNITS[@]}"; do
        if is_wanted "$unit"; then put_file "$RELEASE/lib/systemd/system/$unit" "$UNIT_FOLDER/$unit"; fi
    done
    if [[ -f $STATE/restart-due ]]; then systemctl daemon-reload; fi
    for unit in "${ALL_UNITS[@]}"; do
        is_wanted "$unit" || continue
        systemctl -q is-enabled "$unit" || systemctl -q enable "$unit"
        if [[ ! -f $STATE/restart-due ]] && systemctl -q is-active "$unit"; then continue; fi
        RESTARTED+=("$unit")
        if ! systemctl restart "$unit" || ! await_service "$unit" 60; then
            journalctl --unit "$unit" --lines 10 --output cat --no-pager || true
            die "$unit does not start"
        fi
        say "started $unit"
    done
    # Those of an earlier role go last, when nothing is left to fail.
    for unit in "${ALL_UNITS[@]}"; do if ! is_wanted "$unit"; then stop_service "$unit"; fi; done
}

# After the files of a failed upgrade have been put back.
# shellcheck disable=SC2317 # Reached through the trap on EXIT.
restore_services() {
    local unit
    for unit in "${RESTARTED[@]}"; do
        [[ -f $UNIT_FOLDER/$unit ]] || systemctl -q disable --now "$unit"
    done
    systemctl daemon-reload
    for unit in "${RESTARTED[@]}"; do
        [[ -f $UNIT_FOLDER/$unit ]] || continue
        if systemctl restart "$unit" && await_service "$unit" 10; then
            say "$unit runs as before"
        else
            say "error: $unit does not start as it was either; see 'journalctl -u $unit'"
        fi
    done
}

remove_services() {
    local unit
    for unit in "${ALL_UNITS[@]}"; do stop_service "$unit"; done
}
