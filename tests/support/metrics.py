"""Reading the controller's Prometheus metrics."""

import http.client
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families


def scrape(url):
    """Returns a function that sums the samples of a metric whose labels contain a text."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    finally:
        connection.close()

    def total(name, mention=""):
        # The parser is slow, and the shared control plane has thousands of samples.
        wanted = "\n".join(line for line in lines if line.startswith(name))
        return sum(
            each.value
            for family in text_string_to_metric_families(wanted)
            for each in family.samples
            if each.name == name and mention in str(each.labels)
        )

    return total
