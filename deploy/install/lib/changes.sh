# shellcheck shell=bash
# Files and links change by a rename each, and an upgrade that fails puts them all back.

CHANGED=()
UNDOABLE=

# On a bare node there is nothing to go back to, and systemd may yet get the services going.
begin_changes() {
    mkdir "$WORK/undo"
    if [[ -L $CURRENT || -f $CONFIG ]]; then UNDOABLE=yes; fi
}

end_changes() {
    UNDOABLE=
    rm -f "$STATE/restart-due"
}

# The marker outlives a run that is killed, so that the next one restarts the services though it changes nothing.
note_change() {
    touch "$STATE/restart-due"
    mkdir -p "${1%/*}"
    if [[ -e $1 || -L $1 ]]; then cp -a "$1" "$WORK/undo/${#CHANGED[@]}"; fi
    CHANGED+=("$1")
}

# put_file FROM TO: a file that is there keeps its owner and mode, and a link to one stays a link.
put_file() {
    local to
    to=$(realpath -m "$2")
    if cmp -s "$1" "$to"; then return; fi
    note_change "$to"
    rm -f "$to.tmp"
    if [[ -f $to ]]; then cp -p "$to" "$to.tmp"; fi
    cat "$1" >"$to.tmp"
    sync "$to.tmp"
    mv -T "$to.tmp" "$to"
}

# put_link TARGET LINK
put_link() {
    if [[ $(readlink "$2" || true) == "$1" ]]; then return; fi
    note_change "$2"
    ln -sfT "$1" "$2.tmp"
    mv -T "$2.tmp" "$2"
}

# shellcheck disable=SC2317 # The trap on EXIT calls it.
undo_changes() {
    [[ -n $UNDOABLE && ${#CHANGED[@]} -gt 0 ]] || return 0
    local i path
    set +e
    trap - ERR
    for ((i = ${#CHANGED[@]} - 1; i >= 0; i--)); do
        path=${CHANGED[i]}
        if [[ -e $WORK/undo/$i || -L $WORK/undo/$i ]]; then
            cp -aT --remove-destination "$WORK/undo/$i" "$path.tmp" && mv -T "$path.tmp" "$path"
        else
            rm -f "$path"
        fi
    done
    say "the program, its units and its config are back as they were"
    restore_services
}
