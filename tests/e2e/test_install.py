"""install.sh, as `generate install` writes it, on made-up nodes of each platform and through a real srun."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness.common import MIB, ROOT, environment, eventually, free_ports, require_programs
from harness.nodes import BUCKET, FAKES, Site, checksum_of, make_package
from harness.programs import fleetlens, http
from harness.release import package
from harness.slurm import slurm_rig

ARN = "arn:aws:sagemaker:eu-west-1:123456789012:cluster/abcdef123456"
CONFIG = "/etc/fleetlens/fleetlens.yaml"
DROP_IN = "/usr/local/lib/systemd/system/fleetlens-server.service.d/install.conf"
RESOURCE_CONFIG = "/opt/ml/config/resource_config.json"
PARAMETERS = {"workload_manager": "slurm", "controller_group": "ctl", "login_group": "ctl-login"}
CRASHES = '#!/bin/sh\n[ "$1" = --version ] && exec echo fleetlens 9\necho "made-up crash"\nexit 1\n'
HANGS = CRASHES.replace("exit 1", "exec sleep 600")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """The first is the real tarball, where there is one."""
    folder = tmp_path_factory.mktemp("packages")
    first = package("*.tar.gz") if os.environ.get("FLEETLENS_PACKAGES") else make_package(folder, "1.0")
    return {"1.0": first, "1.1": make_package(folder, "1.1")}


@pytest.fixture
def site(tmp_path, packages):
    site = Site(tmp_path, packages["1.0"])
    yield site
    site.close()
    shutil.rmtree(tmp_path, ignore_errors=True)  # Each node has its own copies of the program.


def reporting(site, url=None, token=None):
    headers = {"Authorization": "Bearer " + (token or site.token("viewer")).strip()}
    status, body = http(f"{url or site.url}/api/v1/nodes", headers=headers)
    assert status == 200, body
    return {node["name"] for node in json.loads(body)["items"]}


def twice(node, run):
    """The output of the first run. The second must neither write a file of ours nor restart a service."""

    def state():
        places = ["/etc/fleetlens", "/opt/fleetlens-releases", "/opt/fleetlens", "/usr/bin/fleetlens"]
        return node("find", *places, "-printf", "%p %i %T@\n"), node.services()

    output = run()
    assert "done: fleetlens" in output
    before = state()
    assert "done: fleetlens" in run()
    assert state() == before
    return output


def resource_config(*controllers, with_slurm_config=True):
    def group(name, *addresses):
        instances = [{"InstanceId": f"i-{at.replace('.', '')}", "CustomerIpAddress": at} for at in addresses]
        return {"Instances": instances or None, "Name": name, "Note": 'a "quoted", [odd] {text}'}

    slurm = {"PrimaryControllerIp": controllers[0], "SecondaryControllerIps": controllers[1:]}
    if not with_slurm_config:
        slurm = {"PrimaryControllerIp": "", "SecondaryControllerIps": []}
    groups = [group("empty"), group("ctl-login", "127.0.0.3"), group("gpu", "127.0.0.11")]
    return {
        "ClusterConfig": {"ClusterArn": ARN, "ClusterType": "Slurm", "SlurmConfig": slurm},
        "InstanceGroups": [*groups, group("ctl", *sorted(controllers, reverse=True))],
    }


def lifecycle(site, node):
    """As HyperPod does it: from a copy of the lifecycle scripts, with no arguments."""
    scripts = site.folder / "lifecycle"
    shutil.copytree(site.upload / "nodes", scripts / "fleetlens", dirs_exist_ok=True)
    return node("env", "-C", scripts, "bash", "fleetlens/install.sh")


def test_hyperpod_roles_and_a_replaced_controller(site):
    site.generate("--set", f"controller-tokens={BUCKET}/controller")
    (site.folder / "lifecycle").mkdir()
    (site.folder / "lifecycle" / "provisioning_parameters.json").write_text(json.dumps(PARAMETERS))
    files = {RESOURCE_CONFIG: resource_config("127.0.0.1", with_slurm_config=False)}
    # The worker comes first, and is not yet in its own copy of the file. Only its id tells the login node.
    worker = site.node("worker", "127.0.0.12", files)
    login = site.node("login", "127.0.0.99", files, instance="i-127003")
    head = site.node("head", "127.0.0.1", files, readable="")
    head.mount(site.folder / "volume", "/opt/sagemaker")
    head("chmod", "700", "/opt/ml")  # As on HyperPod, the server's user cannot read the file.
    head("install", "-m600", "/dev/null", "/var/log/slurmctld.log")

    for node, services in ((worker, {"agent"}), (login, set()), (head, {"server"})):
        twice(node, lambda node=node: lifecycle(site, node))
        assert set(node.services()) == services
        assert node.as_nobody("cat", "/etc/fleetlens/client.yaml").endswith(f"server: {site.url}\n")
    eventually(lambda: reporting(site) == {"worker"})
    assert head.path("/run/s3-requests").read_text().startswith(f"eu-west-1 {BUCKET}/controller/")
    server = head.config()["server"]
    assert (server["data"], server["aws_region"]) == ("/opt/sagemaker/fleetlens-data", "eu-west-1")
    advice = f"setfacl -m u:fleetlens:rX /opt/ml/config /opt/ml {RESOURCE_CONFIG}"
    assert advice in head.path("/var/log/fleetlens-install.log").read_text()
    assert "u:fleetlens:rX /var/log/slurmctld.log'" in head.path("/var/log/fleetlens-install.log").read_text()
    # Scaling shares the server's journal and lock, for those who can.
    assert "from /opt/sagemaker/fleetlens-data;" in head("fleetlens", "scale", "history")
    assert ".local/state/fleetlens;" in head.as_nobody("fleetlens", "scale", "history")
    assert (site.folder / "volume/fleetlens-data/admin.token").read_text() == site.token("admin")
    worker.as_nobody("cat", "/etc/fleetlens/agent.token", status=1)
    head.as_nobody("cat", "/opt/sagemaker/fleetlens-data/viewer.token", status=1)
    assert not login.path("/etc/fleetlens/agent.token").exists()
    worker("grep", "-r", site.token("admin").strip(), worker.folder / "upper", "-s", "-D", "skip", status=1)

    # A new root volume, on which the user fleetlens gets another number.
    old_owner = head("id", "-u", "fleetlens")
    head("systemctl", "stop", "fleetlens-server.service")
    worker("systemctl", "stop", "fleetlens-agent.service")
    head = site.node("head", "127.0.0.1", files, readable="")
    head("useradd", "--system", "--uid", old_owner.strip(), "other")
    head.mount(site.folder / "volume", "/opt/sagemaker")
    assert "started fleetlens-server" in lifecycle(site, head)
    assert reporting(site) == {"worker"}

    site.script.parent.joinpath("agent.token").write_text("\ufeff# Rotated\r\nanother-token\r\n")
    for node in (head, worker):
        node("bash", site.script, "install")
    assert (site.folder / "volume/fleetlens-data/agent.token").read_text() == "another-token\n"
    assert worker.path("/etc/fleetlens/agent.token").read_text() == "another-token\n"
    assert set(worker.services()) == {"agent"}
    assert "role login" in login("bash", site.script, "install")  # Without the parameters.


def test_hyperpod_with_two_controllers_and_one_role_for_all(site):
    files = {RESOURCE_CONFIG: resource_config("127.0.0.1", "127.0.0.2")}
    source = ["--source", f"{BUCKET}/nodes/"]
    worker = site.node("worker", "127.0.0.11", files)
    output = worker("bash", "-s", "hook", *source, feed=site.script.read_text())
    assert f"nothing answers at 127.0.0.2:{site.port} yet" in output
    assert worker.config("client") == {"server": site.url}

    for address in ("127.0.0.1", "127.0.0.2"):
        head = site.node("head", address, files)
        head("mount", "--mkdir", "-t", "tmpfs", "volatile", "/opt/sagemaker")
        output = head("bash", site.script, *source, "--set", f"server.listen={address}:{site.port}")
        assert "403 Forbidden" in output
        assert "the admin.token that counts is the one in /var/lib/fleetlens\n" in output
        assert head.config()["server"]["host_name"] == [address]
        own = head.config("client")["server"], head.path("/var/lib/fleetlens/viewer.token").read_text()
        assert address in own[0]
        eventually(lambda own=own: reporting(site, *own) == {"worker"})


def parallelcluster_node(site, kind, address, extra="", files=None, **more):
    cfnconfig = f"stack_name=made-up\ncfn_region=us-east-2\ncfn_node_type={kind}\n{extra}"
    files = {"/etc/parallelcluster/cfnconfig": cfnconfig} | (files or {})
    node = site.node("ip-" + address.replace(".", "-"), address, files, **more)
    node("install", "-m", "700", site.script, "/run/tmp1234")
    if mawk := shutil.which("mawk"):  # Ubuntu's awk.
        node("ln", "-s", mawk, "/usr/local/sbin/awk")
    return node


def on_node_configured(node, *arguments):
    return node("/run/tmp1234", *arguments, cfn_postinstall=f'"{BUCKET}/nodes/install.sh"')


def imds_firewall(rules):
    script = (FAKES / "imds-access.sh").read_text()
    return {"/opt/parallelcluster/scripts/imds/imds-access.sh": script, "/etc/fake/imds-rules": rules}


def test_parallelcluster_roles_upgrade_and_removal(site, packages):
    site.generate("--set", "allow-imds=yes")
    volumes = "cfn_ebs_shared_dirs=/opt/unmounted,/opt/shared\n"
    head = parallelcluster_node(
        site, "HeadNode", "127.0.0.1", volumes, imds_firewall("ACCEPT root\nREJECT\n"), readable=""
    )
    head.mount(site.folder / "volume", "/opt/shared")
    spec = {"/etc/parallelcluster/slurm_plugin/slurm_node_spec.json": {"compute": {"name": "q-dy-gpu-1"}}}
    worker = parallelcluster_node(
        site, "ComputeFleet", "127.0.0.11", 'cfn_head_node_private_ip="127.0.0.1"\n', spec
    )
    dna = {"/etc/chef/dna.json": {"cluster": {"head_node_private_ip": "127.0.0.1"}}}
    login = parallelcluster_node(site, "LoginNode", "127.0.0.3", files=dna)

    for node, services in ((head, {"server"}), (worker, {"agent"}), (login, set())):
        twice(node, lambda node=node: on_node_configured(node))
        assert (set(node.services()), node.config("client")) == (services, {"server": site.url})
    eventually(lambda: reporting(site) == {"q-dy-gpu-1"})
    requests = worker.path("/run/s3-requests").read_text()
    assert (requests.count(".tar.gz"), requests.count("controller")) == (1, 0)
    # The volume is exported to the compute nodes, so it has only links to the tokens.
    assert os.readlink(site.folder / "volume/fleetlens-data/admin.token") == "/var/lib/fleetlens/admin.token"
    require_programs("systemd-analyze")
    assert "fleetlens" not in head("systemd-analyze", "verify", "fleetlens-server.service")
    rules = head.path("/etc/fake/imds-rules")
    assert rules.read_text() == "ACCEPT root\nACCEPT fleetlens\nREJECT\n"

    config = head.path(CONFIG)
    edited = re.sub(r"  retention_size: .*", "  # Ours.\n  retention_size: 77MiB", config.read_text())
    config.write_text((edited + "  admin:\n    - ana\n").replace("  ", "    ").replace("\n", "\r\n"))
    site.generate("--package", packages["1.1"], "--force", "--set", "data-size=1GiB")
    site.generate("--set", "server.retention=90d", "--set", "server.interval=")
    worker("systemctl", "stop", "fleetlens-agent.service")
    rules.write_text("")  # As on a cluster that does not secure the service, and must not come to.
    before = head.services()
    assert "keeps the site's own line in place of 'retention_size: 409MiB'" in on_node_configured(head)
    assert (head.runs(packages["1.1"]), head.services() != before, rules.read_text()) == (True, True, "")
    server = head.config()["server"]
    assert (server["retention_size"], server["admin"]) == ("77MiB", ["ana"])
    assert (server["retention"], server["queue_size"], server.get("interval")) == ("90d", "25MiB", None)
    assert "# Ours." in config.read_text()
    head.doctor().names("disk", "of the 204 MiB", state="ok", subject="/opt/shared/fleetlens-data/ledger.db")
    assert reporting(site) == {"q-dy-gpu-1"}

    rules.write_text("ACCEPT fleetlens\nREJECT\n")
    for node in (head, head, worker, login):
        assert "done: removed" in on_node_configured(node, "remove")
        assert node.services() == {}
        assert (
            list(node.folder.glob("upper/opt/fleetlens*")) + list(node.folder.glob("upper/usr/**/fleetlens*"))
            == []
        )
    with pytest.raises(OSError, match="refused"):
        http(site.url)
    assert (rules.read_text(), worker.path("/etc/fleetlens/agent.token").exists()) == ("REJECT\n", False)
    on_node_configured(head)
    assert (reporting(site), head.config()["server"]["admin"]) == ({"q-dy-gpu-1"}, ["ana"])


def test_the_data_is_capped_and_a_failed_upgrade_is_undone(site, packages):
    head = site.node("head", "127.0.0.1")
    install = ["bash", site.script, "install"]
    head(*install, "--role", "controller,compute", "--data", "/usr/data", "--data-size", "500M")
    assert "\nReadWritePaths=/usr/data\n" in head.path(DROP_IN).read_text()  # The unit has ProtectSystem.
    server = head.config()["server"]
    limits = head("cat", f"/proc/{head.services()['server']}/limits")
    largest_file = int(re.search(r"Max file size +(\d+)", limits)[1])
    assert (server["retention_size"], server["queue_size"], largest_file) == ("200MiB", "12MiB", 100 * MIB)

    head(*install, "--data-size=")
    disk = os.statvfs(site.folder)
    series = int(head.config()["server"]["retention_size"].removesuffix("MiB")) * MIB
    assert 200 * MIB < series <= min(disk.f_blocks * disk.f_frsize / 10, 10240 * MIB)

    before = head.config()
    output = head(*install, "--set", "server.retension=1d", status=1)
    assert ("did you mean 'retention'" in output, "runs as before" in output) == (True, True)
    site.generate("--package", make_package(site.folder, "9", CRASHES), "--force")
    output = head("bash", site.script, "hook", "--port", "1")
    assert ("made-up crash" in output, "FAILED" in output) == (True, True)
    site.generate("--package", make_package(site.folder, "10", HANGS), "--force")
    assert "gave up" in head(*install, "--timeout", "1", status=1)
    assert head.runs(packages["1.0"])
    assert (head.config(), set(head.services())) == (before, {"server", "agent"})
    eventually(lambda: reporting(site) == {"head"})

    named = ["--package", packages["1.1"], "--sha256", checksum_of(packages["1.1"])]
    named += ["--token", f"{BUCKET}/nodes/agent.token"]
    head(*install, "--role", "compute", "--server", "127.0.0.1", *named)
    assert (set(head.services()), head.config()["server"]) == ({"agent"}, None)
    assert len(list(head.path("/opt/fleetlens-releases").iterdir())) == 2


def test_a_controller_that_has_lost_its_data_takes_up_the_daily_backup(site):
    head = site.node("head", "127.0.0.1")
    install = ["bash", site.script, "install", "--role", "controller"]
    assert "a /tmp and a /var/tmp of its own" in head(*install, "--set=server.backup_to=/tmp/kept", status=1)
    assert "make or mount it" in head(*install, "--set=server.backup_to=/opt/none/kept", status=1)
    head(*install, "--set=server.backup_to=/usr/kept", "--data=/opt/first")
    assert "\nReadWritePaths=/usr/kept\n" in head.path(DROP_IN).read_text()
    eventually(head.path("/usr/kept/ledger.tar.gz").exists)

    def ledger_id(folder):
        assert folder in head("fleetlens", "backup", "/opt/all.tar.gz", "--force")  # Found by the config.
        return json.loads(head("tar", "-xzOf", "/opt/all.tar.gz", "backup.json"))["ledger_id"]

    first = ledger_id("/opt/first")
    head("chown", "-R", "1:1", "/usr/kept")  # The server's user had another number on the last controller.
    head(*install, "--data=/opt/second")
    assert ledger_id("/opt/second") == first != "0"


def test_no_failure_fails_a_hook(site, packages):
    node = site.node("n1", "127.0.0.11")
    bad = site.folder / "bad"
    bad.mkdir()
    os.mkfifo(bad / "options")  # Reading it never ends.
    (bad / "token").write_text("<html> no </html>\n")
    (bad / "text.tar.gz").write_text("text")
    foreign = make_package(bad, "2", "#!/nonexistent/loader\n")
    (bad / "SHA256SUMS").write_text(subprocess.check_output("sha256sum *.gz", shell=True, cwd=bad, text=True))
    node("install", "-d", "-o", "4321", "/opt/squatted")
    compute = ["--role", "compute", "--server", "127.0.0.1"]
    controller = ["--role", "controller"]
    log = node.path("/var/log/fleetlens-install.log")

    for arguments, cause in (
        (["--sever", "a"], "no option 'sever'"),
        (["--server", "a b"], "must be names"),
        (["--set", "client.cafile=a"], "no option 'client.cafile'"),
        (["--port"], "needs a value"),
        ([], "give --role"),
        (["--role", "compute"], "give --server"),
        (["--source", f"{BUCKET}/other"], "403 Forbidden"),
        (["--source", bad, "--timeout", "1"], "gave up after 1 seconds"),
        ([*compute, "--sha256", "0" * 64], "has the checksum"),
        ([*compute, "--package", packages["1.1"]], "--sha256"),
        ([*compute, "--package", bad / "text.tar.gz"], "cannot unpack"),
        ([*compute, "--package", foreign], "that runs on this node"),
        ([*compute, "--token", bad / "token"], "not a token file"),
        ([*controller, "--data", "/run/data"], "is on tmpfs"),
        ([*controller, "--data", "/var/tmp/data"], "a /var/tmp of its own"),
        ([*controller, "--data", "/etc"], "has other files"),
        ([*controller, "--data", "/opt/squatted"], "belongs to another user"),
        ([*controller, "--data-size", "9M"], "needs 256 MiB"),
    ):
        output = node("bash", "-eu", site.script, *arguments)
        assert (cause in output, "FAILED" in output) == (True, True), output
        assert cause in log.read_text()
        log.unlink()
    node("bash", site.script, "install", "--sever", "a", status=2)
    node("bash", site.script, "install", *compute, "--sha256", "0" * 64, status=1)
    assert node("sh", "-c", "ls -d /etc/fleetlens /opt/fleetlens /var/tmp/fleetlens* 2>&-", status=2) == ""

    node("install", site.script, "/run/install.sh")
    assert "use sudo" in node.as_nobody("/run/install.sh")
    node("/run/install.sh", status=1, SLURM_JOB_ID="1")
    assert node("bash", "-s", "install", feed=site.script.read_text().rpartition("{ main")[0]) == ""
    assert "does not start" in node("bash", site.script, *compute, "--set", "agent.interval=soon")
    node("sh", "-c", "rm /opt/fleetlens && mkdir /opt/fleetlens")
    assert "the .deb" in node("bash", site.script, "remove", status=1)


def test_root_takes_nothing_from_where_any_user_may_write(site):
    head = site.node("head", "127.0.0.1")
    head("cp", "-r", site.upload / "nodes", site.upload / "controller", "/var/tmp")
    head("bash", "/var/tmp/nodes/install.sh", "install", "--role", "controller")
    assert head.path("/var/lib/fleetlens/admin.token").read_text() != site.token("admin")
    # Neither the last run's folder counts, nor what lies beside this copy.
    head("cp", "-rT", "/var/tmp/nodes", "/var/tmp")
    assert "give --source" in head("bash", "/var/tmp/install.sh", "install", status=2)


def test_srun_installs_upgrades_and_removes_and_any_user_gets_a_report(site, packages):
    with slurm_rig(2, RIG_GPUS=0, RIG_CONF="PrivateData=jobs") as slurm:
        files = {"/etc/slurm/slurm.conf": slurm.env["SLURM_CONF"].read_text()}
        # MUNGE credentials for a loopback address count only on the server's own machine, so it needs a name.
        files["/etc/hosts"] = "127.0.0.1 localhost lens.test head login host1 host2\n"
        site.generate("--set", "server=lens.test")
        # On the controller, Slurm's config and MUNGE's socket come only after the install.
        conf = "/etc/slurm/late.conf"
        head = site.node("head", "127.0.0.1", files, SLURM_CONF=conf)
        head("bash", site.script, "hook", "--role", "controller", "--user", "root")
        assert "\nRemoveIPC=no\n" in head.path(DROP_IN).read_text()
        head("cp", "/etc/slurm/slurm.conf", conf)
        head("mkdir", "/run/munge")
        head("ln", "-s", slurm.folder / "run" / "munge.sock", "/run/munge/munge.socket.2")
        login = site.node("login", "127.0.0.3", files, **slurm.env)
        workers = [site.node(f"host{n}", f"127.0.0.1{n}", files, **slurm.env) for n in (1, 2)]
        # The rig's nodes share a machine, so each task first enters its own.
        cases = " ".join(f'n{n}) exec {" ".join(w.enter)} "$@";;' for n, w in enumerate(workers, 1))
        enter = ["sh", "-c", f"case $SLURMD_NODENAME in {cases} esac", "sh"]

        def srun(*arguments, status=0):
            words = ["srun", "--nodes=2", *enter, "bash", "-s", *arguments]
            script = site.script.read_text()
            result = subprocess.run(words, env=workers[0].env, input=script, capture_output=True, text=True)
            assert result.returncode == status, result.stdout + result.stderr
            return result.stdout

        login("bash", site.script, "install", "--role", "login")
        assert srun("--", "--source", f"{BUCKET}/other", status=1).count("403 Forbidden") == 2
        assert srun("install", "--source", f"{BUCKET}/nodes").count("started fleetlens-agent") == 2

        job = slurm.submit("sleep 2", "--uid=nobody", "--chdir=/", "--exclusive", "--job-name=mine")
        others = slurm.submit("sleep 1")

        eventually(lambda: "COMPLETED" in login.as_nobody("fleetlens", "job", job))
        (run,) = json.loads(head.as_nobody("fleetlens", "job", job, "--json"))["runs"]
        assert (run["name"], run["user"], run["coverage"] > 0) == ("mine", "nobody", True)
        eventually(lambda: "COMPLETED" in head("fleetlens", "job", others))
        login.as_nobody("fleetlens", "job", others, status=3)

        site.generate("--package", packages["1.1"], "--force")
        srun("install")
        assert all(worker.runs(packages["1.1"]) for worker in workers)
        # Outside a job, nothing says what Slurm calls this node.
        listen = f"--set=agent.listen=127.0.0.1:{free_ports()}"
        workers[0]("bash", site.script, "install", "--role", "compute", listen)
        assert [worker.config()["agent"]["node"] for worker in workers] == ["n1", "n2"]
        for node in (head, login, workers[0]):
            eventually(lambda node=node: node.doctor().states("failing", "unchecked") == [])
        assert "mine" in workers[1].as_nobody("fleetlens", "job", job)
        srun("remove")
        assert [worker.services() for worker in workers] == [{}, {}]
        output = head("bash", site.script, "install", "--role=", "--user=")
        assert ("role controller," in output, "Slurm has PrivateData" in output) == (True, True)


def test_the_joined_script_passes_shellcheck_and_the_docs_have_its_options(tmp_path):
    require_programs("shellcheck")
    fleetlens("generate", "install", "--package", make_package(tmp_path, "1", "x"), "-o", tmp_path)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("*/*.token")} == {0o600}
    script = tmp_path / "nodes" / "install.sh"
    slip = fleetlens("generate", "install", "-o", tmp_path, "--set", "agent.intervall=5s", status=2)
    assert "did you mean 'agent.interval'" in slip.stderr
    subprocess.run(["shellcheck", script], env=environment(), check=True)
    options = re.findall(
        r"^  (--[\w-]+)", subprocess.check_output([script, "--help"], text=True), re.MULTILINE
    )
    docs = (ROOT / "docs" / "install" / "script.md").read_text()
    assert (len(options) > 10, [option for option in options if f"`{option}" not in docs]) == (True, [])
