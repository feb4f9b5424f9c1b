"""The nodes that `fleetlens scale down` never removes, and the operations that it refuses."""

import json
import shutil
import time

import pytest

from harness.common import eventually, free_ports
from harness.hyperpod import (
    DESCRIBE,
    PROVISIONING,
    PROVISIONING_URI,
    WORKERS,
    A,
    B,
    C,
    D,
    guards,
    instance_ids,
    names,
    site_in,
)
from harness.hyperpod_rig import PREFIX, hyperpod_rig
from harness.programs import FLEETLENS
from harness.remote_write import write

pytest_plugins = ["harness.hyperpod"]

DOWN = ("down", "--group", "workers", "--idle-for", "0")
ONE = (*DOWN, "--remove", "1")
NOBODY = 65534

LATER_SLURM = r"""#!/bin/bash
set -o pipefail
edit='s/State=IDLE/&+QUANTUM/; s/idle/&+quantum/'
[[ $* != *--json* ]] || edit='s/"state_flags": \[/&"QUANTUM"/'
{real} "$@" | sed "$edit"
"""


def kept(site, *flags, nodes=WORKERS):
    """The guards of these nodes, which stay untouched whether they are asked for by count or by name."""
    before, chosen = site.footprint(), ",".join(nodes)
    by_name = guards(site.down("--nodes", chosen, *flags, status=3))
    by_count = guards(site.plan("--to", 0, *flags, status=3))
    assert site.footprint() == before
    assert [by_name[node] for node in nodes] == [by_count[node] for node in nodes]
    return [by_name[node] for node in nodes]


def forget_roles(site):
    del site.aws.objects[PROVISIONING_URI]
    site.edit_config(lambda config: config["ClusterConfig"].pop("SlurmConfig"))


# Nodes that stay.


def test_running_suspended_and_completing_jobs_keep_their_nodes(site, epilog):
    running, suspended, completing = jobs = [site.rig.submit("-w", node) for node in (A, B, C)]
    eventually(lambda: all(site.slurm.state(job) == "RUNNING" for job in jobs))
    site.slurm("scontrol", "suspend", suspended)
    epilog.shut()
    site.slurm("scancel", completing)
    eventually(lambda: site.slurm.state(completing) == "COMPLETING")

    assert kept(site, nodes=[A, B, C]) == ["job"] * 3
    assert names(site.down("--to", 0, status=3)["removed"]) == [D]
    epilog.open()
    site.slurm("scontrol", "resume", suspended)
    assert [site.rig.outcome(job) for job in (running, suspended)] == ["COMPLETED"] * 2


def test_present_and_future_reservations_keep_their_nodes(site):
    for node, start in ((A, "now"), (B, "now+2hours")):
        site.slurm(
            "scontrol",
            "create",
            "reservation",
            f"Nodes={node}",
            f"StartTime={start}",
            "Duration=60",
            "Users=root",
        )
    assert kept(site, nodes=[A, B]) == ["reservation"] * 2


def test_someone_elses_reason_keeps_a_node_and_stays_as_it_is(site):
    site.slurm.update(A, "DRAIN", "bad cable")
    site.slurm.update(B, "FAIL", "Action:Reboot")
    # Under ReturnToService=2, Slurm would resume a down node as soon as its slurmd answered a ping.
    site.rig.terminate(site.instance(C))

    def left_alone():
        # A reply that was already on its way does that too, and then it is tried again.
        site.slurm.update(C, "DOWN", "memory test")
        assert kept(site, nodes=[A, B, C]) == ["reason"] * 3
        site.down("--nodes", f"{A},{B},{C}", "--wait", status=3)
        nodes = site.slurm.nodes()
        return [nodes[node][1] for node in (A, B, C)] == ["bad cable", "Action:Reboot", "memory test"]

    eventually(left_alone)
    assert site.footprint() == ([], [])


def test_a_flag_from_a_later_slurm_keeps_a_node(site):
    for name in ("sinfo", "scontrol"):
        site.rig.install(name, LATER_SLURM)
    assert kept(site) == ["state"] * 4
    assert "QUANTUM" in site.scale(*ONE, status=3).stdout.upper()


def test_a_node_that_is_powering_up_is_kept_and_its_job_is_not_requeued(tmp_path):
    saving = "SuspendProgram=/bin/true\nSuspendTime=86400\nSuspendTimeout=1\n"
    saving += "ResumeProgram=/bin/true\nResumeTimeout=600"
    with hyperpod_rig(2, 2, saving) as rig, site_in(tmp_path, rig) as site:
        site.slurm.update(f"{A},{B}", "POWER_DOWN")
        eventually(lambda: all("powered_down" in state for state, _ in site.slurm.nodes().values()))
        site.slurm.update(A, "POWER_UP")
        job = rig.submit("-w", B)
        eventually(lambda: all("powering_up" in state for state, _ in site.slurm.nodes().values()))
        assert kept(site, nodes=[A]) == ["state"]
        site.down("--nodes", B, "--wait", "--timeout", "5s", status=3)
        assert (site.footprint(), site.slurm.state(job)) == (([], []), "CONFIGURING")


def test_a_node_with_two_instances_or_an_instance_that_is_not_running_is_kept(site):
    site.cluster.add_group("twin", 1)
    site.cluster.members("twin")[0].address = site.instance(A).address
    site.instance(B).status = "DeepHealthCheckInProgress"
    answer = site.down("--to", 0, status=3)
    assert sorted(guards(answer).values()) == ["instance_status", "unmatched"]
    assert (names(answer["removed"]), site.hosts()) == ([C, D], [A, B])
    site.refused(*DOWN, "--nodes", A, "--unmanaged", status=(2, 3))


def test_a_node_that_was_busy_lately_is_kept_unless_it_is_named(site):
    plan = site.json("down", "--group", "workers", "--remove", 1, "--idle-for", "1h", status=3)
    assert guards(plan) == dict.fromkeys(WORKERS, "recently_busy")
    assert names(site.json("down", "--group", "workers", "--nodes", A)["remove"]) == [A]


def test_nodes_that_a_pending_job_could_use_are_kept_unless_it_is_held_or_dependent(site):
    running = site.rig.occupy(A, "--exclusive")
    site.rig.submit("--hold")
    site.rig.submit(f"--dependency=afterok:{running}")
    site.rig.submit("--partition=extra")
    assert names(site.plan("--remove", 3)["remove"]) == [B, C, D]

    waiting = site.rig.submit("--nodes=4", "--exclusive")
    assert kept(site, nodes=[B, C, D]) == ["pending_jobs"] * 3
    assert waiting in site.scale(*ONE, status=3).stdout
    assert len(site.down("--remove", 1, "--ignore-pending")["removed"]) == 1


def test_jobs_that_were_just_submitted_keep_only_the_nodes_that_they_get(site):
    """Until slurmctld's next pass, the first is pending for no reason, and the second for its priority."""
    jobs = [site.rig.occupy(A), *(site.rig.submit("--exclusive") for _ in range(2))]
    site.rig.before_drain = lambda nodes: jobs.append(site.rig.submit())
    answer = site.down("--remove", 1, status=(0, 3))
    assert len(answer["remove"]) == 1
    assert "pending_jobs" not in guards(answer).values()
    assert [site.rig.outcome(job) for job in jobs] == ["COMPLETED"] * 4


def test_login_nodes_and_strangers_to_slurm_go_only_by_name_and_with_a_flag(site):
    site.cluster.add_group("odd", 3)
    (login,), stranger = site.cluster.members("login"), site.cluster.members("odd")[2]
    assert guards(site.plan("--to", 0, group="odd", status=3)).popitem()[1] in ("unmanaged", "unmatched")
    site.refused("down", "--group", "login", "--to", 0, status=(2, 3))
    site.refused("down", "--group", "login", "--to", 0, "--unmanaged", status=(2, 3))
    for one in (login, stranger):
        result = site.apply("down", "--group", one.group, "--nodes", one.id, status=(2, 3))
        assert "--unmanaged" in result.stdout + result.stderr
    assert site.footprint() == ([], [])
    for one in (login, stranger):
        assert instance_ids(site.down("--nodes", one.id, "--unmanaged", group=one.group)["removed"]) == [
            one.id
        ]
    assert site.counts() == {"controller": 1, "login": 0, "workers": 4, "odd": 2}


def test_nothing_goes_while_slurm_cannot_be_read(site):
    login = site.cluster.members("login")[0].id
    site.refused(*ONE, status=(1, 2), SLURM_CONF="/nonexistent/slurm.conf")
    for name in ("squeue", "sinfo", "scontrol"):
        site.rig.install(name, "#!/bin/sh\necho 'Unable to contact slurm controller' >&2\nexit 1\n")
        assert "Unable to contact" in site.refused(*ONE, status=1)
    site.refused("down", "--group", "login", "--nodes", login, "--unmanaged", status=1)
    site.refused("delete-group", "--group", "workers", status=1)


def test_nothing_goes_if_slurm_stops_answering_after_the_drain(site):
    site.rig.before_drain = lambda nodes: site.rig.install("squeue", "#!/bin/sh\nexit 1\n")
    site.apply(*ONE, "--timeout", "3s", status=(1, 3))
    assert (site.aws.changes, site.hosts()) == ([], WORKERS)


def test_a_server_vetoes_a_node_whose_gpus_are_busy_outside_slurm(site, lab):
    server = lab.server(**site.slurm.env)
    now = int(time.time())
    for node, load in zip(WORKERS, (95, 0, 0, 0), strict=True):
        labels = {"__name__": "DCGM_FI_DEV_GPU_UTIL", "node": node, "UUID": f"GPU-{node}"}
        assert (
            write(server, [(labels, [(when * 1000, load) for when in range(now - 900, now + 1, 15)])])[0]
            == 204
        )
    eventually(lambda: len(server.json("nodes")["items"]) >= len(WORKERS))

    assert kept(site, "--server", server.url, nodes=[A]) == ["busy_outside_slurm"]
    assert names(site.plan("--nodes", A, "--no-server", FLEETLENS_SERVER=server.url)["remove"]) == [A]
    assert names(site.down("--nodes", f"{A},{B}", status=3, FLEETLENS_SERVER=server.url)["removed"]) == [B]

    site.rig.before_drain = lambda nodes: server.stop()
    assert guards(site.down("--nodes", C, "--server", server.url, status=3))[C] == "server"
    assert (site.hosts(), site.drained()) == ([A, C, D], [])


def test_nothing_goes_while_the_configured_server_cannot_answer(site):
    url = f"http://127.0.0.1:{free_ports()}"
    assert kept(site, "--server", url) == ["server"] * 4
    client = site.folder / "client.yaml"
    client.write_text(f"server: {url}\n")
    assert set(guards(site.plan("--remove", 1, status=3, FLEETLENS_CLIENT_CONFIG=client)).values()) == {
        "server"
    }


# Refusals.


def known_by_the_api(site):
    for name, role in (("controller", "Controller"), ("login", "Login"), ("workers", "Compute")):
        site.cluster.groups[name]["SlurmConfig"] = {"NodeType": role}


def known_by_the_file_in_s3(site):
    site.aws.objects[PROVISIONING_URI] = json.dumps(PROVISIONING).encode()


def known_by_the_file_on_the_node(site):
    site.config.with_name("provisioning_parameters.json").write_text(json.dumps(PROVISIONING))


def known_by_resource_config(site):
    addresses = {
        "PrimaryControllerIp": "",
        "SecondaryControllerIps": [site.cluster.members("controller")[0].address],
    }
    site.edit_config(lambda config: config["ClusterConfig"].update(SlurmConfig=addresses))


def known_by_slurmctlds_address(site):
    site.cluster.members("controller")[0].address = "127.0.0.1"
    site.edit_config(
        lambda config: config["InstanceGroups"][0]["Instances"][0].update(CustomerIpAddress="127.0.0.1")
    )


@pytest.mark.parametrize(
    "reveal",
    [
        known_by_the_api,
        known_by_the_file_in_s3,
        known_by_the_file_on_the_node,
        known_by_resource_config,
        known_by_slurmctlds_address,
    ],
)
def test_the_controller_is_refused(site, reveal):
    forget_roles(site)
    assert "controller" in site.refused(*ONE)
    reveal(site)
    site.plan("--remove", 1)
    head = site.cluster.members("controller")[0].id
    for command in (
        ("down", "--group", "controller", "--to", 0),
        ("down", "--group", "controller", "--nodes", head, "--unmanaged"),
        ("delete-group", "--group", "controller"),
    ):
        assert "controller" in site.refused(*command)
    site.refused(*DOWN, "--nodes", head, "--unmanaged")
    assert site.cluster.status == "InService"


def test_another_clusters_slurm_is_refused_although_its_nodes_have_the_same_names(site):
    def of_another_cluster(config):
        config["ClusterConfig"]["ClusterArn"] = site.cluster.arn[:-6] + "999999"
        for group in config["InstanceGroups"]:
            for one in group["Instances"]:
                one["InstanceId"] = one["InstanceId"].replace("i-0", "i-f")

    site.edit_config(of_another_cluster)
    assert "abcdef999999" in site.refused(*ONE)
    site.refused("replace", "--nodes", A)
    site.config.unlink()
    assert "resource_config.json" in site.refused(*ONE)
    site.refused("delete-group", "--group", "workers", "--idle-for", 0)


def test_instance_ids_prove_the_slurm_where_there_is_no_arn(site):
    site.edit_config(lambda config: config["ClusterConfig"].pop("ClusterArn"))
    assert names(site.down("--nodes", A)["removed"]) == [A]


def test_a_user_without_slurm_rights_is_refused(site):
    # The folders of pytest and of the build may be closed to others.
    home = site.slurm.folder / "nobody"
    home.mkdir()
    try:
        shutil.chown(home, NOBODY)
        program, config = (shutil.copy(path, home) for path in (FLEETLENS, site.config))
        flags = ("--data", home / "data", "--resource-config", config)
        assert len(site.plan("--remove", 1, *flags, program=program, user=NOBODY)["remove"]) == 1
        assert "--sudo" in site.apply(*ONE, *flags, program=program, user=NOBODY, status=2).stderr
        assert (site.aws.changes, site.drained()) == ([], [])
    finally:
        shutil.rmtree(home)


def test_the_last_group_is_refused(laptop):
    for name in ("controller", "login"):
        del laptop.cluster.groups[name]
    laptop.cluster.instances.clear()
    laptop.cluster.add_group("workers", 0)
    assert "last" in laptop.refused("delete-group", "--group", "workers")


def test_going_below_a_minimum_is_refused(site):
    assert "minimum" in site.refused(*DOWN, "--to", 1, "--min", 2)
    site.cluster.groups["workers"]["MinInstanceCount"] = 3
    for how in (("--to", 2), ("--remove", 2), ("--nodes", f"{A},{B}"), ("--remove", 2, "--min", 0)):
        assert "minimum" in site.refused(*DOWN, *how)
    assert len(site.down("--to", 3)["removed"]) == 1


@pytest.mark.parametrize(
    "scaling",
    [{"TargetCount": 5}, {"CurrentCount": 5}, {"ActiveOperations": {"Scaling": 1}}, {"Status": "Updating"}],
)
def test_a_group_that_is_already_scaling_is_refused(site, scaling):
    site.cluster.continuous = True
    site.cluster.group_overrides["workers"] = scaling
    for command in (ONE, ("up", "--group", "workers", "--add", 1), ("delete-group", "--group", "workers")):
        reason = site.refused(*command)
        assert "scaling" in reason or "Updating" in reason


EVERY_CHANGE = [
    ONE,
    ("up", "--group", "workers", "--add", "1"),
    ("add-group", "--group", "new", "--instance-type", "ml.g5.xlarge"),
    ("delete-group", "--group", "workers"),
    ("replace", "--nodes", A),
]


def test_a_cluster_that_is_not_in_service_is_refused_with_its_message(site):
    message = "Cannot delete the nodes in controller group: controller."
    site.cluster.overrides = {"ClusterStatus": "Failed", "FailureMessage": message}
    for command in EVERY_CHANGE:
        assert message in site.refused(*command)
    assert message in site.scale("status").stdout
    site.cluster.overrides = {"ClusterStatus": "SystemUpdating"}
    assert "SystemUpdating" in site.refused(*ONE)


def test_an_eks_cluster_is_refused(site):
    eks = {"ClusterArn": "arn:aws:eks:us-east-1:123456789012:cluster/training"}
    site.cluster.overrides["Orchestrator"] = {"Eks": eks}
    for command in EVERY_CHANGE:
        assert "EKS" in site.refused(*command)


def test_a_parallelcluster_is_refused(tmp_path):
    scripts = "/opt/parallelcluster/scripts/slurm"
    conf = f"ResumeProgram={scripts}/slurm_resume\nSuspendProgram={scripts}/slurm_suspend"
    with hyperpod_rig(1, 1, conf) as rig, site_in(tmp_path, rig) as site:
        for command in (ONE, ("reboot", "--nodes", A)):
            assert "ParallelCluster" in site.refused(*command)


def test_bad_usage_says_what_is_wrong(site):
    for arguments, complaint in (
        (("down", "--group", "worker", "--remove", 1), "workers"),
        ((*DOWN, "--remove", 1, "--to", 1), "--to"),
        (DOWN, "--remove"),
        ((*DOWN, "--remove", -1), "--remove"),
        ((*DOWN, "--remove", 5), "4"),
        ((*DOWN, "--to", 5), "4"),
        ((*DOWN, "--nodes", f"{A},{PREFIX}77"), f"{PREFIX}77"),
        ((*DOWN, "--nodes", "i-12345678"), "i-12345678"),
        ((*DOWN, "--remove", 1, "--wait"), "--nodes"),
        ((*ONE, "--cluster", "other"), "other"),
    ):
        assert complaint in site.refused(*arguments), arguments
    site.aws.denied.add(DESCRIBE)
    assert DESCRIBE in site.refused(*ONE, status=(1, 2))
