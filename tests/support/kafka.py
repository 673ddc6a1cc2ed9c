"""A real Kafka broker from Maven Central, with a plain listener and one for SASL."""

import shutil
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from filelock import FileLock

from sailplane.programs.folders import cache_folder
from tests.support.registry import free_port, listening

VERSION, PASSWORD = "4.0.0", "kafka-password"
_LOGIN = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="{PASSWORD}";'
_POM = f"""<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId><version>1</version>
<dependencies><dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
<version>{VERSION}</version></dependency></dependencies></project>"""


def _jars():
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("a Kafka broker needs Java 17 and Maven")
    folder = cache_folder() / "environments" / f"kafka-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            (folder / "pom.xml").write_text(_POM)
            subprocess.run(
                ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"],
                cwd=folder,
                check=True,
            )
            (folder / "installed").touch()
    return folder / "jars/*"


@contextmanager
def open_kafka(folder):
    plain, sasl, quorum = (f"127.0.0.1:{free_port()}" for _ in range(3))
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{quorum}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{plain},SASL_PLAINTEXT://{sasl},CONTROLLER://{quorum}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": _LOGIN,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:admin",
        "log.dirs": folder / "kafka",
        "log.cleaner.enable": "false",
    }
    (file := folder / "kafka.properties").write_text(
        "".join(f"{key}={value}\n" for key, value in settings.items())
    )
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", _jars()]
    subprocess.run(
        [*java, "kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", file],
        check=True,
        capture_output=True,
    )
    with listening([*java, "kafka.Kafka", file], int(sasl.rpartition(":")[2])):
        yield SimpleNamespace(plain=plain, sasl=sasl)
