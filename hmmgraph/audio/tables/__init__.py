"""Tags that are kept outside the audio files: in tables, playlists and folder names."""

from hmmgraph.audio.tables.folders import folder_tags
from hmmgraph.audio.tables.rows import Row
from hmmgraph.audio.tables.sources import TagSource, read_labels, read_tag_source

__all__ = ["Row", "TagSource", "folder_tags", "read_labels", "read_tag_source"]
