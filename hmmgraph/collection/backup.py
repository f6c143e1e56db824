from hmmgraph.collection.rebuild import Rebuilding


class BackingUp(Rebuilding):
    pass
