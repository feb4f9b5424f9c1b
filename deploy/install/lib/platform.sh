# shellcheck shell=bash
# Which cluster this is, this node's role in it, and where the controllers are. It asks no service.

readonly CFNCONFIG=/etc/parallelcluster/cfnconfig

# JSON as lines of a path and a value, like ".InstanceGroups.0.Name controller". Nodes may have neither jq nor Python.
flatten_json() {
    [[ -f $1 ]] || return 0
    { grep -oE '"([^"\\]|\\.)*"|[][{}:,]|[^][{}:,"[:space:]]+' "$1" || true; } | awk '
        $0 == "{" || $0 == "[" { kind[++depth] = $0; key[depth] = 0; is_key = $0 == "{"; next }
        $0 == "}" || $0 == "]" { depth--; next }
        $0 == "," { if (kind[depth] == "[") key[depth]++; is_key = kind[depth] == "{"; next }
        $0 == ":" { is_key = 0; next }
        $0 == "null" { next }
        { gsub(/^"|"$/, "") }
        is_key { key[depth] = $0; next }
        $0 != "" { path = ""; for (i = 1; i <= depth; i++) path = path "." key[i]; print path, $0 }'
}

# values_at PATTERN: of the flattened JSON on standard input.
values_at() { awk -v path="^[.]$1\$" '$1 ~ path { print $2 }'; }

cfn_value() { sed -n "s/^$1=//p" "$CFNCONFIG" | tail -n 1 | tr -d "\"'\r"; }

# slurm_values KEY: those of slurm.conf, if it is there yet.
slurm_values() {
    local conf
    for conf in "${SLURM_CONF-}" /{etc/slurm,etc/slurm-llnl,opt/slurm/etc,usr/local/etc,run/slurm/conf}/slurm.conf \
        /var/spool/slurmd/conf-cache/slurm.conf; do
        if [[ -f $conf ]]; then
            sed -nE "s/^[[:space:]]*($1)[[:space:]]*=[[:space:]]*([^#[:space:]]+).*/\\2/Ip" "$conf"
            return
        fi
    done
}

# "head(10.0.0.5)" is reached at its address.
slurm_controllers() { slurm_values 'SlurmctldHost|ControlMachine' | sed -E 's/.*\((.*)\)/\1/'; }

has_role() { [[ ,$ROLE, == *,$1,* ]]; }

is_this_node() {
    [[ " ${OWN_ADDRESSES[*]} " == *" $1 "* ]] || [[ ! $1 =~ ^[0-9.]+$ && ${1%%.*} == "${HOSTNAME%%.*}" ]]
}

any_is_this_node() {
    local host
    for host; do if is_this_node "$host"; then return 0; fi; done
    return 1
}

find_platform() {
    REGION=
    RESOURCE_CONFIG=${SAGEMAKER_RESOURCE_CONFIG_PATH:-/opt/ml/config/resource_config.json}
    mapfile -t OWN_ADDRESSES < <(hostname -I 2>/dev/null | tr ' ' '\n' | grep -E '^[0-9.]+$' || true)
    if [[ -f $RESOURCE_CONFIG ]]; then
        PLATFORM=hyperpod
        flatten_json "$RESOURCE_CONFIG" >"$WORK/resources"
        CLUSTER_ARN=$(values_at ClusterConfig.ClusterArn <"$WORK/resources")
        REGION=$(cut -d : -f 4 <<<"$CLUSTER_ARN")
    elif [[ -f $CFNCONFIG ]]; then
        PLATFORM=parallelcluster
        REGION=$(cfn_value cfn_region)
    else
        PLATFORM=slurm
    fi
    if [[ -n $REGION ]]; then export AWS_DEFAULT_REGION=${AWS_DEFAULT_REGION:-$REGION}; fi
}

# provisioned KEY: from provisioning_parameters.json, which lies with the lifecycle scripts.
provisioned() {
    local file owner
    for file in {.,"$(dirname "$0")"{,/..,/../..},/opt/ml/config}/provisioning_parameters.json; do
        [[ -f $file ]] || continue
        # Any user can put one into /tmp.
        owner=$(stat -c %u "$file")
        if [[ $owner -lt 1000 || $owner == $(stat -c %u "$0" 2>/dev/null || true) ]]; then
            flatten_json "$file" | values_at "$1"
            return
        fi
    done
}

# The path of the group that has this node, by its instance id or else by an address.
own_hyperpod_group() {
    local id
    id=$(tr -d '[:space:]' 2>/dev/null </sys/devices/virtual/dmi/id/board_asset_tag || true)
    awk -v id="$id" -v own=" ${OWN_ADDRESSES[*]} " '
        { split($1, part, ".") }
        part[6] == "InstanceId" && $2 == id { by_id = part[3] }
        part[6] == "CustomerIpAddress" && index(own, " " $2 " ") { by_address = part[3] }
        END { print "InstanceGroups." (by_id != "" ? by_id : by_address) }' "$WORK/resources"
}

hyperpod_group_addresses() {
    local group
    group=$(awk -v name="$1" '$1 ~ /^.InstanceGroups.[0-9]+.Name$/ && $2 == name { print $1 }' "$WORK/resources")
    group=${group#.}
    values_at "${group%.Name}.Instances.[0-9]+.CustomerIpAddress" <"$WORK/resources"
}

find_hyperpod_place() {
    local group controllers logins type
    type=$(values_at ClusterConfig.ClusterType <"$WORK/resources")
    [[ ${type,,} != eks ]] || die "this HyperPod cluster runs Kubernetes; use the Helm chart"
    controllers=${OPTION[controller-group]:-$(provisioned controller_group)}
    logins=${OPTION[login-group]:-$(provisioned login_group)}
    mapfile -t SERVERS < <({
        values_at ClusterConfig.SlurmConfig.PrimaryControllerIp <"$WORK/resources"
        values_at 'ClusterConfig.SlurmConfig.SecondaryControllerIps.[0-9]+' <"$WORK/resources"
        hyperpod_group_addresses "$controllers"
    } | awk '!seen[$0]++')
    ((${#SERVERS[@]} > 0)) || mapfile -t SERVERS < <(slurm_controllers)

    # A new worker may be missing from its own copy of the file.
    group=$(values_at "$(own_hyperpod_group).Name" <"$WORK/resources")
    ROLE=compute
    if [[ -n $group && $group == "$logins" ]]; then ROLE=login; fi
    if [[ -n $group && $group == "$controllers" ]] || any_is_this_node "${SERVERS[@]}"; then ROLE=controller; fi
    # The parameters are gone once the lifecycle scripts have run.
    if [[ -n $logins && -z ${OPTION[login-group]-} ]]; then REMEMBERED[login-group]=$logins; fi
    if [[ -n $controllers && -z ${OPTION[controller-group]-} ]]; then REMEMBERED[controller-group]=$controllers; fi
}

find_parallelcluster_place() {
    local head
    case $(cfn_value cfn_node_type) in
        HeadNode) ROLE=controller ;;
        LoginNode) ROLE=login ;;
        ComputeFleet) ROLE=compute ;;
    esac
    head=$(cfn_value cfn_head_node_private_ip)
    head=${head:-$(flatten_json /etc/chef/dna.json | values_at cluster.head_node_private_ip)}
    if [[ -n $head ]]; then SERVERS=("$head"); else mapfile -t SERVERS < <(slurm_controllers); fi
    NODE=$(flatten_json /etc/parallelcluster/slurm_plugin/slurm_node_spec.json | values_at compute.name)
}

find_slurm_place() {
    local names
    mapfile -t SERVERS < <(slurm_controllers)
    mapfile -t names < <(slurm_values 'SlurmctldHost|ControlMachine' | sed 's/(.*//')
    if [[ -n ${SLURMD_NODENAME-} ]] || systemctl -q is-active slurmd || systemctl -q is-enabled slurmd 2>/dev/null; then
        ROLE=compute
    fi
    if any_is_this_node "${SERVERS[@]}" "${names[@]}"; then ROLE=controller${ROLE:+,$ROLE}; fi
}

# Only a job is told Slurm's name for its node. An image that was made of this node must not pass the name on.
remembered_node_name() {
    if [[ -f $STATE/node ]]; then awk -v host="$HOSTNAME" '$1 == host { print $2 }' "$STATE/node"; fi
}

remember_node_name() { say "$HOSTNAME $NODE" >"$STATE/node"; }

# Sets ROLE, SERVERS with the primary first, and NODE if Slurm's name for this node is known.
find_place() {
    ROLE='' NODE='' SERVERS=()
    case $PLATFORM in
        hyperpod) find_hyperpod_place ;;
        parallelcluster) find_parallelcluster_place ;;
        slurm) find_slurm_place ;;
    esac
    ROLE=${OPTION[role]:-$ROLE}
    NODE=${NODE:-${SLURMD_NODENAME:-$(remembered_node_name)}}
    if [[ -n ${OPTION[server]-} ]]; then IFS=, read -ra SERVERS <<<"${OPTION[server]}"; fi
    [[ -n $ROLE ]] || die "cannot tell what this node is for; give --role controller, login or compute"
    if [[ ${#SERVERS[@]} == 0 ]] && has_role controller; then SERVERS=("${OWN_ADDRESSES[0]:-$HOSTNAME}"); fi
    ((${#SERVERS[@]} > 0)) || die "cannot find the controller's address; give --server"
    (IFS=, && check_option server "${SERVERS[*]}" "the cluster's files") || exit 1
    [[ $NODE =~ ^[A-Za-z0-9._-]*$ ]] || die "'$NODE' is not a node's name"
}
