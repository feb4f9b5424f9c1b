"""AWS's own linter, on the CloudFormation template that we generate."""

import os
import subprocess

from harness.common import environment, require_programs
from harness.programs import fleetlens


def lint(file):
    # The launcher in conda-forge's package imports a module that is not there. This is the entry point that
    # the package itself declares.
    python = os.environ.get("CFN_LINT_PREFIX", "/cfn-lint-is-not-installed") + "/bin/python"
    require_programs(python)
    command = [python, "-c", "from cfnlint.runner import main; main()", "--include-checks", "I", "--", file]
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


def test_the_template_passes_cfn_lint(tmp_path):
    template = fleetlens("generate", "cloudformation").stdout
    file = tmp_path / "template.yaml"
    file.write_text(template)
    result = lint(file)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr

    file.write_text(template.replace("AuthenticationProviders", "AuthenticationProvider"))
    assert "AuthenticationProviders" in lint(file).stdout
