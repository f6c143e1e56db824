"""Cross-validating search and similar on the stored collection."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmgraph.arrays import Floats
from hmmgraph.collection.evaluation import Evaluating, Protocol
from hmmgraph.errors import CollectionError, InputError
from hmmgraph.graph.recordings import Song
from hmmgraph.model.corpus import label_matrices
from hmmgraph.model.profile import Profile
from hmmgraph.model.retrieval_trials import Scores, Trials

_MOST_SONGS = 4000  # a larger collection is measured on those with the lowest ids


@dataclass(frozen=True)
class RetrievalEvaluation:
    """`scores` are by task, ranking and measure. `used` names the profile's own ranking for each task."""

    profile: Profile
    songs: int
    method: str
    scores: Scores
    used: dict[str, str]


class RetrievalEvaluating(Evaluating):
    def evaluate_retrieval(
        self,
        profile: str | None = None,
        protocol: Protocol | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        rivals: Mapping[str, Callable[[Sequence[Song]], Floats]] | None = None,
        progress: bool = False,
    ) -> RetrievalEvaluation:
        """Hide each fold's tags in turn and search for its songs. Each of `rivals` gives song-to-song distances."""
        if protocol and protocol.leave_one_out:
            raise InputError("retrieval is measured on folds; leave out --leave-one-out")
        experiment, chosen = self.experiment(protocol), self._profile(profile, settings)
        songs, answers = experiment.songs[:_MOST_SONGS], experiment.answers
        corpus = experiment.corpus.take(np.arange(len(songs)))
        truth, known = label_matrices(corpus.labels, answers.tags)
        tested = experiment.tested < len(songs)
        known[experiment.tested[tested]] = answers.known[tested]
        descriptors = self.descriptors_of(songs, chosen, progress=progress)
        distances = {name: rival(songs) for name, rival in (rivals or {}).items()}
        trials = Trials(chosen, corpus, descriptors, answers.tags, truth, known, distances)
        scores = trials.scores(experiment.folds[: len(songs)])
        if not scores:
            raise CollectionError("no tag is shared between artists, so there is nothing to retrieve; add songs")
        ranking = {task: "tags alone" if task == "description" else "tags and sound" for task in scores}
        used = dict.fromkeys(scores, "walk") if chosen.gaussian else ranking
        return RetrievalEvaluation(chosen, len(songs), experiment.method, scores, used)
