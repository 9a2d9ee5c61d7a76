"""Everything that a program can depend on, as plain data: `python -m tests.promises.surface > FILE` records it."""

import asyncio
import inspect
import json
from enum import EnumType
from typing import Literal, get_args, get_origin

import typer

import citewell
from citewell.api.reference import description
from citewell.assistants.tools import tool_server
from citewell.cli.main import app
from citewell.client.queries import QueryOptions
from citewell.settings import ModelSettings, Settings


def python_names():
    """Each public callable's parameters in order, as [name, kind, default]."""
    client = citewell.Client("http://127.0.0.1:9", "key")
    owners = {name: getattr(citewell, name) for name in citewell.__all__}
    owners |= {f"Client.{name}": type(getattr(client, name)) for name in ("keys", "webhooks")}
    collection = client.collection("a/b")
    owners |= {f"Collection.{name}": type(getattr(collection, name)) for name in ("connectors", "watches")}
    found = {"QueryOptions": [[name, "KEYWORD_ONLY", "None"] for name in QueryOptions.__annotations__]}
    for name, owner in owners.items():
        members = inspect.getmembers(owner, inspect.isfunction) if inspect.isclass(owner) else [("", owner)]
        for member, function in members:
            if not member.startswith("_") or (
                member == "__init__" and (name == "Client" or issubclass(owner, Exception))
            ):
                parameters = inspect.signature(function).parameters.values()
                found[f"{name}.{member}".strip(".")] = [
                    [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
                    for one in parameters
                ]
    return found


def choices_of(annotation):
    if isinstance(annotation, EnumType):
        return [member.value for member in annotation]
    inner = get_args(annotation)
    return list(inner) if get_origin(annotation) is Literal else [choice for one in inner for choice in choices_of(one)]


def commands(command=None, path="citewell"):
    """Each command's arguments in order, and each of its flags, with whether it is required and its choices."""
    command = command or typer.main.get_command(app)
    takes = {}
    for number, parameter in enumerate(command.params):
        names = [name for name in (*parameter.opts, *parameter.secondary_opts) if name.startswith("-")]
        for name in names or [f"argument {number}"]:
            takes[name] = {"required": parameter.required, "choices": choices_of(parameter.type_descriptor.annotation)}
    found = {path: takes}
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{path} {name}")
    return found


def surface():
    tools = asyncio.run(tool_server(None).list_tools())
    return {
        "python": python_names(),
        "commands": commands(),
        "settings": sorted({*(f"citewell_{name}" for name in Settings.model_fields), *ModelSettings.model_fields}),
        "mcp": {tool.name: tool.model_dump(by_alias=True)["inputSchema"] for tool in tools},
        "openapi": description(),
    }


if __name__ == "__main__":
    print(json.dumps(surface(), ensure_ascii=False, separators=(",", ":")))
