"""Reads server-sent events."""

import json


def events_in(lines):
    """Each event as its fields, with `data` decoded. A comment is `{"": text}`."""
    event = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            event[name] = json.loads(value) if name == "data" and value != "[DONE]" else value
        elif event:
            yield event
            event = {}


def events_of(reply):
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"].startswith("text/event-stream")
    return [event for event in events_in(reply.text.splitlines()) if "data" in event]


def opened(api, method, path, **options):
    headers = {"Authorization": f"Bearer {api.key}"}
    return api.http.stream(method, api.url + api.prefix + path, headers=headers, **options)
