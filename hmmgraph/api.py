"""Every public name. `hmmgraph` hands them out on first use, so importing it costs nothing."""

from hmmgraph.collection import Collection
from hmmgraph.collection.cluster import cluster
from hmmgraph.collection.cypher import Table
from hmmgraph.collection.descriptors import Descriptor
from hmmgraph.collection.evaluation import Evaluation, Protocol, TagQuality
from hmmgraph.collection.ingest import IngestReport
from hmmgraph.collection.lookup import Info
from hmmgraph.collection.queue import AutotagPlan
from hmmgraph.collection.results import Explanation, Proposal, Tagging, Voter
from hmmgraph.collection.review import Accepted
from hmmgraph.errors import AudioError, CollectionError, DownloadError, HmmgraphError, InputError, ServerError
from hmmgraph.graph.recordings import Song
from hmmgraph.model.profile import Profile
from hmmgraph.server.address import Address
from hmmgraph.server.managed import ManagedServer

__all__ = [
    "Accepted",
    "Address",
    "AudioError",
    "AutotagPlan",
    "Collection",
    "CollectionError",
    "Descriptor",
    "DownloadError",
    "Evaluation",
    "Explanation",
    "HmmgraphError",
    "Info",
    "IngestReport",
    "InputError",
    "ManagedServer",
    "Profile",
    "Proposal",
    "Protocol",
    "ServerError",
    "Song",
    "Table",
    "TagQuality",
    "Tagging",
    "Voter",
    "cluster",
]
