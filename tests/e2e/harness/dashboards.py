"""What Grafana does with a dashboard before it draws: it fills in the variables, and sends the queries."""

import json
import re
import urllib.parse

from harness.programs import http

VARIABLE = re.compile(r"\$\{(\w+)\}|\$(?!\d)(\w+)")  # Grafana leaves label_replace's $1 alone.
BUILT_IN = {"__rate_interval": "1m", "__range": "3600s"}  # For an hour, at a scrape interval of 15 s.


def ask(prometheus, path, **parameters):
    status, body = http(f"{prometheus.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
    assert status == 200, f"{parameters}: {body}"
    return json.loads(body)["data"]


def query(prometheus, expression, **parameters):
    return ask(prometheus, "query", query=expression, **parameters)["result"]


def interpolate(text, variables):
    return VARIABLE.sub(lambda match: variables[match[1] or match[2]], text)


def any_of(values):
    """As the Prometheus data source writes several values, for a regular expression within a string."""
    return "({})".format("|".join(re.escape(value).replace("\\", "\\\\") for value in values))


def resolve_variables(prometheus, dashboard, **chosen):
    """Those that are not `chosen` are as on first opening: "All" where that is offered, else the first."""
    variables = dict(BUILT_IN)
    for variable in dashboard["templating"]["list"]:
        if variable["type"] != "query":
            continue
        name = variable["name"]
        text = variable["query"]["query"] if isinstance(variable["query"], dict) else variable["query"]
        selector, label = re.fullmatch(
            r"label_values\((.+),\s*(\w+)\)", interpolate(text, variables)
        ).groups()
        choices = sorted(ask(prometheus, f"label/{label}/values", **{"match[]": selector}))
        assert choices, f"{text} offers nothing"
        if name in chosen:
            assert chosen[name] in choices, f"{text} does not offer {chosen[name]}"
            variables[name] = any_of([chosen[name]]) if variable.get("includeAll") else chosen[name]
        elif variable.get("includeAll"):
            variables[name] = variable.get("allValue") or any_of(choices)
        else:
            variables[name] = choices[0]
    return variables


def panels(holder):
    """Those of a dashboard or a row, and all that they hold."""
    for part in holder.get("rows", []) + holder.get("panels", []):
        yield part
        yield from panels(part)


def expressions(dashboard):
    """Hidden ones too."""
    return [
        target["expr"]
        for panel in panels(dashboard)
        for target in panel.get("targets", [])
        if target.get("expr")
    ]
