# shellcheck shell=bash
# The config files and the tokens. What we wrote last is kept, so that the site's lines can be told from ours.

declare -A SETTING=()

# Names each line by its section and key, as "server.listen", or by nothing. `text` is the line without its indent.
# shellcheck disable=SC2016
readonly NAME_LINES='
    FNR == 1 { section = ""; sub(/^\357\273\277/, "") }
    { sub(/\r$/, ""); match($0, /^ */); indent = substr($0, 1, RLENGTH); text = substr($0, RLENGTH + 1); name = "" }
    text ~ /^[a-z][a-z0-9_]*:/ {
        key = text; sub(/:.*/, "", key)
        if (indent == "") { name = section = key; step = "" }
        else if (step == "" || step == indent) { name = section "." key; step = indent }
    }'

# config_value SECTION KEY
config_value() {
    [[ -f $CONFIG ]] || return 0
    awk -v wanted="$1.$2" "$NAME_LINES"'name == wanted { print $2 }' "$CONFIG" | tr -d "\"'"
}

# merge_lines OLD NEW CURRENT: CURRENT, with the changes from OLD to NEW made in the lines that it has not edited.
merge_lines() {
    awk -v conflicts="$WORK/conflicts" "$NAME_LINES"'
        function add_new_keys(parent, margin,    i, its) {
            for (i = 1; i <= count; i++) {
                its = order[i]; if (!sub(/[.].*/, "", its)) its = ""
                if (its != parent || (order[i] in old) || (order[i] in current)) continue
                print margin new[order[i]]
                add_new_keys(order[i], "  ")
            }
        }
        part == "old" { if (name != "") old[name] = text; next }
        part == "new" { if (name != "") { new[name] = text; order[++count] = name }; next }
        part == "scan" { if (name != "") { current[name]; steps[section] = step }; next }
        /^[a-z_]+:[ ]*(#.*)?$/ { print; add_new_keys(name, steps[name] == "" ? "  " : steps[name]); next }
        (name in old) && old[name] == text { if (name in new) print indent new[name]; next }
        (name in new) && new[name] != text && !((name in old) && old[name] == new[name]) { print new[name] >conflicts }
        { print }
        END { add_new_keys("", "") }' part=old "$1" part=new "$2" part=scan "$3" part=merge "$3"
}

# put_config NAME: from $WORK/NAME.
put_config() {
    local new=$WORK/$1 old=$STATE/$1 line
    if [[ -f $ETC/$1 ]]; then
        [[ -f $old ]] || old=/dev/null
        : >"$WORK/conflicts"
        merge_lines "$old" "$new" "$ETC/$1" >"$WORK/merged"
        while read -r line; do warn "$ETC/$1 keeps the site's own line in place of '$line'"; done <"$WORK/conflicts"
        put_file "$WORK/merged" "$ETC/$1"
    else
        put_file "$new" "$ETC/$1"
    fi
    put_file "$new" "$STATE/$1"
}

# section_lines SECTION INDENT
section_lines() {
    local name
    for name in "${!SETTING[@]}"; do
        if [[ $name == "$1".* ]]; then say "$2${name#*.}: ${SETTING[$name]}"; fi
    done | sort
}

server_url() { if [[ $1 == *://* ]]; then say "${1%/}"; else say "http://$1:$PORT"; fi; }

write_configs() {
    local name targets='' heading="# install.sh keeps the lines that you add or edit, and brings its own up to date."
    # The controllers' servers are independent, so each gets every sample.
    for name in "${SERVERS[@]}"; do
        targets+="${targets:+, }{url: \"$(server_url "$name")/api/v1/write\", token_file: $ETC/agent.token}"
    done
    SETTING[agent.push]="[$targets]"
    SETTING[agent.listen]=127.0.0.1:9470
    if [[ -n $NODE ]]; then SETTING[agent.node]="\"$NODE\""; fi
    SETTING[client.server]=$(server_url "${SERVERS[0]}")
    for name in "${SERVERS[@]}"; do
        if has_role controller && is_this_node "$name"; then SETTING[client.server]=$(server_url "$name"); fi
    done
    for name in "${!OPTION[@]}"; do
        if [[ $name == *.* && -n ${OPTION[$name]} ]]; then SETTING[$name]=${OPTION[$name]}; fi
    done

    mkdir -p "$ETC"
    chmod a+rx "$ETC"
    { say "$heading" && section_lines client ''; } >"$WORK/client.yaml"
    put_config client.yaml
    chmod a+r "$ETC/client.yaml"
    [[ $ROLE != login ]] || return 0
    {
        say "$heading"
        if has_role controller; then say server: && section_lines server '  '; fi
        if has_role compute; then say agent: && section_lines agent '  '; fi
    } >"$WORK/fleetlens.yaml"
    put_config fleetlens.yaml
}

# Only a warning: the controller may be provisioned after this node.
check_servers() {
    local name host port
    for name in "${SERVERS[@]}"; do
        [[ $(server_url "$name") =~ ^https?://([^]/:]+):([0-9]+) ]] || continue
        host=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
        if ! timeout --foreground 3 bash -c ": </dev/tcp/$host/$port" 2>/dev/null; then
            warn "nothing answers at $host:$port yet; if the controller is up, open that TCP port to this node"
        fi
    done
}

as_user() { setpriv --reuid "$(id -u "$1")" --regid "$(id -g "$1")" --init-groups "${@:2}"; }

# merge_tokens NAME FILE OWNER: FILE gets the fetched tokens first, loses those that were fetched before and no
# longer are, and keeps its others. Its owner could have made it a link, so root does not write it.
merge_tokens() {
    local fetched=$WORK/$1 earlier=$STATE/$1
    [[ -f $earlier ]] || earlier=/dev/null
    as_user "$3" cat "$2" >"$WORK/present" 2>/dev/null || true
    if [[ ! -f $fetched && -s $WORK/present ]]; then
        # An agent on the controller needs what the server has.
        if [[ $1 == agent.token ]]; then cp "$WORK/present" "$fetched"; fi
        return
    fi
    [[ -f $fetched ]] || { od -An -N32 -tx1 /dev/urandom | tr -d ' \n' && echo; } >"$fetched"
    { cat "$fetched" && { grep -vxF -f "$fetched" -f "$earlier" "$WORK/present" || true; }; } >"$WORK/tokens"
    if ! cmp -s "$WORK/tokens" "$WORK/present"; then
        # shellcheck disable=SC2016
        as_user "$3" sh -c 'umask 077 && rm -f "$1.tmp" && cat >"$1.tmp" && sync "$1.tmp" && mv -T "$1.tmp" "$1"' \
            sh "$2" <"$WORK/tokens"
    fi
}

# Once every file has them.
remember_tokens() {
    local name
    for name in {agent,viewer,admin}.token; do
        if [[ -f $WORK/$name ]]; then install -m 600 "$WORK/$name" "$STATE/$name"; fi
    done
}
