from hmmgraph.collection.lookup import Lookup


class Checking(Lookup):
    pass
