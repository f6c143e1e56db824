"""Deriving the graph again, and fitting the map from votes to probabilities."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from hmmgraph.collection.analysis import Job, analyse_all
from hmmgraph.collection.base import Snapshot
from hmmgraph.collection.descriptors import Descriptor
from hmmgraph.collection.intake import Intake, sound_batches
from hmmgraph.collection.lookup import Lookup
from hmmgraph.collection.sample import calibration_sample
from hmmgraph.errors import CollectionError
from hmmgraph.graph.database import value
from hmmgraph.graph.files import stage
from hmmgraph.graph.mending import mend
from hmmgraph.graph.points import undescribed
from hmmgraph.graph.recordings import read_entries, read_songs
from hmmgraph.model.calibration import Calibration
from hmmgraph.model.entry import key_of
from hmmgraph.model.profile import profile_named
from hmmgraph.model.rehearsal import rehearse


class Rebuilding(Lookup):
    def rebuild(
        self,
        profile: str | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> int:
        """Derive nodes, tags, basis, sums and edges again from the records, with another profile or settings if given.

        Audio is read only for descriptors that are lacking; the number of recordings read is returned.
        """
        with self._writing() as writer:
            mend(writer)
        held = writer.state.profile
        chosen = held.changed(settings or {}) if held and not profile else profile_named(profile or "default", settings)
        descriptors = self._descriptors(chosen)
        analysed = self._describe(descriptors, executor=executor, progress=progress)
        with suppress(CollectionError):  # undo may bring a removed song back, but its file need not exist
            self._describe(descriptors, value(self._database, "removed_keys"), executor=executor)
        names = [descriptor.stored_as for descriptor in descriptors]
        with self._writing() as writer:
            if undescribed(writer.transaction, writer.live_keys(), names):
                raise CollectionError("another command added songs meanwhile; run 'hmmgraph rebuild' again")
            writer.update(profile=chosen, stored_as=names, building=True, calibration=None)
            writer.store(list(read_entries(writer.transaction, value(writer.transaction, "recorded_keys")).values()))
        self.calibrate()
        return analysed

    def calibrate(self, *, lazily: bool = False) -> None:
        """Refit the map from votes to probabilities, if tags have changed since it was fitted.

        `lazily` waits until the number of songs has changed by a tenth.
        """

        def fit(snapshot: Snapshot) -> tuple[str, Calibration] | None:
            state = snapshot.state
            near = state.calibration is not None and abs(state.songs - snapshot.calibration.songs) < state.songs / 10
            if state.calibrated or not state.songs or (lazily and near):
                return None
            return state.revision, rehearse(
                snapshot.profile, snapshot.space, *calibration_sample(snapshot), state.songs
            )

        if fitted := self._read(fit):
            with self._writing() as writer:
                if writer.previous_revision == fitted[0]:
                    writer.update(calibration=fitted[1].to_json(), calibrated=True)

    def _describe(
        self,
        descriptors: Sequence[Descriptor],
        keys: Sequence[int] | None = None,
        *,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> int:
        """Compute and store the descriptors that these recordings lack (default: all), and count those read."""
        [live] = self._database.run("live_keys")
        wanted = set(live["songs"] + live["candidates"] if keys is None else keys)
        lacking = {d: undescribed(self._database, wanted, [d.stored_as]) for d in descriptors}
        songs = read_songs(self._database, sorted(set().union(*lacking.values())))
        jobs = [
            Job(song.file, tuple(d for d in descriptors if key in lacking[d]))
            for key, song in songs.items()
            if song.file
        ]
        intake = Intake()
        for done in sound_batches(analyse_all(jobs, executor=executor, progress=progress), intake):
            stage(self._database, [], {key_of(analysis.id): analysis.vectors for analysis in done})
            for analysis in done:
                songs.pop(key_of(analysis.id), None)
        for song in songs.values():
            why = intake.skipped.get(song.file, "it now holds other audio") if song.file else "it has no file"
            raise CollectionError(
                f"cannot read the audio of {len(songs)} recording(s), such as {song.file or song.title} ({why});"
                " put the files back, or take the songs out with 'hmmgraph ingest --prune' or 'hmmgraph remove'"
            )
        return intake.analysed
