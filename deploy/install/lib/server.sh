# shellcheck shell=bash
# The controller: the server's user, its data folder and the limits on that, and its tokens.

readonly LOCAL_DATA=/var/lib/fleetlens
readonly IMDS_SCRIPT=/opt/parallelcluster/scripts/imds/imds-access.sh
# Any use of that script shuts the firewall to all others, so it is only for one that is shut already.
readonly IMDS_IS_SHUT='iptables -w -S PARALLELCLUSTER_IMDS | grep -q REJECT'

# about_disk PATH FIELD: df's word on the file system that has the path, or would have it; sizes are in MiB.
about_disk() {
    local path=$1
    while [[ ! -e $path ]]; do path=$(dirname "$path"); done
    df -B 1M --output="$2" "$path" | awk 'NR == 2 { print $1 }'
}

# SQLite's write-ahead log needs a disk of this machine's own.
is_local_disk() {
    [[ ! $(about_disk "$1" fstype) =~ ^(nfs.*|lustre|gpfs|beegfs|wekafs|panfs|ceph|cifs|smb.*|fuse.*|9p|tmpfs|ramfs)$ ]]
}

# The volumes that outlive the root volume. Instance store does not.
persistent_volumes() {
    case $PLATFORM in
        hyperpod) say /opt/sagemaker ;;
        parallelcluster) cfn_value cfn_ebs_shared_dirs | tr , '\n' | sed -e '/^NONE$/d' -e '/./s|^/*|/|' ;;
    esac
}

# Anyone may make a folder on a shared volume. System users' numbers differ between a controller and its successor.
is_another_users() {
    local owner
    owner=$(stat -c %u "$1")
    [[ $owner -ge 1000 && $owner != $(id -u "$SERVER_USER" 2>/dev/null || true) ]]
}

default_data_folder() {
    local volume
    if [[ ! -f $LOCAL_DATA/ledger.db ]]; then
        for volume in $(persistent_volumes); do
            if mountpoint -q "$volume" && is_local_disk "$volume"; then say "${volume%/}/fleetlens-data" && return; fi
        done
    fi
    say "$LOCAL_DATA"
}

# Sets DATA. Data is never moved: the folder in use stays until it is changed in the config or by the option.
choose_data_folder() {
    local in_use ours=
    in_use=$(config_value server data)
    if [[ -f $STATE/fleetlens.yaml ]]; then ours=$(sed -n 's/^  data: //p' "$STATE/fleetlens.yaml"); fi
    if [[ -n $ours && -z $in_use && -f $CONFIG ]]; then in_use=$LOCAL_DATA; fi
    SETTING[server.data]=${OPTION[data]:-${ours:-${in_use:-$(default_data_folder)}}}
    DATA=${SETTING[server.data]}
    if [[ -n $in_use && $in_use != "$ours" ]]; then DATA=$in_use; fi
    if [[ -n $in_use && $in_use != "$DATA" ]]; then warn "what is in $in_use stays there, and is no longer shown"; fi
    check_option data "$DATA" "$CONFIG"
    DATA=${DATA%/}
    is_local_disk "$DATA" || die "$DATA is on $(about_disk "$DATA" fstype); choose a local disk with --data"
    if [[ $(realpath -m "$DATA")/ =~ ^(/var)?/tmp/ ]]; then
        die "the server's unit has a /tmp and a /var/tmp of its own, and cannot see $DATA; choose another with --data"
    fi
    [[ -e $DATA || -L $DATA ]] || return 0

    if [[ $DATA != "$in_use" ]] && is_another_users "$DATA"; then
        die "$DATA belongs to another user; give it to root if it is the server's, or choose another with --data"
    fi
    if [[ ! -e $DATA/server.lock && -n $(find "$DATA/" -mindepth 1 -maxdepth 1 ! -name '*.token' ! -name lost+found \
        ! -name queues ! -name 'gpu-history-*' -print -quit) ]]; then
        die "$DATA has other files in it; choose a folder of the server's own with --data"
    fi
}

# Sets DATA_MIB. A size that was worked out is kept, or it would shrink with each run as the disk fills.
choose_data_size() {
    local size=${OPTION[data-size]-} room used=0 folder
    if [[ -d $DATA ]]; then used=$(du -sxm "$DATA/" 2>/dev/null | cut -f 1 || true); fi
    room=$(($(about_disk "$DATA" avail) + used))
    if [[ -n $size ]]; then
        size=${size%iB}
        DATA_MIB=${size%?}
        case $size in *G) DATA_MIB=$((DATA_MIB << 10)) ;; *T) DATA_MIB=$((DATA_MIB << 20)) ;; esac
        ((DATA_MIB <= room)) || warn "data-size is more than the $room MiB that the disk of $DATA has left"
    elif ! { [[ -f $STATE/size ]] && read -r DATA_MIB folder <"$STATE/size" && [[ $folder == "$DATA" ]]; }; then
        DATA_MIB=$(($(about_disk "$DATA" size) / 4))
        DATA_MIB=$((DATA_MIB < room / 2 ? DATA_MIB : room / 2))
        DATA_MIB=$((DATA_MIB < 25600 ? DATA_MIB : 25600))
        if ((DATA_MIB >= 256)); then say "$DATA_MIB $DATA" >"$STATE/size"; fi
    fi
    ((DATA_MIB >= 256)) || die "the server needs 256 MiB in $DATA, and would get $DATA_MIB; see --data and --data-size"
}

# Sets BACKUPS to the folder of the daily backup, unless there is none or it is in S3.
choose_backup_folder() {
    BACKUPS=${OPTION[server.backup_to]:-$(config_value server backup_to)}
    BACKUPS=${BACKUPS//[\"\']/}
    if [[ $BACKUPS == s3://* ]]; then
        if [[ $PLATFORM == parallelcluster && ${OPTION[allow-imds]-} != yes && $SERVER_USER != root ]]; then
            warn "without --allow-imds yes, the server needs credentials of its own for $BACKUPS"
        fi
        BACKUPS=
    fi
    [[ -n $BACKUPS ]] || return 0
    check_option data "$BACKUPS" "server.backup_to, like data"
    if [[ $(realpath -m "$BACKUPS")/ =~ ^(/var)?/tmp/ ]]; then
        die "the server's unit has a /tmp and a /var/tmp of its own; choose another server.backup_to than $BACKUPS"
    fi
    # Its parent may be a disk that is not mounted yet, and an empty folder there would hide the backup.
    [[ -d $(dirname "$BACKUPS") ]] || die "there is no $(dirname "$BACKUPS") for server.backup_to; make or mount it"
    if [[ -e $BACKUPS ]] && is_another_users "$BACKUPS"; then
        die "$BACKUPS belongs to another user; give it to root if it is the server's, or change server.backup_to"
    fi
}

# A MUNGE credential names the host that was dialled, and the server takes it only under a name of its own.
server_names() {
    local hosts host
    mapfile -t hosts < <(printf '%s\n' "${SERVERS[@]}" | sed -E 's|^https?://||; s|/.*||; s|:[0-9]+$||')
    if ! any_is_this_node "${hosts[@]}"; then printf '%s\n' "${hosts[@]}"; fi
    for host in "${hosts[@]}"; do if is_this_node "$host"; then say "$host"; fi; done
    printf '%s\n' "${OWN_ADDRESSES[@]}"
}

fetch_controller_tokens() {
    local name from=${OPTION[controller-tokens]-}
    # Where anyone may make that folder, anyone could choose the admin token.
    if [[ -z $from && $SOURCE == */nodes ]] && ! is_open_to_all "${SOURCE%/*}/"; then from=${SOURCE%/*}/controller; fi
    [[ -n $from ]] || return 0
    for name in {viewer,admin}.token; do
        fetch_token "${from%/}/$name" "$name" || warn "the $name that counts is the one in $DATA"
    done
}

plan_server() {
    SERVER_USER=${OPTION[user]:-fleetlens}
    [[ $SERVER_USER == fleetlens ]] || id "$SERVER_USER" >/dev/null || die "--user must name a user who exists" 2
    choose_data_folder
    choose_data_size
    choose_backup_folder
    fetch_controller_tokens
    say "the server's data is in $DATA, and may take $DATA_MIB MiB"

    # Two fifths are for the series, and one each for the ledger and its write-ahead log, which only the limit on
    # a file's size bounds. The last is for the queues and the series' log.
    SETTING[server.retention_size]=$((DATA_MIB * 2 / 5))MiB
    SETTING[server.queue_size]=$((DATA_MIB < 10240 ? DATA_MIB / 40 : 256))MiB
    FILE_LIMIT=$(((DATA_MIB / 5) << 20))
    SETTING[server.listen]="\":$PORT\""
    SETTING[server.munge]=true
    SETTING[server.host_name]="[$(server_names | awk 'NF && !seen[$0]++ { printf "%s\"%s\"", n++ ? ", " : "", $0 }')]"
    # Only root can read resource_config.json, where the server would look for these.
    if [[ $PLATFORM == hyperpod && -n $CLUSTER_ARN ]]; then
        SETTING[server.hyperpod_cluster]="\"$CLUSTER_ARN\""
        SETTING[server.aws_region]="\"$REGION\""
    fi
}

own_folder_for_server() {
    mkdir -p "$1"
    if [[ $(stat -L -c %u "$1") != $(id -u "$SERVER_USER") ]]; then
        chown -hR "$SERVER_USER:" "$1/"
        chmod 700 "$1"
    fi
}

# A folder that has other things in it is not taken over.
prepare_backup_folder() {
    [[ -n $BACKUPS ]] || return 0
    if [[ ! -e $BACKUPS || -z $(find "$BACKUPS/" -mindepth 1 -maxdepth 1 ! -name 'ledger.tar.gz*' -print -quit) ]]; then
        own_folder_for_server "$BACKUPS"
    fi
    as_user "$SERVER_USER" test -w "$BACKUPS" ||
        die "$SERVER_USER cannot write in $BACKUPS; give server.backup_to a folder of its own, with open parents"
}

imds_is_allowed() { [[ ${OPTION[allow-imds]-} == yes && -f $IMDS_SCRIPT ]]; }

server_drop_in() {
    local folder
    say "# Written by install.sh. Put your own settings in another file of this folder."
    say "[Unit]"
    say "RequiresMountsFor=$DATA"
    if imds_is_allowed; then say "After=parallelcluster-iptables.service"; fi
    say "[Service]"
    say "User=$SERVER_USER"
    say "Group=$(id -g "$SERVER_USER")"
    say "LimitFSIZE=$FILE_LIMIT"
    for folder in "$DATA" ${BACKUPS:+"$BACKUPS"}; do
        if [[ $(realpath -m "$folder") =~ ^/(usr|etc|boot|efi)/ ]]; then say "ReadWritePaths=$folder"; fi
    done
    # At each stop, the unit would delete the shared memory of all that this user runs.
    if [[ $SERVER_USER != fleetlens ]]; then say "RemoveIPC=no"; fi
    # At each start, since a reboot restores the rules that ParallelCluster saved.
    if imds_is_allowed; then
        say "ExecStartPre=-+/bin/sh -c '$IMDS_IS_SHUT && bash $IMDS_SCRIPT --allow $SERVER_USER'"
    fi
}

# Takes back what the installed drop-in has allowed. A user whom ParallelCluster itself allows is left alone.
revoke_imds() {
    local user
    [[ -f $DROP_IN ]] || return 0
    user=$(sed -n "s/^ExecStartPre=.* --allow \\(.*\\)'\$/\\1/p" "$DROP_IN")
    if [[ $user == fleetlens ]] && sh -c "$IMDS_IS_SHUT"; then bash "$IMDS_SCRIPT" --unset "$user" >/dev/null; fi
}

prepare_server() {
    local name home=$DATA
    if ! id "$SERVER_USER" &>/dev/null; then
        useradd --system --user-group --no-create-home --home-dir "$LOCAL_DATA" --shell /sbin/nologin "$SERVER_USER"
    fi
    own_folder_for_server "$DATA"
    as_user "$SERVER_USER" test -w "$DATA" || die "$SERVER_USER cannot reach $DATA; open its parents, or give --data"
    prepare_backup_folder
    # ParallelCluster exports its volumes, and root on any node can read them.
    if [[ $PLATFORM == parallelcluster && $DATA != "$LOCAL_DATA" ]]; then
        home=$LOCAL_DATA
        own_folder_for_server "$home"
    fi
    for name in {agent,viewer,admin}.token; do
        if [[ $home == "$DATA" || -f $DATA/$name && ! -L $DATA/$name ]]; then
            merge_tokens "$name" "$DATA/$name" "$SERVER_USER"
        else
            merge_tokens "$name" "$home/$name" "$SERVER_USER"
            [[ -L $DATA/$name ]] || as_user "$SERVER_USER" ln -sT "$home/$name" "$DATA/$name"
        fi
    done
    server_drop_in >"$WORK/drop-in"
    grep -q -- "--allow fleetlens'" "$WORK/drop-in" || revoke_imds
    put_file "$WORK/drop-in" "$DROP_IN"
}

# Those above the path that the server cannot enter, each with a space after it.
closed_folders_of() {
    local folder=${1%/*}
    while [[ $folder == /* ]] && ! as_user "$SERVER_USER" test -x "$folder"; do
        printf '%s ' "$folder"
        folder=${folder%/*}
    done
}

check_server_rights() {
    local file
    if [[ $(slurm_values PrivateData) =~ [Jj][Oo][Bb]|[Nn][Oo][Dd][Ee]|[Aa][Ll][Ll] && $SERVER_USER != root &&
        $SERVER_USER != "$(slurm_values SlurmUser)" ]]; then
        warn "Slurm has PrivateData, so the server sees no jobs unless $SERVER_USER is an operator;" \
            "make it one with sacctmgr, or give --user with Slurm's SlurmUser"
    fi
    for file in "$RESOURCE_CONFIG" /var/log/parallelcluster/{slurm_resume.log,clustermgtd} \
        /var/log/{,slurm/,slurm-llnl/}slurmctld.log; do
        if [[ -f $file ]] && ! as_user "$SERVER_USER" test -r "$file"; then
            warn "the server does without $file;" \
                "'setfacl -m u:$SERVER_USER:rX $(closed_folders_of "$file")$file' lets it read that"
        fi
    done
    if (($(stat -c %s "$DATA/ledger.db" 2>/dev/null || echo 0) > FILE_LIMIT * 4 / 5)); then
        warn "$DATA/ledger.db stops growing at $((FILE_LIMIT >> 20)) MiB, and is near that; raise --data-size"
    fi
}
