"""Every public name. `hmmgraph` hands them out on first use, so importing it costs nothing."""

from hmmgraph.collection import Collection
from hmmgraph.collection.autotag import AutotagPlan
from hmmgraph.collection.cluster import cluster
from hmmgraph.collection.cypher import Table, cookbook
from hmmgraph.collection.descriptors import Descriptor
from hmmgraph.collection.evaluation import Evaluation, Protocol, TagQuality
from hmmgraph.collection.lookup import Info
from hmmgraph.collection.merging import IngestReport
from hmmgraph.collection.output import TagWrites
from hmmgraph.collection.results import Explanation, Proposal, Tagging, Voter
from hmmgraph.collection.retrieval import Match, save_playlist
from hmmgraph.collection.retrieval_evaluation import RetrievalEvaluation
from hmmgraph.collection.review import Accepted
from hmmgraph.collection.standings import Comparison, Standing
from hmmgraph.collection.tabulation import FeatureTable
from hmmgraph.collection.timeline import Part
from hmmgraph.errors import AudioError, CollectionError, DownloadError, HmmgraphError, InputError, ServerError
from hmmgraph.graph.archive import Backup
from hmmgraph.graph.cookbook import Recipe
from hmmgraph.graph.recordings import Song
from hmmgraph.model.profile import Profile
from hmmgraph.server.address import Address
from hmmgraph.server.managed import ManagedServer

__all__ = [
    "Accepted",
    "Address",
    "AudioError",
    "AutotagPlan",
    "Backup",
    "Collection",
    "CollectionError",
    "Comparison",
    "Descriptor",
    "DownloadError",
    "Evaluation",
    "Explanation",
    "FeatureTable",
    "HmmgraphError",
    "Info",
    "IngestReport",
    "InputError",
    "ManagedServer",
    "Match",
    "Part",
    "Profile",
    "Proposal",
    "Protocol",
    "Recipe",
    "RetrievalEvaluation",
    "ServerError",
    "Song",
    "Standing",
    "Table",
    "TagQuality",
    "TagWrites",
    "Tagging",
    "Voter",
    "cluster",
    "cookbook",
    "save_playlist",
]
