from hmmgraph.collection.evaluation import Evaluating


class Comparing(Evaluating):
    pass
