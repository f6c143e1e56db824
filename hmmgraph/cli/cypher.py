"""`hmmgraph cypher`."""

import json
from typing import Annotated, Any

import typer

from hmmgraph.cli.common import AsJson, Home, open_collection, pairs, print_json, print_table


def cypher(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Cypher text.")],
    parameters: Annotated[
        list[str] | None, typer.Option("--param", metavar="KEY=VALUE", help="A parameter: JSON, or else text.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Allow the query to change the graph.")] = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Run a Cypher query, read-only unless --write."""
    values = {key: _typed(text) for key, text in pairs(parameters, "--param").items()}
    with open_collection(home) as collection:
        table = collection.cypher(query, values, write=write)
    if as_json:
        for row in table.rows:
            print_json(row)
    elif table.columns:
        print_table([list(row.values()) for row in table.rows], table.columns)


def _typed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


COMMANDS = (cypher,)
