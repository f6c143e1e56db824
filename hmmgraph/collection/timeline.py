from hmmgraph.collection.tagging import ClipTagging


class Timelines(ClipTagging):
    pass
