"""Which values count as credentials. Every credential here has the letters `xyzzy` in it."""

import json

import pytest

from sailplane.api.redaction import HIDDEN, HIDDEN_AND_NEW, WITHHELD, hidden_change, without_credentials
from sailplane.formats.credentials import credentials_in, holds_credentials
from sailplane.formats.redaction import Redactor
from sailplane.formats.unknown import SHOWN, UNKNOWN_MARKER

LONG = "xyzzy0123456789abcdefghijKLMNOP"
# A `§` stands where the credential was.
TEXTS = {
    "https://a.blob.example/c?sv=2022&sig=xyzzy%2B%3D&sp=r": "https://a.blob.example/c?sv=2022&sig=§&sp=r",
    "sv=2022&sig=xyzzy": "sv=2022&sig=§",
    "https://a/b?x=1\\u0026sig=xyzzy": "https://a/b?x=1\\u0026sig=§",
    "https://b/k?X-Amz-Security-Token=xyzzy&X-Amz-Signature=xyzzy": "https://b/k?X-Amz-Security-Token=§&X-Amz-Signature=§",
    "https://b/k?X-Goog-Signature=xyzzy": "https://b/k?X-Goog-Signature=§",
    f"https://f/api/run?code={LONG}": "https://f/api/run?code=§",
    "AccountName=a;AccountKey=/xyzzy+A==;EndpointSuffix=x": "AccountName=a;AccountKey=§;EndpointSuffix=x",
    "SharedAccessKeyName=root;SharedAccessKey=xyzzy=": "SharedAccessKeyName=root;SharedAccessKey=§",
    "Server=db;User ID=me;Password=a b&xyzzy;Encrypt=true": "Server=db;User ID=me;Password=§;Encrypt=true",
    "Server=db; Password=a b&xyzzy; Encrypt=true": "Server=db; Password=§; Encrypt=true",
    "Server=db;Pwd={a;xyzzy};": "Server=db;Pwd={§};",
    "cache:6380,password=xyzzy=": "cache:6380,password=§",
    "host=db password='a xyzzy' port=1": "host=db password='§' port=1",
    "postgres://me:p@xyzzy@db:5432/shop": "postgres://me:§@db:5432/shop",
    "redis://:xyzzy@cache": "redis://:§@cache",
    f"https://{LONG}@git.example/a.git": "https://§@git.example/a.git",
    "a\n-----BEGIN RSA PRIVATE KEY-----\nxyzzy\n-----END RSA PRIVATE KEY-----\nb": "a\n§\nb",
    f"sent Bearer {LONG}": "sent Bearer §",
    f"use ghp_{LONG}": "use §",
    'export DB_PASSWORD="xyzzy"\nexport LOG_LEVEL=info': 'export DB_PASSWORD="§"\nexport LOG_LEVEL=info',
    '{"user":"me","password":"a\\"xyzzy"}': '{"user":"me","password":"§"}',
    '[{"name":"API_TOKEN","value":"xyzzy"}]': '[{"name":"API_TOKEN","value":"§"}]',
    "env:\n- name: DB_PASS\n  value: xyzzy\n": "env:\n- name: DB_PASS\n  value: §\n",
    "auth:\n  user: me\n  password: xyzzy": "auth:\n  user: me\n  password: §",
    "auth:\r\n  password: xyzzy\r\n  user: me\r\n": "auth:\r\n  password: §\r\n  user: me\r\n",
    "auth:\n  password:  xyzzy # old\n  token: xyzzy \n": "auth:\n  password:  § # old\n  token: § \n",
    'auth:\n  rootPassword: "a xyzzy"\n': 'auth:\n  rootPassword: "§"\n',
    "auth: {password: xyzzy, user: me, apiKey: xyzzy}": "auth: {password: §, user: me, apiKey: §}",
    "{'password': 'xyzzy'}": "{'password': '§'}",
    'db = {user = "me", password = "xyzzy"}': 'db = {user = "me", password = "§"}',
    "[default]\naws_secret_access_key = xyzzy/1\nregion = a": "[default]\naws_secret_access_key = §\nregion = a",
}


@pytest.mark.parametrize(("text", "shown"), TEXTS.items())
def test_a_credential_is_cut_out_of_a_text(text, shown):
    assert without_credentials(text, "§") == shown
    assert "xyzzy" not in Redactor()(text)
    for mask in (HIDDEN, HIDDEN_AND_NEW, WITHHELD):
        assert not holds_credentials(without_credentials(text, mask))


@pytest.mark.parametrize(
    "name",
    [
        "DB_PASSWORD",
        "PGPASSWORD",
        "DB_PASS",
        "MYSQL_PWD",
        "GITHUB_TOKEN",
        "JWT_SECRET",
        "SECRET_KEY",
        "AWS_SECRET_ACCESS_KEY",
        "x-api-key",
        "Authorization",
        "Auth__ClientSecret",
        "spring.datasource.password",
        "--db-password",
        "password",
        "apiKey",
        "clientSecret",
    ],
)
def test_any_value_under_a_credentials_name_is_one(name):
    pairs = [{"name": name, "value": "xyzzy"}, {"headerName": name, "headerValue": "xyzzy"}]
    assert credentials_in({"settings": {name: "xyzzy"}, "env": pairs}) == ["xyzzy"] * 3


def test_the_argument_after_a_credentials_flag_is_one():
    arguments = ["--user", "me", "--password", "xyzzy", "run", "--ask-pass", "--verbose", "--token"]
    assert credentials_in(arguments) == ["xyzzy"]


def test_a_name_that_ends_in_key_counts_if_its_value_looks_random():
    keys = {"STORAGE_KEY": LONG, "PARTITION_KEY": "customer", "PUBLIC_KEY": LONG, "key": LONG}
    assert without_credentials(keys) == keys | {"STORAGE_KEY": HIDDEN}


@pytest.mark.parametrize(
    "value",
    [
        {
            "LOG_LEVEL": "debug",
            "TOKEN_URL": "x",
            "PASSWORD_MIN_LENGTH": "12",
            "BYPASS": "x",
            "DB_PASSWORD": "",
        },
        {"USE_TOKEN": "true", "accessToken": "hours", "authorization": "AWS_IAM"},
        {"secret": "db", "tlsSecret": "web", "secretKey": "password", "verificationToken": LONG},
        {"passwordSecretRef": {"name": "db", "key": "password"}, "example.org/ca-secret": "ns/ca"},
        {"DB_PASSWORD": "@Microsoft.KeyVault(SecretUri=https://v.example/secrets/db)"},
        {"DB_SECRET": "arn:aws:secretsmanager:eu-west-1:1:secret:db", "API_KEY": "projects/p/secrets/k"},
        {"password": "{{ .observed.password }}", "API_KEY": "${KEY}", "DB_PASS": "$(FROM_SECRET)"},
        {"password": SHOWN, "url": f"postgres://me:{UNKNOWN_MARKER}@db"},
        "postgres://%s:%s@%s/shop",
        "https://example.org:8443?to=me@example.org",
        "abfss://container@account.example/path",
        "cannot fetch token: EOF",
        "token: expired",
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
        "db:\n  password: {{ $password }}\n  token: oxr.spec.token\n",
        'password = _generated\ntoken = oxr?.spec?.token\napiKey = option("key")\nok = password == "x"',
        'secret = "db"\nsecretKey: "password"\nauth: {password: "{{ $password }}", token: spec.token}',
        "cannot log in, token: expired, try again",
        'connect(password=spec["password"], token=self.token)',
        json.dumps({"Action": "secretsmanager:GetSecretValue", "password": {"type": "string"}}),
    ],
)
def test_settings_references_and_placeholders_stay_readable(value):
    assert without_credentials(value) == value


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "a=",
        "token=$(",
        "://a:",
        '"a":',
        "Bearer ",
        "eyJ-",
        "name: a ",
        "\n ",
        "a_key=",
        ",a: ",
        "\na: b ",
        " ",
    ],
)
def test_a_large_text_is_searched_once(piece):
    """A search that started over at each repeat would not end within the time that a test has."""
    assert isinstance(without_credentials(piece * 100_000), str)


@pytest.mark.parametrize(
    ("path", "before", "after", "shown"),
    [
        ("spec.forProvider.appSettings[DB_PASSWORD]", "one", "two", (HIDDEN, HIDDEN)),
        ("spec.settings[db.password]", None, "two", (None, HIDDEN)),
        ("spec.headers.Authorization[0]", "one", None, (HIDDEN, None)),
        ("spec.forProvider.secret", "one", "two", ("one", "two")),
        ("spec.env[0].value", "known", "two", (HIDDEN, "two")),
        ("spec.url", "a?sig=one", "a?sig=two", (f"a?sig={HIDDEN}", f"a?sig={HIDDEN_AND_NEW}")),
        ("spec.url", "a?sig=one", "b?sig=one", (f"a?sig={HIDDEN}", f"b?sig={HIDDEN}")),
    ],
)
def test_a_change_shows_that_a_credential_changes_and_not_how(path, before, after, shown):
    assert hidden_change(path, before, after, {"known"}) == shown
