"""A stored shape changes only with its format's version, so that an older release refuses what it would drop."""

import json
import re

import pytest
from pydantic import create_model

from citewell.store.release import VERSION
from citewell.watches.watch import Watch
from tests.promises.stored_shapes import FORMATS, RECORDED, SOURCE, digest_of, stored_shapes

RELEASES = {path.stem: json.loads(path.read_text()) for path in RECORDED.glob("*.json")}


@pytest.fixture(scope="module")
def now():
    return stored_shapes()


def unversioned(then, now):
    """The formats that have changed, and whose version has not risen."""
    return [name for name in then if now[name] != then[name] and now[name]["version"] <= then[name]["version"]]


def test_this_versions_shapes_are_recorded(now):
    assert RELEASES.get(VERSION) == now, (
        f"A stored shape has changed. If {VERSION} has been released, raise VERSION and that format's version. "
        "Then run `make stored-shapes`."
    )


@pytest.mark.parametrize("release", sorted(RELEASES.keys() - {VERSION}))
def test_a_format_that_has_changed_since_a_release_has_a_higher_version(now, release):
    assert unversioned(RELEASES[release], now) == []


def test_an_added_field_is_noticed_and_a_new_name_for_the_class_is_not(now):
    assert digest_of(create_model("Renamed", __base__=Watch)) == now["TABLE_FORMAT"]["shapes"]["watch"]
    table = now["TABLE_FORMAT"]
    grown = {"shapes": table["shapes"] | {"watch": digest_of(create_model("Watch", __base__=Watch, more=(int, 0)))}}
    assert unversioned(now, now | {"TABLE_FORMAT": table | grown}) == ["TABLE_FORMAT"]
    assert unversioned(now, now | {"TABLE_FORMAT": grown | {"version": table["version"] + 1}}) == []


def test_every_format_is_watched():
    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    assert set(re.findall(r"^([A-Z]+_FORMAT) = \d", source, re.MULTILINE)) == FORMATS.keys()
