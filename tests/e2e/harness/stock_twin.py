"""The series of a cluster of agents, as they would be if Prometheus scraped stock exporters there."""

MEMORY_PARTS = ("constants", "model_code", "model_shared_scratchpad", "runtime_memory", "tensors")
# What http_sd gives a target, besides `node` and `cluster`.
DISCOVERED = {"instance_id": "i-0a", "instance_type": "other", "group": "workers", "partition": "all"}


def _split(name, label, values, **labels):
    return [(name, {label: value, **labels}, 1 / len(values)) for value in values]


def _network(direction):
    name = f"node_network_{direction}_bytes_total"
    return _split(name, "device", ["ens5", "eth1"]) + _split(name, "device", ["docker0", "eth1.7", "eni0a"])


def _disk(what):
    name = f"node_disk_{what}_bytes_total"
    return _split(name, "device", ["nvme0n1", "sda"]) + _split(name, "device", ["md0", "dm-0"])


# For each of the agent's metrics, the (name, labels, factor) that stand for it. Some repeat what others
# have, as a bridge does an interface's traffic, and must not be counted.
STOCK = {
    "fleetlens_node_cpu_busy_seconds_total": [
        *_split("node_cpu_seconds_total", "mode", ["user", "system"], cpu="0"),
        *_split("node_cpu_seconds_total", "mode", ["idle", "iowait"], cpu="1"),
    ],
    "fleetlens_node_network_receive_bytes_total": _network("receive"),
    "fleetlens_node_network_transmit_bytes_total": _network("transmit"),
    "fleetlens_node_disk_read_bytes_total": _disk("read"),
    "fleetlens_node_disk_written_bytes_total": _disk("written"),
    "fleetlens_node_lustre_read_bytes_total": _split(
        "lustre_read_bytes_total", "target", "ab", component="client"
    ),
    "fleetlens_node_lustre_written_bytes_total": _split(
        "lustre_write_bytes_total", "target", "ab", component="client"
    ),
    "fleetlens_neuroncore_utilization_ratio": _split("neuroncore_utilization_ratio", "runtime_tag", "ab"),
    "fleetlens_neuroncore_memory_used_bytes": [
        (f"neuroncore_memory_usage_{part}", {"runtime_tag": "a"}, 1 / len(MEMORY_PARTS))
        for part in MEMORY_PARTS
    ],
    "DCGM_FI_DEV_CLOCKS_EVENT_REASONS": [("DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", {}, 1)],
    "fleetlens_gpu_lost": [
        ("DCGM_FI_DEV_ROW_REMAP_FAILURE", {}, 1)
    ],  # A fault that dcgm-exporter can tell of.
}


def _stock_series(labels, samples):
    name = labels["__name__"]
    if name == "fleetlens_gpu_xid_errors_total":
        code = float(labels["xid"])
        yield labels | {"__name__": "DCGM_FI_DEV_XID_ERRORS", "xid": ""}, [(at, code) for at, _ in samples]
    for stock_name, more, factor in STOCK.get(name, []):
        yield labels | more | {"__name__": stock_name}, [(at, value * factor) for at, value in samples]
    if name not in STOCK and not name.startswith("fleetlens_"):
        yield labels, samples


def stock_twin(series, cluster):
    """`series` is a list of (labels, samples). Each comes twice, as when two jobs scrape one target."""
    twins = []
    for labels, samples in series:
        from_server = labels["job"] == "fleetlens-server"
        for stock, values in [(labels, samples)] if from_server else _stock_series(labels, samples):
            kept = {name: value for name, value in stock.items() if value}
            kept |= {} if from_server else DISCOVERED
            for job in ("first", "second"):
                twins.append((kept | {"cluster": cluster, "job": job, "instance": "10.0.0.1:9100"}, values))
    return twins
