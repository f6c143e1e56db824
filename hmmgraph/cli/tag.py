"""`hmmgraph tag`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hmmgraph.cli.common import (
    AsJson,
    Facet,
    Home,
    Settings,
    finish,
    open_collection,
    pairs,
    plain,
    print_json,
    print_table,
    song_name,
)
from hmmgraph.errors import InputError

if TYPE_CHECKING:
    from hmmgraph import Explanation, Tagging

_VOTERS_SHOWN = 5


def tag(
    clips: Annotated[list[Path], typer.Argument(metavar="CLIP...", help="Audio files and folders.")],
    top: Annotated[int | None, typer.Option(metavar="N", min=1, help="The N likeliest tags.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every tag of the vocabulary.")] = False,
    facet: Facet = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the songs and paths behind each tag.")] = False,
    settings: Settings = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Propose tags for clips. A score is the probability that the tag is right."""
    if top and everything:
        raise InputError("give --top or --all, not both")
    skipped: dict[Path, str] = {}
    tagged = 0
    with open_collection(home) as collection:
        for tagging in collection.tag_files(
            clips,
            top="all" if everything else top,
            facet=facet,
            explain=explain,
            settings=pairs(settings, "--set"),
            skipped=skipped,
        ):
            if as_json:
                print_json(tagging.to_json())
            else:
                print(plain(tagging.file))
                show(tagging, by_facet=not (top or everything))
            tagged += 1
    if not tagged and len(skipped) == 1:
        [(path, reason)] = skipped.items()
        raise InputError(f"cannot tag {path}: {reason}")
    finish(skipped)


def show(tagging: "Tagging", *, by_facet: bool = True) -> None:
    if tagging.unfamiliar:
        print("  This sounds unfamiliar: it is unlike the collection's songs, so no tag is likely.")
    elif not tagging.tags:
        print("  No tag is likely enough to propose; --top 5 shows the best guesses.")
    proposals = sorted(tagging.tags, key=lambda proposal: proposal.facet) if by_facet else tagging.tags
    width = max((len(proposal.tag) for proposal in proposals), default=0)
    for proposal in proposals:
        note = "  general tag, not from your collection" if proposal.general else ""
        print(f"  {plain(proposal.tag):{width}}  {proposal.score:.2f}{note}")
        if proposal.explanation:
            _explain(proposal.explanation)


def _explain(why: "Explanation") -> None:
    parts = ", ".join(f"{name} {part:+.2f}" for name, part in why.parts.items())
    print(f"      vote {why.vote:.1%}; log-odds: {parts}")
    rows = [
        (f"{voter.share:6.1%}", song_name(voter.song), " > ".join(["clip", *(song.title for song in voter.path)]))
        for voter in why.voters[:_VOTERS_SHOWN]
    ]
    if rest := why.voters[_VOTERS_SHOWN:]:
        rows.append((f"{sum(voter.share for voter in rest):6.1%}", f"{len(rest)} more", ""))
    print_table(rows, indent=6)


COMMANDS = (tag,)
