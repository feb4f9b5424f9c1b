"""The NVIDIA collector, on the fake NVML playing captured GPUs, and our declarations beside NVIDIA's."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.common import MIB, ROOT, eventually, require_programs
from harness.programs import fleetlens, http, parse_exposition

SAMPLES = ROOT.parent / "shared/samples/device-samples/dcgm"
SOURCES = ROOT / "src/collect/nvidia"
COUNTER_FILES = [
    "1.x-compatibility-metrics.csv",
    "aws-gpu-health.csv",
    "default-counters-3.4.1.csv",
    "default-counters-4.8.2.csv",
    "hyperpod-advanced.csv",
    "hyperpod-basic.csv",
]

# DCGM's name without its prefix: the fake's key, its unit there, and the place in nvidia-smi's report.
READINGS = {
    "GPU_UTIL": ("utilization", 1, "utilization/gpu_util"),
    "MEM_COPY_UTIL": ("memory_utilization", 1, "utilization/memory_util"),
    "ENC_UTIL": ("encoder_utilization", 1, "utilization/encoder_util"),
    "DEC_UTIL": ("decoder_utilization", 1, "utilization/decoder_util"),
    "FB_USED": ("memory_used_bytes", MIB, "fb_memory_usage/used"),
    "FB_FREE": ("memory_free_bytes", MIB, "fb_memory_usage/free"),
    "FB_RESERVED": ("memory_reserved_bytes", MIB, "fb_memory_usage/reserved"),
    "POWER_USAGE": ("power_watts", 1, "gpu_power_readings/instant_power_draw"),
    "POWER_MGMT_LIMIT": ("power_limit_watts", 1, "gpu_power_readings/current_power_limit"),
    "TOTAL_ENERGY_CONSUMPTION": ("energy_joules", 0.001, None),
    "GPU_TEMP": ("temperature_celsius", 1, "temperature/gpu_temp"),
    "MEMORY_TEMP": ("memory_temperature_celsius", 1, "temperature/memory_temp"),
    "SM_CLOCK": ("sm_clock_mhz", 1, "clocks/sm_clock"),
    "MEM_CLOCK": ("memory_clock_mhz", 1, "clocks/mem_clock"),
    "PCIE_REPLAY_COUNTER": ("pcie_replays", 1, "pci/replay_counter"),
    "VGPU_LICENSE_STATUS": ("vgpu_licensed", 1, None),
    # A number is one of NVML's field ids.
    "ECC_SBE_VOL_TOTAL": (3, 1, "ecc_errors/volatile/dram_correctable"),
    "ECC_DBE_VOL_TOTAL": (4, 1, "ecc_errors/volatile/dram_uncorrectable"),
    "RETIRED_SBE": (29, 1, "retired_pages/multiple_single_bit_retirement/retired_count"),
    "RETIRED_DBE": (30, 1, "retired_pages/double_bit_retirement/retired_count"),
    "RETIRED_PENDING": (31, 1, "retired_pages/pending_retirement"),
    "CORRECTABLE_REMAPPED_ROWS": (142, 1, "remapped_rows/remapped_row_corr"),
    "UNCORRECTABLE_REMAPPED_ROWS": (143, 1, "remapped_rows/remapped_row_unc"),
    "ROW_REMAP_PENDING": (144, 1, "remapped_rows/remapped_row_pending"),
    "ROW_REMAP_FAILURE": (145, 1, "remapped_rows/remapped_row_failure"),
}


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip(f"{SAMPLES / name} is not there")
    return SAMPLES / name


def labels_of(series):
    return dict(re.findall(r'(\w+)="([^"]*)"', series))


def select(metrics, name, label="gpu"):
    """The values of one metric, by one label."""
    return {labels_of(key).get(label): value for key, value in metrics.items() if key.split("{")[0] == name}


def fake_gpu(readings, **identity):
    gpu = {"fields": {}, "memory_total_bytes": 1 << 40, **identity}
    for name, value in readings.items():
        key, unit, _ = READINGS[name]
        if isinstance(key, int):
            gpu["fields"][key] = int(value)
        else:
            gpu[key] = value * unit
    return gpu


def identity_in(labels):
    return {"uuid": labels["UUID"], "name": labels["modelName"], "pci_bus_id": labels["pci_bus_id"]}


class Node:
    """A node with fake GPUs and a kernel log of its own."""

    def __init__(self, lab):
        self.lab = lab
        self.fake = lab.gpus("n1")
        self.log = lab.folder / "kmsg"
        self.log.touch()
        self.flags = ["--kernel-log", self.log]

    def play(self, gpus, **settings):
        self.fake.gpus = gpus
        self.fake.save(**settings)

    def once(self, *flags, name="n1", status=0):
        words = ["agent", "--once", "--node", name, "--data", self.lab.folder / "data", *self.flags, *flags]
        return fleetlens(*words, status=status, **self.fake.env)

    def metrics(self, *flags, **options):
        return parse_exposition(self.once(*flags, **options).stdout)

    def agent(self, name="n1"):
        return self.lab.agent(name, *self.flags, **self.fake.env)


@pytest.fixture
def node(lab):
    return Node(lab)


def test_our_declarations_agree_with_nvidias_header():
    header = Path(os.environ.get("NVML_HEADER", ""))
    if not header.is_file():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("$NVML_HEADER does not name nvml.h, which is in conda-forge's cuda-nvml-dev")
    require_programs("g++")
    check = (ROOT / "tests/fakes/nvml_abi_check.cc").read_text()

    abi = re.sub("//.*", "", (SOURCES / "nvml_abi.h").read_text())
    enums = re.findall(r"enum class (\w+) : \w+ {(.*?)}", abi, re.DOTALL)
    declared = [f"VALUE({enum}::{name}," for enum, body in enums for name in re.findall(r"k\w+", body)]
    declared += [f"MEMBER({name}," for name in re.findall(r"struct (\w+) {", abi)]
    assert declared
    assert [line for line in declared if line not in check] == []

    source = (SOURCES / "nvml_functions.h").read_text()
    functions = re.findall(r"(k\w+){([^}]*)};", source)
    lines = [
        f"FUNCTION({ours}, {symbol});" for ours, body in functions for symbol in re.findall(r"\w+", body)
    ]
    assert len(lines) == source.count('"nvml') > 0

    command = [
        "g++",
        "-std=c++23",
        "-fsyntax-only",
        "-w",
        f"-I{header.parent}",
        f"-I{ROOT / 'src'}",
        "-xc++",
        "-",
    ]
    result = subprocess.run(
        command, input=check + "\n".join(lines), capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("model", ["t4", "a100", "h100"])
def test_gives_what_nvidia_smi_reported(node, model):
    report = ElementTree.parse(sample(f"nvidia-smi-{model}.xml")).getroot()
    gpus, expected = [], {}
    for index, gpu in enumerate(report.findall("gpu")):
        words = {
            name: gpu.findtext(path, "N/A").split()[0] for name, (_, _, path) in READINGS.items() if path
        }
        readings = {
            name: float({"No": 0, "Yes": 1}.get(word, word)) for name, word in words.items() if word != "N/A"
        }
        # The captures' UUIDs are blanked.
        uuid, name, address = f"GPU-{index}", gpu.findtext("product_name"), gpu.findtext("pci/pci_bus_id")
        gpus.append(fake_gpu(readings, uuid=uuid, name=name, pci_bus_id=address))
        labels = (
            f'gpu="{index}",UUID="{uuid}",pci_bus_id="{address}",device="nvidia{index}",modelName="{name}"'
        )
        labels += f',Hostname="n1",DCGM_FI_DRIVER_VERSION="{report.findtext("driver_version")}"'
        expected |= {f"DCGM_FI_DEV_{field}{{{labels}}}": value for field, value in readings.items()}
    node.play(gpus, driver_version=report.findtext("driver_version"))

    metrics = node.metrics()
    assert {key: value for key, value in metrics.items() if key.startswith("DCGM")} == pytest.approx(expected)
    assert bool(select(metrics, "DCGM_FI_DEV_RETIRED_SBE")) == (model == "t4")
    assert bool(select(metrics, "DCGM_FI_DEV_ROW_REMAP_FAILURE")) == (model != "t4")


@pytest.mark.parametrize("capture", ["t4.prom", "l4.prom"])
def test_gives_dcgm_exporters_series(node, capture):
    theirs = parse_exposition(sample(capture).read_text().strip())
    theirs = {key: value for key, value in theirs.items() if key.startswith("DCGM_FI_DEV_")}  # They lack GPM.
    labels = labels_of(next(iter(theirs)))
    readings = {key.split("{")[0].removeprefix("DCGM_FI_DEV_"): value for key, value in theirs.items()}
    node.play([fake_gpu(readings, **identity_in(labels))], driver_version=labels["DCGM_FI_DRIVER_VERSION"])

    host = labels.get("Hostname") or labels["hostname"]
    ours = node.metrics("--nvidia-counters", sample("default-counters-4.8.2.csv"), name=host)
    expected = {
        key.replace("hostname=", "Hostname="): value
        for key, value in theirs.items()
        if "MEMORY_TEMP" not in key
    }
    assert {key: value for key, value in ours.items() if key.startswith("DCGM")} == pytest.approx(expected)


def test_gives_dcgm_exporters_mig_rows(node):
    theirs = parse_exposition(sample("h100-mig-k8s-excerpt.prom").read_text().strip())
    theirs = {re.sub(',container=.*"', "", key): value for key, value in theirs.items()}
    rows = [labels_of(key) for key in theirs]
    slice_ = {"slices": 1, "memory_total_bytes": 9984 * MIB, "gpm": {1: 0}}
    devices = [{"instance_id": int(row["GPU_I_ID"]), **slice_} for row in rows]
    gpu = {**identity_in(rows[0]), "mig": True, "gpm": {}, "mig_devices": devices}
    node.play([gpu], driver_version=rows[0]["DCGM_FI_DRIVER_VERSION"])

    agent = node.agent(rows[0]["Hostname"])
    ours = eventually(
        lambda: {key: value for key, value in agent.metrics().items() if key.startswith("DCGM")}
    )
    assert ours == theirs


@pytest.mark.parametrize("name", COUNTER_FILES)
def test_takes_a_counters_file_as_it_stands(node, name):
    lines = [line for line in sample(name).read_text().splitlines() if line.strip() and line[0] != "#"]
    rows = [[cell.strip() for cell in line.split(",")] for line in lines]
    gpu = fake_gpu(dict.fromkeys(READINGS, 1), uuid="GPU-a", nvlink_kib_per_micro=[1], xids=[])
    gpu["fields"] |= dict.fromkeys(range(200), 1)
    node.play([{**gpu, "gpm": dict.fromkeys(range(100), 1)}])
    node.log.write_text("4,1,1,-;NVRM: Xid (PCI:0000:1a:00): 13, a fault\n")
    node.flags += ["--nvidia-counters", sample(name)]
    agent = node.agent()

    def scrape_with_rates():
        text = http(agent.url + "/metrics")[1]
        return "_ENGINE_ACTIVE{" in text and text

    text = eventually(scrape_with_rates)
    skipped = [field for field, _, _ in rows if "THROUGHPUT" in field]
    for field, kind, help_text in {row[0]: row for row in reversed(rows)}.values():
        if kind == "label":
            assert f'{field}="' in text
        elif field not in skipped:
            assert f"# HELP {field} {help_text}\n# TYPE {field} {kind}\n{field}{{" in text
            assert text.count(f"\n{field}{{") == 1
    assert "DCGM_FI_DEV_GPU_UTIL{" in text
    warnings = [line for line in agent.log.read_text().splitlines() if "skipping" in line]
    assert [line.endswith(", ".join(skipped)) for line in warnings] == [True] * bool(skipped)


def test_a_bad_counters_file_names_the_line(node, tmp_path):
    counters = tmp_path / "counters.csv"
    counters.write_bytes(b"\xef\xbb\xbf# Clocks\r\n\r\nDCGM_FI_DEV_SM_CLOK, gauge, Clock\r\n")
    error = node.once("--nvidia-counters", counters, status=2).stderr
    assert f"{counters}, line 3" in error
    assert "did you mean 'DCGM_FI_DEV_SM_CLOCK'" in error


def test_xids_are_counted_once_across_restarts(node):
    texts = sample("kmsg-xid-lines.txt").read_text().splitlines()
    node.log.write_text("".join(f"4,{100 + n},{n},-;{text}\n" for n, text in enumerate(texts)))
    node.play([{"uuid": "GPU-a", "pci_bus_id": "00000000:3B:00.0"}])
    for _ in range(2):
        metrics = node.metrics()
        xids = {
            (labels_of(key).get("UUID"), labels_of(key)["pci_bus_id"][9:11], labels_of(key)["xid"]): value
            for key, value in metrics.items()
            if key.startswith("fleetlens_gpu_xid_errors_total")
        }
        assert xids == {
            (None, "44", "79"): 1,
            ("GPU-a", "3B", "120"): 1,
            ("GPU-a", "3B", "119"): 1,
            (None, "9B", "119"): 1,
        }
        lost = select(metrics, "fleetlens_gpu_lost", "pci_bus_id")
        assert lost == {"00000000:3B:00.0": 0, "00000000:44:00.0": 1, "00000000:B3:00.0": 1}


def test_an_unreadable_kernel_log_is_told_once_and_events_still_count(node):
    node.log.unlink()
    agent = node.agent()
    eventually(lambda: agent.metrics().get("fleetlens_nvml_up") == 1)
    node.fake.gpus[1]["xids"] = [31, 31]
    node.fake.save()
    eventually(lambda: select(agent.metrics(), "fleetlens_gpu_xid_errors_total") == {"1": 2})
    assert agent.log.read_text().count("only NVML's events count") == 1


def test_a_hang_and_a_lost_gpu_become_metrics_while_the_rest_flows(node):
    agent = node.agent()

    def once_it_is(name, value):
        def scrape():
            metrics = agent.metrics()
            return select(metrics, name) == value and metrics

        return eventually(scrape)

    once_it_is("fleetlens_nvml_up", {None: 1})
    node.fake.save(hang=True)
    metrics = once_it_is("fleetlens_nvml_hung", {None: 1})
    assert metrics["fleetlens_nvml_up"] == 0
    assert "node_memory_MemTotal_bytes" in metrics
    assert not select(metrics, "DCGM_FI_DEV_GPU_UTIL")

    node.fake.gpus[2]["lost"] = True
    node.fake.save()
    metrics = once_it_is("fleetlens_gpu_lost", {"0": 0, "1": 0, "2": 1, "3": 0})
    assert metrics["fleetlens_nvml_hung"] == 0
    assert select(metrics, "fleetlens_gpu_lost", "UUID")[node.fake.gpus[2]["uuid"]] == 1
    assert list(select(metrics, "DCGM_FI_DEV_GPU_UTIL")) == ["0", "1", "3"]


def test_an_empty_counters_file_is_warned_of_and_leaves_the_signals(node):
    result = node.once("--nvidia-counters", "/dev/null")
    assert "names no metric" in result.stderr
    assert len(select(parse_exposition(result.stdout), "DCGM_FI_DEV_GPU_UTIL")) == 4
