"""Holds each answer of the fake Caido against the schema that Caido publishes."""

import http.client
import json
from importlib.resources import files
from typing import Any

import graphql

import docker
import harness  # noqa: F401

SCHEMA = graphql.build_schema(
    (files("caido_schema_proxy") / "schema.graphql").read_text(), assume_valid=True
)
PROJECT = "{ id name path status temporary createdAt updatedAt version size readOnly }"
CURRENT = "{ readOnly project " + PROJECT + " }"
TOKEN = "{ accessToken expiresAt refreshToken scopes }"

container = docker.from_env().containers.run(
    "example/caido:1", detach=True, ports={"48080/tcp": ("127.0.0.1", None)}
)
container.reload()
caido = http.client.HTTPConnection("127.0.0.1", int(container.ports["48080/tcp"][0]["HostPort"]))
headers = {}


def ask(document: str) -> Any:
    """Runs the fake's answer through the schema, which refuses a wrong type or a stray null."""
    caido.request("POST", "/graphql", json.dumps({"query": document}), headers)
    data = json.load(caido.getresponse())["data"]
    again = graphql.graphql_sync(SCHEMA, document, root_value=data)
    assert (again.data, again.errors) == (data, None), (document, data, again)
    ((field, value),) = data.items()
    print(field, *([value["error"]["__typename"]] if "error" in value and value["error"] else []))
    return value


def mutate(field: str, selection: str) -> Any:
    error = "error { __typename ... on UserError { code } }"
    return ask(f"mutation {{ {field} {{ {selection} {error} }} }}")


token = mutate("loginAsGuest", f"token {TOKEN}")["token"]["accessToken"]
headers["Authorization"] = f"Bearer {token}"
create = 'createProject(input: {name: "a", temporary: true})'
project = mutate(create, f"project {PROJECT}")["project"]["id"]
mutate(create, f"project {PROJECT}")
mutate(f'selectProject(id: "{project}")', f"currentProject {CURRENT}")
ask(f"{{ projects {PROJECT} }}")
ask(f"{{ currentProject {CURRENT} }}")
ask("{ viewer { __typename ... on GuestUser { id } } }")
mutate(f'deleteProject(id: "{project}")', "deletedId")
mutate(f'deleteProject(id: "{project}")', "deletedId")
mutate(f'selectProject(id: "{project}")', f"currentProject {CURRENT}")
container.remove(force=True)
