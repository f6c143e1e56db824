"""The commands that record a person's decisions."""

from typing import Annotated

import typer

from hmmgraph.cli.common import (
    AsJson,
    Facet,
    Home,
    counted,
    open_collection,
    plain,
    print_json,
    print_table,
    say,
    song_name,
)

SongName = Annotated[str, typer.Argument(metavar="SONG", help="A path, an id, or an unambiguous part of a title.")]
Tags = list[str] | None


def accept(
    song: Annotated[
        str | None, typer.Argument(metavar="[SONG]", help="A file, a folder, an id, or an unambiguous part of a title.")
    ] = None,
    tags: Annotated[Tags, typer.Option("--tag", metavar="TAG", help="A right tag. Default: those proposed.")] = None,
    reject: Annotated[Tags, typer.Option(metavar="TAG", help="A wrong tag.")] = None,
    album: Annotated[str | None, typer.Option(metavar="NAME", help="Every track of this album.")] = None,
    facet: Facet = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Validate a song's tags, so that it votes from now on."""
    with open_collection(home) as collection:
        accepted = collection.accept(song, tags=tags or None, reject=reject or (), album=album, facet=facet)
        collection.calibrate(lazily=True)
    for one in accepted:
        if as_json:
            print_json({"id": one.song.id, "title": one.song.title, "accepted": one.tags, "rejected": one.rejected})
        else:
            verdicts = [
                f"{verb} {'; '.join(said)}"
                for verb, said in (("accepted", one.tags), ("rejected", one.rejected))
                if said
            ]
            print(plain(f"{song_name(one.song)}: {', '.join(verdicts) or 'nothing to propose'}"))


def edit(
    song: SongName,
    add: Annotated[Tags, typer.Option(metavar="TAG", help="A tag to add.")] = None,
    drop: Annotated[
        Tags, typer.Option("--remove", metavar="TAG", help="A tag to take off. It counts as rejected.")
    ] = None,
    home: Home = None,
) -> None:
    """Fix a song's tags, and show them."""
    with open_collection(home) as collection:
        changed = collection.accept(song, tags=add or (), reject=drop or ()) if add or drop else []
        for one in [one.song for one in changed] or [collection.song(song)]:
            print(f"{song_name(one)} ({one.id})")
            print_table([*one.sources.items(), *((tag, "rejected") for tag in sorted(one.rejected))], indent=2)


def queue(
    facet: Facet = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 20,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List songs to review, those that teach the most first."""
    with open_collection(home) as collection:
        songs = collection.queue(facet, count=top)
    if as_json:
        for song in songs:
            print_json({"id": song.id, "file": song.file, "title": song.title, "artist": song.artist})
    elif songs:
        print_table([(song.id, song_name(song)) for song in songs])
    else:
        say("Nothing is waiting for review.")


def autotag(
    facet: Facet = None,
    above: Annotated[float, typer.Option(metavar="P", min=0, max=1, help="The least probability of a tag.")] = 0.5,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the expected precision and store nothing.")] = False,
    home: Home = None,
) -> None:
    """Tag the whole queue. Automatic tags never vote."""
    with open_collection(home) as collection:
        plan = collection.plan_autotag(facet, above=above, progress=True)
        if plan.count:
            print(
                f"Expected precision {plan.precision:.0%}: {counted(plan.count, 'tag')}"
                f" for {plan.songs:,} of {counted(len(plan.tags), 'waiting song')}.",
                flush=True,
            )
        else:
            print(f"No tag reaches {above:g} for any of {counted(len(plan.tags), 'waiting song')}.")
        if not dry_run and collection.autotag(plan):
            print("Stored as automatic tags; 'hmmgraph undo' takes them back.")


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    home: Home = None,
) -> None:
    """Rename a tag everywhere. If NEW exists, the two merge."""
    merge([old], new, home)


def merge(
    old: Annotated[list[str], typer.Argument(metavar="OLD...")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    home: Home = None,
) -> None:
    """Merge tags into the last one named."""
    with open_collection(home) as collection:
        print(f"Changed {counted(collection.rename(old, new), 'song')}.")


def remove(song: SongName, home: Home = None) -> None:
    """Take a song out of the graph. Its file is not touched."""
    with open_collection(home) as collection:
        print(f"Removed {song_name(collection.remove(song))}.")


def undo(home: Home = None) -> None:
    """Take back the latest decision."""
    with open_collection(home) as collection:
        print(plain(f"Undone: {collection.undo()}."))


COMMANDS = (accept, edit, queue, autotag, rename, merge, remove, undo)
