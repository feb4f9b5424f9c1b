"""The fixtures `moto` and `fake_aws`. A test file gets them with `pytest_plugins = ["harness.aws"]`.

Each has `env`, which points the program at it, and the same `add_log` and `add_metrics`.
"""

import json
import os
import re
import sys
import time
import urllib.parse

import pytest

from harness.common import ROOT, free_ports, require_programs
from harness.programs import Daemon, http

sys.path.append(str(ROOT / "tests" / "fakes"))

import sigv4  # noqa: E402
from fake_aws import REGION, FakeAws  # noqa: E402

# What docs/aws.md says that `trace` needs, so that moto refuses anything more.
TRACE_ACTIONS = [
    "monitoring:GetMetricData",  # moto's name for cloudwatch:GetMetricData.
    "logs:DescribeLogGroups",
    "logs:DescribeLogStreams",
    "logs:FilterLogEvents",
]


def policy(actions, **terms):
    statement = {"Effect": "Allow", "Action": actions, **(terms or {"Resource": "*"})}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def element(xml, name):
    return re.search(f"<{name}>(.*?)</{name}>", xml)[1]


class Moto(Daemon):
    """moto's server, checking signatures and IAM policies."""

    def __init__(self, program, log):
        port = free_ports()
        # The three calls that it lets through make the first user. Its pages for people are never checked.
        env = {"INITIAL_NO_AUTH_ACTION_COUNT": 3}
        super().__init__([program, "-H", "127.0.0.1", "-p", port], port, log, env, ready="/moto-api/")
        self.key = ("none", "yet")

    def start(self):
        super().start()
        self.key = self.add_user("admin", ["*"])
        self.env = self.env_for(self.add_user("tracer", TRACE_ACTIONS))
        return self

    def env_for(self, key):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": key[0],
            "AWS_SECRET_ACCESS_KEY": key[1],
        }

    def post(self, service, headers, text):
        headers = {"host": self.url.removeprefix("http://"), **headers}
        body = text.encode()
        status, answer = http(self.url + "/", body, sigv4.sign(*self.key, REGION, service, headers, body))
        assert status == 200, answer
        return answer

    def iam(self, action, **form):
        body = urllib.parse.urlencode({"Action": action, "Version": "2010-05-08", **form})
        return self.post("iam", {"content-type": "application/x-www-form-urlencoded"}, body)

    def call(self, service, target, version, request):
        headers = {"content-type": f"application/x-amz-json-{version}", "x-amz-target": target}
        return self.post(service, headers, json.dumps(request))

    def logs(self, operation, **request):
        return json.loads(self.call("logs", f"Logs_20140328.{operation}", "1.1", request) or "{}")

    def cloudwatch(self, operation, **request):
        answer = self.call("monitoring", f"GraniteServiceVersion20100801.{operation}", "1.0", request)
        return json.loads(answer or "{}")

    def add_user(self, name, actions):
        """Its access key id and secret."""
        self.iam("CreateUser", UserName=name)
        self.iam("PutUserPolicy", UserName=name, PolicyName="all", PolicyDocument=policy(actions))
        xml = self.iam("CreateAccessKey", UserName=name)
        return element(xml, "AccessKeyId"), element(xml, "SecretAccessKey")

    def add_role(self, name, actions):
        """Its ARN."""
        trust = policy("sts:AssumeRole", Principal={"AWS": "*"})
        xml = self.iam("CreateRole", RoleName=name, AssumeRolePolicyDocument=trust)
        self.iam("PutRolePolicy", RoleName=name, PolicyName="all", PolicyDocument=policy(actions))
        return element(xml, "Arn")

    def add_log(self, group, stream, events):
        """`events` are (time, message), in order and under 14 days old."""
        if not self.logs("DescribeLogGroups", logGroupNamePrefix=group)["logGroups"]:
            self.logs("CreateLogGroup", logGroupName=group)
        self.logs("CreateLogStream", logGroupName=group, logStreamName=stream)
        events = [{"timestamp": int(when * 1000), "message": message} for when, message in events]
        self.logs("PutLogEvents", logGroupName=group, logStreamName=stream, logEvents=events)

    def add_metrics(self, instance_id, start, end, period=300, **values):
        dimensions = [{"Name": "InstanceId", "Value": instance_id}]
        data = [
            {"MetricName": name, "Dimensions": dimensions, "Timestamp": when, "Value": value}
            for name, value in values.items()
            for when in range(int(start) // period * period, int(end), period)
        ]
        self.cloudwatch("PutMetricData", Namespace="AWS/EC2", MetricData=data)

    def metric_names(self, namespace):
        """Each as (name, dimensions), sorted."""
        found = self.cloudwatch("ListMetrics", Namespace=namespace)["Metrics"]
        pairs = {(m["MetricName"], *((d["Name"], d["Value"]) for d in m["Dimensions"])) for m in found}
        return [(name, dict(dimensions)) for name, *dimensions in sorted(pairs)]

    def statistics(self, namespace, name, **dimensions):
        """One metric's, over the last hour."""
        now = int(time.time())
        (point,) = self.cloudwatch(
            "GetMetricStatistics",
            Namespace=namespace,
            MetricName=name,
            Dimensions=[{"Name": key, "Value": value} for key, value in dimensions.items()],
            StartTime=now - 3600,
            EndTime=now + 60,
            Period=3660,
            Statistics=["Average", "Minimum", "Maximum", "SampleCount"],
        )["Datapoints"]
        return point


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    """One for all the tests of a file, since it is slow to start."""
    program = os.environ.get("MOTO_SERVER", "moto_server")
    require_programs(program)
    server = Moto(program, tmp_path_factory.mktemp("moto") / "log")
    try:
        yield server.start()
    finally:
        server.kill()


@pytest.fixture
def fake_aws():
    fake = FakeAws()
    yield fake
    fake.close()
