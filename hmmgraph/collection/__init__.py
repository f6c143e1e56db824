"""The public API. Each job has a file; `Collection` has the methods of them all."""

from hmmgraph.collection.autotag import Autotagging
from hmmgraph.collection.backup import BackingUp
from hmmgraph.collection.check import Checking
from hmmgraph.collection.comparison import Comparing
from hmmgraph.collection.cypher import Querying
from hmmgraph.collection.output import Exporting
from hmmgraph.collection.queue import Queueing
from hmmgraph.collection.retrieval import Retrieving
from hmmgraph.collection.review import Reviewing
from hmmgraph.collection.timeline import Timelines


class Collection(
    Retrieving, Timelines, Comparing, BackingUp, Reviewing, Exporting, Checking, Querying, Queueing, Autotagging
):
    """Songs, tags and their graph in one Neo4j database. Safe to share between threads; close it, or use `with`.

    It uses `address` if given, else the server that `NEO4J_URI` names, else the managed server of `home`,
    which it starts if need be. `descriptors` adds to those that a profile can name.
    """
