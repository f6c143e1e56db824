from hmmgraph.collection.lookup import Lookup


class Exporting(Lookup):
    pass
