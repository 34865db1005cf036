"""Reads a real server's metrics listener."""

import re
from contextlib import closing
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

METRICS = ("--metrics", "127.0.0.1:0")


def get(server, path):
    """The status and the text."""
    address = re.findall(r"metrics are at http://([^/]+)", server.log.read_text())[-1]
    with closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def metric(server, name, **labels):
    """The sum of its series that have these labels."""
    families = text_string_to_metric_families(get(server, "/metrics")[1])
    samples = [each for family in families for each in family.samples if each.name == name]
    values = [each.value for each in samples if labels.items() <= each.labels.items()]
    assert values, f"there is no {name} with {labels}"
    return sum(values)
