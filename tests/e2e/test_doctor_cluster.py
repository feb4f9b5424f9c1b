"""`fleetlens doctor` on a whole chain, with a real Slurm and moto; and its breaks in those two."""

import json
import re
import shutil

import pytest

from harness.common import eventually, free_ports
from harness.doctor import Machine
from harness.signing_proxy import SigningProxy
from harness.slurm import slurm_rig

pytest_plugins = ["harness.aws", "harness.hyperpod"]


@pytest.fixture(scope="module")
def slurm():
    with slurm_rig(2, RIG_DB=1, RIG_CONF="PrivateData=jobs") as slurm:
        yield slurm


def test_a_healthy_chain_passes_and_a_node_without_an_agent_is_named(lab, slurm, moto):
    slurm.require_cgroups()
    head = Machine(lab, **slurm.env, **moto.env).enable("server")
    head.config["server"]["munge"] = True
    server = head.start("server")
    site = head.write("etc/fleetlens/client.yaml", f"server: {server.url}\n")
    head.env["FLEETLENS_CLIENT_CONFIG"] = site

    def add_node(name):
        node = Machine(lab, name, **slurm.env, **lab.gpus(name).env, FLEETLENS_CLIENT_CONFIG=site)
        node.config["agent"] |= {"cgroupfs": slurm.cgroupfs, "procfs": "/proc"}
        node.config["agent"] |= {"disable": ["all"], "enable": ["jobs", "nvidia", "meminfo"]}
        node.push_to(server)
        node.enable("agent").start("agent")
        return node

    node = add_node("n1")
    slurm.submit("sleep 100", "--nodelist=n1")
    eventually(lambda: head.doctor().names("nodes", "1 of the 2 nodes that are up: n2", "start the agent"))
    add_node("n2")

    def passed(machine):
        report = machine.doctor()
        assert (report.states("failing", "unchecked", "warning"), report.status) == ([], 0)
        return report

    of_server = {"config", "server", "token", "clock", "node_clocks", "nodes", "slurm_plugins", "disk"}
    of_server |= {"server_source", "server_store"}
    for machine, own in {
        head: {"slurm", "slurm_accounting", "aws"},
        node: {"nvidia", "cgroups", "agent", "agent_output", "push"},
    }.items():
        report = eventually(lambda machine=machine: passed(machine))
        assert {check for check, _ in report.states("ok")} - {"server_output"} == of_server | own
    eventually(lambda: node.doctor().names("cgroups", "1 job read", state="ok"))
    slurm.cancel_all()


def test_slurm_that_does_not_answer(lab, slurm):
    head = Machine(lab).enable("server")
    conf = slurm.env["SLURM_CONF"].read_text()
    elsewhere = head.write("slurm.conf", re.sub(r"(?<=SlurmctldPort=)\d+", str(free_ports()), conf))
    report = head.doctor("--timeout", "1s", SLURM_CONF=elsewhere)
    report.names("slurm", "scontrol", "slurmctld")
    report.names("slurm_accounting", "slurmctld does not answer", state="unchecked")

    elsewhere.write_text(re.sub(r"(?<=AccountingStoragePort=)\d+", str(free_ports()), conf))
    head.doctor(SLURM_CONF=elsewhere).names("slurm_accounting", "sacct got no answer", "slurmdbd")
    head.doctor("--slurm-bin", head.root, **slurm.env).names("slurm", "cannot find scontrol", "Install")
    head.start("server")
    head.doctor(**slurm.env).names("server_source", "has found none", "slurm_conf", subject="Scheduler")


def test_private_data_and_the_fix_that_it_gives(lab, slurm):
    head = Machine(lab, **slurm.env).enable("server")
    shutil.chown(head.write("var/lib/fleetlens/empty", "").parent, "nobody")
    report = head.doctor()
    report.names("slurm", "hides jobs or nodes from the server's user, nobody", "operator")
    slurm(*re.search("'(.*?)'", report.one("slurm")["fix"])[1].split(), "--immediate")
    head.doctor().names("slurm", "2 nodes", state="ok")


def test_aws_permissions_are_tried_without_making_a_metric(lab, moto):
    head = Machine(lab).enable("server")
    head.doctor().names("aws", "nothing that is turned on", state="skipped")
    powerless = moto.env_for(moto.add_user("powerless", ["logs:DescribeLogGroups"]))
    action = "cloudwatch:GetMetricData"
    head.doctor(**powerless).names("aws", "AccessDenied", action, "warning")

    head.config["server"] |= {"fsx": ["fs-0123456789abcdef0"], "cloudwatch_metric": ["slurm_nodes_idle"]}
    report = head.doctor(**powerless)
    report.names("aws", "AccessDenied", "fleetlens generate iam", subject=action)
    report.names("aws", "would make a metric", state="skipped", subject="PutMetricData")
    head.doctor(**moto.env_for(moto.key)).names("aws", "is allowed", state="ok", subject=action)
    assert moto.metric_names("fleetlens") == []

    del head.config["server"]["cloudwatch_metric"]
    head.doctor(**moto.env | {"AWS_SECRET_ACCESS_KEY": "wrong"}).names(
        "aws", "Signature", "secret access key"
    )
    head.doctor(**moto.env | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}).names(
        "aws", "credentials"
    )


def test_hyperpod_and_prices_are_tried_without_a_change(lab, laptop):
    head = Machine(lab, **laptop.env).enable("server")
    head.config["server"] |= {"pricing_api": True, "hyperpod_cluster": laptop.cluster.name}
    head.config["scaling"] = {"mode": "act", "groups": {"workers": {"min": 1, "max": 4}}}
    states = {item["subject"]: item["state"] for item in head.doctor().items if item["check"] == "aws"}
    tried = [action for action, state in states.items() if state == "ok"]
    assert sorted(tried) == [
        "pricing:GetProducts",
        "s3:GetObject",
        "sagemaker:DescribeCluster",
        "sagemaker:DescribeClusterNode",
        "sagemaker:ListClusterNodes",
    ]
    assert states["sagemaker:BatchDeleteClusterNodes"] == states["iam:PassRole"] == "skipped"
    for action in tried:
        laptop.aws.denied = {action}
        (item,) = (item for item in head.doctor().items if item["subject"] == action)
        assert item["state"] == ("warning" if action.startswith("s3") else "failing"), item
        assert action in item["fix"]
    assert laptop.aws.changes == []


def test_managed_prometheus(lab):
    with SigningProxy(lab.prometheus({}).url) as workspace:
        head = Machine(lab, **workspace.env).enable("server")
        head.config["server"]["remote_write"] = [{"url": workspace.write_url, "sigv4": {}}]
        head.config["server"] |= {"prometheus": {"url": workspace.url, "sigv4": {}}, "cloudwatch": False}
        report = head.doctor()
        assert report.one("push")["state"] == report.one("query")["state"] == "ok", json.dumps(report.items)
        report = head.doctor(AWS_ACCESS_KEY_ID="AKIDOTHER")
        report.names("push", "403", "aps:RemoteWrite")
        report.names("query", "403", "aps:QueryMetrics")
