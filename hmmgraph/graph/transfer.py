"""A whole collection out of the graph as the items of a backup, and back in."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import groupby, islice
from operator import itemgetter

from hmmgraph.errors import CollectionError
from hmmgraph.graph.archive import Contents, Item
from hmmgraph.graph.database import Database, Runner, value
from hmmgraph.graph.inspection import survey_recordings
from hmmgraph.graph.mending import redraw
from hmmgraph.graph.points import BATCH, batches, drop_indexes
from hmmgraph.graph.state import read_state
from hmmgraph.graph.writer import ONE_TRANSACTION, Writer

_LOADERS = {"analysis": "load_analyses", "file": "load_files", "decision": "load_decisions"}


def dump(runner: Runner) -> Iterator[Item]:
    """All that cannot be derived, and the basis. The caller holds the writer's lock."""
    state = read_state(runner)
    [keys] = runner.run("all_keys")
    if not keys["recordings"] and not state.songs + state.candidates:
        raise CollectionError("the collection is empty, so there is nothing to back up")
    yield "state", asdict(state)
    yield "basis", next((row["data"] for row in runner.run("basis")), b"")
    unrecorded = set(keys["recordings"])
    for part in batches(sorted(keys["analyses"])):
        for key, record, descriptors in sorted(value(runner, "dump_analyses", keys=part)):
            if record is not None:
                unrecorded.discard(key)
            yield "analysis", {"key": key, "record": record, "descriptors": dict(descriptors)}
    if unrecorded:
        raise CollectionError("some songs have lost their records; run 'hmmgraph rebuild' before a backup")
    yield from (("file", row) for row in runner.run("dump_files"))
    yield from (("decision", row) for row in runner.run("dump_decisions"))


def load(database: Database, contents: Contents, items: Iterable[Item], *, overwrite: bool) -> None:
    """Make the collection that of a verified backup.

    A small one is swapped in one transaction. A large one takes many, and until the last the collection is marked,
    so that every command but a restore refuses it.
    """
    with database.locked(), database.transaction() as transaction:
        transaction.run("bump_revision")  # waits for the last commit of a writer that died
        if not overwrite and not value(transaction, "may_restore"):
            raise CollectionError("there already is a collection here; --replace overwrites it")
        [held] = transaction.run("all_keys")
        in_steps = max(len(held["analyses"]), contents.counts.recordings) > ONE_TRANSACTION
        transaction.run("reset_state")
        writer = Writer(transaction)
        writer.state = replace(contents.state, indexed=False)
        transaction.run("mark_restoring", restoring=True)

        def step() -> None:
            if in_steps:
                writer.commit()

        step()
        if in_steps:
            drop_indexes(database)
        while value(transaction, "clear_stored", count=BATCH):
            step()
        for kind, group in groupby(items, itemgetter(0)):
            rows = map(itemgetter(1), group)
            while kind in _LOADERS and (part := list(islice(rows, BATCH))):
                transaction.run(_LOADERS[kind], rows=part)
                step()
        transaction.run("drop_unlabelled_tags")
        survey = survey_recordings(transaction, writer.state.renames)
        for keys in batches(survey.unrecorded):
            transaction.run("drop_recordings", keys=keys)
            step()
        redraw(writer, survey, list(survey.entries))
        writer.rebuild(contents.space)
        if contents.space:
            writer.update(fitted=contents.state.fitted, calibrated=contents.state.calibrated)
        transaction.run("mark_restoring", restoring=None)
        writer.commit()
