"""The policies of `generate iam`, against the calls in the source. No policy has met AWS."""

import json
import re

import pytest
import yaml

from harness.common import ROOT
from harness.programs import fleetlens

WORKSPACE = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/"
CLUSTER = "arn:aws:sagemaker:eu-west-1:123456789012:cluster/abc123"
ROLE = "arn:aws:iam::123456789012:role/hyperpod"
SCALING = ["--execution-role", ROLE, "--lifecycle-scripts", "s3://bucket/scripts/"]
LOOK = {"sagemaker:ListClusterNodes", "sagemaker:DescribeClusterNode"}
ADVISE = LOOK | {"sagemaker:DescribeCluster", "s3:GetObject", "s3:ListBucket"}
CHANGE = {"sagemaker:BatchDeleteClusterNodes", "sagemaker:BatchAddClusterNodes", "sagemaker:UpdateCluster"}


def target(workspace, **more):
    return {"url": f"{WORKSPACE}{workspace}/api/v1/remote_write", **more}


@pytest.fixture
def iam(tmp_path):
    def run(config, *flags, status=0, **env):
        file = tmp_path / "fleetlens.yaml"
        file.write_text(yaml.safe_dump(config))
        env = {"SAGEMAKER_RESOURCE_CONFIG_PATH": tmp_path / "none", **env}
        return fleetlens("generate", "iam", "--config", file, *flags, status=status, **env)

    return run


def allowed(result):
    """Each action's statement."""
    statements = json.loads(result.stdout)["Statement"]
    assert len({statement["Sid"] for statement in statements}) == len(statements)
    return {action: statement for statement in statements for action in statement["Action"]}


def actions_in_the_source():
    header = (ROOT / "src/aws/service.h").read_text()
    services = {
        name: re.findall(r'"(.*?)"', fields)[3]
        for name, fields in re.findall(r"constexpr Service (\w+)\{(.*?)\}", header, re.DOTALL)
    }
    # Where a file passes the operation's name along, this finds the names.
    indirect = {
        "hyperpod_change.cc": r'constexpr std::string_view k\w+ = "([A-Z]\w+Cluster\w*)"',
        "credential_fetch.cc": r'AskSts\("(\w+)"',
    }
    actions = set()
    for file in (ROOT / "src").rglob("*"):
        if file.suffix not in (".cc", ".h") or "test" in file.stem:
            continue
        text = file.read_text()
        for service, name in re.findall(rf"\{{\s*(?:aws::)?({'|'.join(services)}),\s*([^,}}]+)", text):
            names = [name.strip('"')] if name.startswith('"') else re.findall(indirect[file.name], text)
            actions |= {f"{services[service]}:{one}" for one in names}
    return actions


def test_every_call_in_the_source_has_a_policy_and_no_policy_has_more(iam):
    assumed = target("ws-2", sigv4={"role_arn": ROLE})
    server = {
        "prometheus": WORKSPACE + "ws-1",
        "remote_write": [target("ws-1"), assumed],
        "pricing_api": True,
        "backup_to": "s3://bucket/backups",
    }
    config = {
        "server": server | {"hyperpod_cluster": CLUSTER},
        "agent": {"cloudwatch_metric": ["node_load1"]},
    }
    everything = allowed(iam(config, "--for=server,agent,trace,scale", *SCALING)).keys()
    called = actions_in_the_source()
    assert called - everything == {"sts:AssumeRoleWithWebIdentity"}  # It is sent unsigned.
    # Two are Prometheus's protocols, and two are checked by AWS as part of other calls.
    assert everything - called == {"aps:RemoteWrite", "aps:QueryMetrics", "iam:PassRole", "s3:ListBucket"}
    docs = (ROOT / "docs/aws.md").read_text() + (ROOT / "docs/scaling.md").read_text()
    assert [action for action in everything if action not in docs] == []


@pytest.mark.parametrize(
    ("config", "actions"),
    [
        ({}, {"cloudwatch:GetMetricData"}),
        ({"server": {"cloudwatch": False, "pricing_api": True}}, {"pricing:GetProducts"}),
        ({"server": {"cloudwatch": False, "fsx": ["fs-0123456789abcdef0"]}}, {"cloudwatch:GetMetricData"}),
        ({"server": {"cloudwatch": False, "prometheus": WORKSPACE + "ws-1"}}, {"aps:QueryMetrics"}),
        ({"server": {"hyperpod_cluster": "ml"}}, LOOK),
        ({"server": {"hyperpod_cluster": "ml"}, "scaling": {"mode": "advise"}}, ADVISE),
        (
            {
                "server": {"hyperpod_cluster": CLUSTER},
                "scaling": {"mode": "act", "groups": {"w": {"max": 1}}},
            },
            ADVISE | CHANGE | {"iam:PassRole"},
        ),
    ],
)
def test_the_server_gets_only_what_is_turned_on(iam, config, actions):
    assert allowed(iam(config, *SCALING)).keys() == actions


def test_server_and_agent_each_get_their_own_resources(iam):
    agent = {
        "cloudwatch_metric": ["node_load1"],
        "cloudwatch_namespace": "HPC/lab",
        "aws_region": "eu-west-1",
    }
    agent["remote_write"] = [target("ws-1"), {"url": "http://127.0.0.1:9/api/v1/write"}]
    config = {"agent": agent, "server": {"cloudwatch": False, "remote_write": [target("ws-2")]}}
    nodes = allowed(iam(config, "--for=agent", "--account=123456789012"))
    assert nodes.keys() == {"aps:RemoteWrite", "cloudwatch:PutMetricData"}
    assert nodes["aps:RemoteWrite"]["Resource"] == ["arn:aws:aps:eu-west-1:123456789012:workspace/ws-1"]
    assert nodes["cloudwatch:PutMetricData"]["Condition"] == {
        "StringEquals": {"aws:RequestedRegion": "eu-west-1", "cloudwatch:namespace": "HPC/lab"}
    }
    head = allowed(iam(config))
    assert head.keys() == {"aps:RemoteWrite"}
    assert head["aps:RemoteWrite"]["Resource"] == ["arn:aws:aps:eu-west-1:*:workspace/ws-2"]
    assert len(allowed(iam(config, "--for=up"))["aps:RemoteWrite"]["Resource"]) == 2


def test_a_target_with_a_role_needs_only_to_assume_it(iam):
    result = iam({"agent": {"remote_write": [target("ws-1", sigv4={"role_arn": ROLE})]}}, "--for=agent")
    assert {action: s["Resource"] for action, s in allowed(result).items()} == {"sts:AssumeRole": [ROLE]}
    assert f"{ROLE} needs aps:RemoteWrite" in result.stderr


def test_what_changes_a_cluster_gets_no_wildcard(iam, tmp_path):
    assert "--cluster-arn" in iam({"server": {"hyperpod_cluster": "ml"}}, "--for=scale", status=2).stderr
    assert "not an ARN" in iam({}, "--for=scale", "--cluster-arn", CLUSTER + "*", *SCALING, status=2).stderr
    assert "--execution-role" in iam({}, "--for=scale", "--cluster-arn", CLUSTER, status=2).stderr

    local = tmp_path / "resource_config.json"
    local.write_text(json.dumps({"ClusterConfig": {"ClusterArn": CLUSTER}, "InstanceGroups": []}))
    result = iam({}, "--for=scale", *SCALING, SAGEMAKER_RESOURCE_CONFIG_PATH=local)
    assert "*" not in result.stdout
    assert allowed(result)["sagemaker:BatchDeleteClusterNodes"]["Resource"] == [CLUSTER]
    assert allowed(result)["s3:PutObject"]["Resource"] == [
        "arn:aws:s3:::bucket/scripts/provisioning_parameters.json"
    ]


def test_names_never_become_patterns(iam):
    logs = allowed(iam({}, "--for=trace", "--log-group=/a/*", "--log-group=lab", "--aws-region=cn-north-1"))
    assert [
        arn.removeprefix("arn:aws-cn:logs:cn-north-1:*:log-group:")
        for arn in logs["logs:FilterLogEvents"]["Resource"]
    ] == [
        "/a/${*}:*",
        "lab:*",
        "/aws/parallelcluster/lab-????????????:*",
    ]


def test_no_use_of_aws_is_no_policy(iam):
    result = iam({}, "--for=agent", status=3)
    assert "no policy is needed" in result.stderr
    assert result.stdout == ""
    assert "did you mean 'agent'" in iam({}, "--for=agnet", status=2).stderr


def test_the_backup_gets_its_one_object(iam):
    statements = allowed(iam({"server": {"cloudwatch": False, "backup_to": "s3://b/lab/"}}))
    resources = {action: statement["Resource"] for action, statement in statements.items()}
    assert resources.pop("s3:ListBucket") == ["arn:aws:s3:::b"]
    actions = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"]
    assert resources == dict.fromkeys(actions, ["arn:aws:s3:::b/lab/ledger.tar.gz"])
    iam({"server": {"cloudwatch": False, "backup_to": "/fsx/lab"}}, status=3)
