"""A program written against a release keeps working: what each release offered is a subset of what this one does."""

import json
from pathlib import Path

import pytest

from tests.promises.surface import surface

RELEASES = sorted((Path(__file__).parents[1] / "fixtures").glob("*/surface.json"))
LOWER_BOUNDS, UPPER_BOUNDS = ("minimum", "minLength", "minItems"), ("maximum", "maxLength", "maxItems")


@pytest.fixture(scope="module")
def now():
    return json.loads(json.dumps(surface()))


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def then(request):
    return json.loads(request.param.read_text())


def options_of(schema, root):
    """The schemas that a value may match, with references followed."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return options_of(target, root)
    return (
        [option for inner in schema["anyOf"] for option in options_of(inner, root)] if "anyOf" in schema else [schema]
    )


def misfits(narrow, wide, roots, place, is_reply):
    """Where a value of the schema `narrow` might not be a value of `wide`. A reply may gain fields; a request not."""
    accepted = options_of(wide, roots[1])
    for option in options_of(narrow, roots[0]):
        fitting = [other for other in accepted if other.get("type") in (None, option.get("type"))]
        tries = [list(misfits_of_one(option, other, roots, place, is_reply)) for other in fitting]
        yield from min(tries, key=len, default=[f"{place}: {option.get('type')}"])


def misfits_of_one(narrow, wide, roots, place, is_reply):
    values, allowed = (one.get("enum", [one["const"]] if "const" in one else None) for one in (narrow, wide))
    if allowed and not (values and set(values) <= set(allowed)):
        yield f"{place}: {values} against {allowed}"
    for bound, sign in (*((name, -1) for name in LOWER_BOUNDS), *((name, 1) for name in UPPER_BOUNDS)):
        if bound in wide and not sign * narrow.get(bound, sign * float("inf")) <= sign * wide[bound]:
            yield f"{place}: {bound}"
    has, knows = narrow.get("properties", {}), wide.get("properties", {})
    yield from (
        f"{place}.{name}: required" for name in wide.get("required", ()) if name not in narrow.get("required", ())
    )
    yield from (
        f"{place}.{name}: gone" for name in (knows.keys() - has.keys() if is_reply else has.keys() - knows.keys())
    )
    for name in has.keys() & knows.keys():
        yield from misfits(has[name], knows[name], roots, f"{place}.{name}", is_reply)
    for inner in ("items", "additionalProperties"):
        if isinstance(narrow.get(inner), dict) and isinstance(wide.get(inner), dict):
            yield from misfits(narrow[inner], wide[inner], roots, f"{place}[]", is_reply)


def request_of(operation):
    """Its parameters and its body, as one schema."""
    parts = {f"{one['in']} {one['name']}": one for one in operation.get("parameters", ())}
    body = operation.get("requestBody", {})
    parts |= {kind: body | content for kind, content in body.get("content", {}).items()}
    required = [name for name, part in parts.items() if part.get("required")]
    return {"type": "object", "required": required, "properties": {name: parts[name]["schema"] for name in parts}}


def broken_routes(old, new):
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            place = f"{method} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{place}: gone"
                continue
            yield from misfits(request_of(before), request_of(after), (old, new), place, is_reply=False)
            for status, reply in before["responses"].items():
                was, sent = (one.get("content", {}) for one in (reply, after["responses"].get(status, {})))
                if status not in after["responses"] or was.keys() - sent.keys():
                    yield f"{place} {status}: gone"
                elif schema := was.get("application/json", {}).get("schema"):
                    yield from misfits(sent["application/json"]["schema"], schema, (new, old), place, is_reply=True)


def test_every_route_takes_what_it_took_and_gives_what_it_gave(then, now):
    assert list(broken_routes(then["openapi"], now["openapi"])) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"/health"', '"/healthy"'),
        ('"sha256"', '"checksum"'),
        ('"enum": ["model", "extractive"]', '"enum": ["model", "extractive", "reader"]'),
        ('"maxLength": 8000', '"maxLength": 4000'),
    ],
)
def test_the_comparison_notices_a_break(now, before, after):
    changed = json.loads(json.dumps(now["openapi"]).replace(before, after))
    assert list(broken_routes(now["openapi"], changed))


def test_every_python_call_is_still_valid(then, now):
    for name, parameters in then["python"].items():
        current = now["python"][name]
        positional = [one for one in parameters if one[1] == "POSITIONAL_OR_KEYWORD"]
        assert [one[0] for one in current[: len(positional)]] == [one[0] for one in positional], name
        defaults = {one[0]: one[2] for one in current if not one[1].startswith("VAR_")}
        for parameter, kind, default in parameters:
            assert kind.startswith("VAR_") or default in (None, defaults[parameter]), (name, parameter)
        assert {one for one, default in defaults.items() if default is None} <= {one[0] for one in parameters}, name


def test_every_command_flag_setting_and_tool_is_still_there(then, now):
    for command, takes in then["commands"].items():
        current = now["commands"][command]
        for name, before in takes.items():
            assert not current[name]["choices"] or set(before["choices"]) <= set(current[name]["choices"])
        assert all(takes.get(name, {}).get("required") for name in current if current[name]["required"]), command
    assert set(then["settings"]) <= set(now["settings"])
    for tool, schema in then["mcp"].items():
        assert list(misfits(schema, now["mcp"][tool], (schema, now["mcp"][tool]), tool, is_reply=False)) == []
