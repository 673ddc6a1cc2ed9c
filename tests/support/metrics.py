import http.client
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families


def scrape(url):
    """A function that sums the samples of a name whose labels mention a text."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    try:
        connection.request("GET", "/metrics")
        families = list(text_string_to_metric_families(connection.getresponse().read().decode()))
    finally:
        connection.close()
    return lambda name, mention="": sum(
        each.value
        for family in families
        for each in family.samples
        if each.name == name and mention in str(each.labels)
    )
