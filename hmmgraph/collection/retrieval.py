from hmmgraph.collection.tagging import ClipTagging


class Retrieving(ClipTagging):
    pass
