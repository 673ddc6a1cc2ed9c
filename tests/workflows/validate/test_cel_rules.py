"""Kubernetes' CEL library and formats. The same tables are put to our evaluator and to the real API server."""

import pytest

from sailplane.api.errors import ApiError
from sailplane.api.schemas.crds import build_crd, build_version, names_for
from sailplane.workflows.schemas.checking import faults_in_schema, problems_in
from tests.support import objects as k
from tests.support.waiting import eventually

TEXT = {"type": "string", "maxLength": 64}
FIELDS = {
    "sizes": ({"type": "array", "maxItems": 8, "items": {"type": "integer"}}, [3, 1, 2, 1]),
    "zones": ({"type": "array", "maxItems": 8, "items": TEXT}, ["a", "b"]),
    "tags": ({"type": "object", "maxProperties": 8, "additionalProperties": TEXT}, {"a-b": "c"}),
    "ratio": ({"type": "number"}, 2),
    "since": ({"type": "string", "format": "date-time"}, "2030-01-31T12:00:00+01:00"),
    "day": ({"type": "string", "format": "date"}, "2030-01-31"),
    "pause": ({"type": "string", "format": "duration"}, "1h30m"),
    "key": ({"type": "string", "format": "byte", "maxLength": 8}, "YQ=="),
    "port": ({"x-kubernetes-int-or-string": True}, "http"),
    "namespace": (TEXT, "yard"),
    "max-size": (TEXT, "20Gi"),
    "absent": (TEXT, None),
}
HOLD = r"""
[1, 2, 2].isSorted() && !self.sizes.isSorted() && self.zones.isSorted()
self.sizes.sum() == 7 && [0.5, 1.0].sum() == 1.5 && [duration('1m'), duration('1s')].sum() == duration('61s')
self.sizes.min() == 1 && self.sizes.max() == 3 && self.zones.max() == 'b'
self.sizes.indexOf(1) == 1 && self.sizes.lastIndexOf(1) == 3 && self.zones.indexOf('z') == -1
'hello'.indexOf('l') == 2 && 'hello'.indexOf('l', 3) == 3 && 'hello'.lastIndexOf('l') == 3
'hello'.lastIndexOf('l', 2) == 2 && 'a.indexOf(b)'.size() == 12
self.sizes.first().value() == 3 && self.sizes.last().orValue(0) == 1
'ab 12 3'.find('[0-9]+') == '12' && 'ab'.find('x') == '' && 'ab 12 3'.findAll('[0-9]+') == ['12', '3']
'1 2 3'.findAll('[0-9]', 2) == ['1', '2'] && 'a12b'.findAll('[0-9]*') == ['', '12', '']
isURL('https://u:p@example.org:80/a?b=c#d') && isURL('/a') && isURL('mailto:a@example.org') && isURL('s3://a')
!isURL('example.org') && !isURL('../a') && !isURL('https://a:b:c/') && !isURL('') && !isURL('https://a b/')
!isURL('https://example.org/%zz') && !isURL('https://[::1/') && !isURL('https://example.org#a')
url('HTTPS://Example.org:80/a').getScheme() == 'https' && url('https://Example.org:80').getHost() == 'Example.org:80'
url('https://[::1]:80/').getHostname() == '::1' && url('https://[::1]:80/').getPort() == '80'
url('/a').getHost() == '' && url('https://a/b c/%2F').getEscapedPath() == '/b%20c//' && url('https://a').getPort() == ''
url('https://a/?k=1&k=2&e=&s=a+b#f').getQuery() == {'k': ['1', '2'], 'e': [''], 's': ['a b']}
isQuantity('1.5Gi') && isQuantity('1e3') && !isQuantity('200K') && !isQuantity('1GB') && !isQuantity('')
quantity(self.max__dash__size).isGreaterThan(quantity('20G')) && quantity('500m').isLessThan(quantity('1'))
quantity('200M') == quantity('0.2G') && quantity('200M').compareTo(quantity('0.2G')) == 0
quantity('50k').add(20).sub(quantity('100k')).sub(-50000) == quantity('20') && sign(quantity('-1')) == -1
quantity('2Gi').asInteger() == 2147483648 && !quantity('500m').isInteger() && quantity('50k').isInteger()
quantity('1500m').asApproximateFloat() == 1.5 && !quantity('99999999999999999999G').isInteger()
isIP('192.0.2.1') && isIP('2001:db8::1') && !isIP('192.0.2.01') && !isIP('::ffff:1.2.3.4') && !isIP('fe80::1%a')
ip('192.0.2.1').family() == 4 && ip('::1').isLoopback() && ip('0.0.0.0').isUnspecified() && !isIP('1')
ip('fe80::1').isLinkLocalUnicast() && ip('ff02::1').isLinkLocalMulticast() && !ip('224.0.1.1').isLinkLocalMulticast()
ip('10.0.0.1').isGlobalUnicast() && !ip('255.255.255.255').isGlobalUnicast() && !ip('ff00::1').isGlobalUnicast()
ip.isCanonical('2001:db8::a') && !ip.isCanonical('2001:DB8::A') && string(ip('2001:DB8:0::A')) == '2001:db8::a'
isCIDR('10.0.0.0/8') && isCIDR('10.0.0.1/8') && !isCIDR('10.0.0.0') && !isCIDR('10.0.0.0/33') && !isCIDR('10.0.0.0/08')
cidr('10.0.0.0/8').containsIP('10.1.2.3') && !cidr('10.0.0.0/8').containsIP(ip('::1'))
cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8'))
cidr('10.0.0.1/8').masked() == cidr('10.0.0.0/8') && !(cidr('10.0.0.1/8') == cidr('10.0.0.0/8'))
cidr('10.0.0.1/8').ip() == ip('10.0.0.1') && cidr('::/0').prefixLength() == 0 && string(cidr('::1/128')) == '::1/128'
!format.dns1123Label().validate('a-1').hasValue() && format.dns1123Label().validate('A').value().size() > 0
format.dns1035Label().validate('1a').hasValue() && !format.dns1123Subdomain().validate('a.b').hasValue()
!format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1123Label().validate('a-').hasValue()
!format.qualifiedName().validate('a.io/B_c').hasValue() && format.qualifiedName().validate('a/b/c').hasValue()
!format.labelValue().validate('').hasValue() && format.labelValue().validate('a b').hasValue()
format.uuid().validate('1').hasValue() && format.date().validate('2030-02-30').hasValue()
!format.named('uri').value().validate('https://a').hasValue() && !format.named('nothing').hasValue()
!format.datetime().validate('2030-01-31T12:00:00Z').hasValue() && format.byte().validate('a').hasValue()
isSemver('1.2.3-a.1+b') && !isSemver('v1.2.3') && !isSemver('1.2') && !isSemver('01.2.3') && isSemver('v01.2', true)
semver('1.2.3').major() == 1 && semver('1.2.3').minor() == 2 && semver('v1', true).patch() == 0
semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-a').isLessThan(semver('1.0.0'))
semver('1.0.0+a') == semver('1.0.0+b') && semver('1.0.0').compareTo(semver('2.0.0')) == -1
sets.contains(self.sizes, [1, 2]) && sets.equivalent(self.sizes, [1, 2, 3]) && !sets.intersects(self.zones, ['z'])
self.?absent.orValue('a') == 'a' && self.tags[?'a-b'].hasValue() && self.?namespace.optMap(n, n.size()).value() == 4
optional.unwrap([self.?absent, self.?namespace]) == ['yard'] && [self.?absent].unwrapOpt().size() == 0
self.sizes.exists(i, v, i == v) && self.tags.all(key, v, key != v) && self.sizes.existsOne(i, v, v == 3)
self.zones.transformList(i, v, i) == [0, 1] && self.tags.transformMap(key, v, v.size()) == {'a-b': 1}
self.zones.transformMapEntry(i, v, {v: i}) == {'a': 0, 'b': 1}
'a,b'.split(',').size() == 2 && 'a'.upperAscii() == 'A' && ' a '.trim() == 'a' && 'abc'.substring(1) == 'bc'
self.zones.join('-') == 'a-b' && 'abc'.charAt(1) == 'b'
'%s=%d'.format(['a', 1]) == 'a=1' && strings.quote('a') == '"a"' && 'aa'.replace('a', 'b', 1) == 'ba'
self.ratio / 4.0 == 0.5 && self.ratio > 1 && type(self.port) == string
self.since < timestamp('2030-01-31T11:30:00Z') && self.day.getFullYear() == 2030
self.pause == duration('90m') && self.key == b'a'
self.__namespace__ == 'yard' && has(self.__namespace__) && !has(self.absent) && 'oldSelf' != self.namespace
""".strip().splitlines()
NEWER = """
self.sizes.sort() == [1, 1, 2, 3] && self.sizes.distinct().size() == 3 && self.sizes.sortBy(x, -x)[0] == 3
[[1], [2]].flatten() == [1, 2] && lists.range(2) == [0, 1] && self.sizes.slice(1, 3).reverse() == [2, 1]
""".strip().splitlines()
"""The pinned API server does not accept these in a new CRD yet. The next release does."""
FAIL = """
self.sizes.isSorted()
self.sizes.filter(x, x > 9).min() == 0
quantity(self.__namespace__).isInteger()
quantity('500m').asInteger() == 0
url(self.__namespace__).getHost() == ''
ip(self.__namespace__).family() == 4
cidr(self.__namespace__).prefixLength() == 8
semver(self.__namespace__).major() == 1
self.absent == 'a'
self.sizes[9] == 1
int(self.__namespace__) == 1
1 / (self.sizes[1] - 1) == 1
'oldSelf' == self.namespace
oldSelf.hasValue()
""".strip().splitlines()
FORMATS = {
    "byte": (["YQ=="], ["YQ", "a b"]),
    "cidr": (["10.0.0.1/8", "::/0"], ["10.0.0.0", "10.0.0.0/33"]),
    "date": (["2030-01-31"], ["2030-02-30", "20300131"]),
    "date-time": (["2030-01-31T12:00:00.5+01:00"], ["2030-01-31", "2030-01-31T12:00:00"]),
    "email": (["a@example.org", "A <a@example.org>"], ["a", "a@"]),
    "ipv4": (["192.0.2.1", "192.0.2.01"], ["192.0.2", "::1"]),
    "ipv6": (["::1"], ["192.0.2.1"]),
    "uri": (["https://example.org", "/a"], ["example.org"]),
    "uuid": (["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]),
    "no-such-format": (["a"], []),
}


def with_rules(*rules):
    checks = [{"rule": each, "message": f"<{index}>"} for index, each in enumerate(rules)]
    for each in checks:
        each |= {"optionalOldSelf": True} if each["rule"].startswith("oldSelf") else {}
    properties = {name: schema for name, (schema, _) in FIELDS.items()}
    spec = {"type": "object", "properties": properties, "x-kubernetes-validations": checks}
    return {"type": "object", "properties": {"spec": spec}}


SPEC = {name: value for name, (_, value) in FIELDS.items() if value is not None}
FORMATTED = {
    "type": "object",
    "properties": {name: {"type": "array", "items": {"type": "string", "format": name}} for name in FORMATS},
}
VALUES = {name: good + bad for name, (good, bad) in FORMATS.items()}
MISFITS = {(name, len(good) + index) for name, (good, bad) in FORMATS.items() for index in range(len(bad))}


@pytest.mark.parametrize("rule", HOLD + NEWER)
def test_a_rule_holds(rule):
    assert problems_in({"spec": SPEC}, with_rules(rule)) == []
    assert list(faults_in_schema(with_rules(rule))) == []


@pytest.mark.parametrize("rule", FAIL)
def test_a_rule_that_is_false_or_ends_in_an_error_fails_and_shows_no_value(rule):
    (problem,) = problems_in({"spec": SPEC}, with_rules(rule))
    assert not problem.is_warning and "yard" not in problem.message


def test_a_rule_that_cannot_be_evaluated_here_blames_nothing():
    schema = with_rules("type(ip('::1')) == net.IP")
    (problem,) = problems_in({"spec": SPEC}, schema)
    assert problem.is_warning and not list(faults_in_schema(schema))


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("self.ratio >", "Syntax error"),
        ("self.zones.lenght() > 0", "undeclared reference to 'lenght'"),
        ("!has(self.zone)", "the schema has no field self.zone. Did you mean zones?"),
    ],
)
def test_a_rule_that_does_not_compile_is_a_fault_of_the_schema(rule, said):
    (fault,) = faults_in_schema(with_rules(rule))
    assert fault.startswith("a rule of spec is invalid") and said in fault


@pytest.mark.parametrize("rules", [["self > 1"], [{"message": "a"}], [{"rule": True}], {"rule": "true"}])
def test_rules_of_the_wrong_shape_are_a_fault_of_the_schema_and_blame_no_object(rules):
    schema = {"type": "object", "x-kubernetes-validations": rules}
    (fault,) = faults_in_schema(schema)
    assert "must be a list of maps" in fault and problems_in({}, schema) == []


def test_formats():
    assert {each.path for each in problems_in(VALUES, FORMATTED)} == MISFITS


async def test_the_api_server_agrees(kube, unique):
    schema = with_rules(*HOLD, *FAIL)
    schema["properties"] |= FORMATTED["properties"]
    group = f"{unique}.example.org"
    crd = build_crd(group, names_for("Shed", "sheds"), [build_version("v1", schema, ())], namespaced=False)
    await kube.apply(crd, "test")

    async def refusal(**fields):
        async def attempt():
            with pytest.raises(ApiError) as raised:
                await kube.create(k.make(f"{group}/v1", "Shed", "a", **fields))
            return "is invalid" in str(raised.value) and str(raised.value)

        return await eventually(attempt)

    try:
        said = await refusal(spec=SPEC)
        assert [rule for index, rule in enumerate([*HOLD, *FAIL]) if f"<{index}>" in said] == FAIL, said
        said = await refusal(**VALUES)
        places = {(name, index) for name, values in VALUES.items() for index in range(len(values))}
        assert {(name, index) for name, index in places if f"{name}[{index}]:" in said} == MISFITS, said
    finally:
        await k.delete(kube, crd)
