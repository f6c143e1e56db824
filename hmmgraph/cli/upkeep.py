"""`hmmgraph check`."""

from hmmgraph.cli.common import Home, open_collection, plain
from hmmgraph.errors import CollectionError


def check(home: Home = None) -> None:
    """Verify that the graph agrees with its records."""
    with open_collection(home) as collection:
        faults = collection.check()
    for fault in faults:
        print(plain(fault))
    if faults:
        raise CollectionError("the graph has faults; 'hmmgraph rebuild' mends them")
    print("The graph is sound.")


COMMANDS = (check,)
