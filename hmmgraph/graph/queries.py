"""The named queries that the code runs, from `cypher/internal`."""

import re
from functools import cache

from hmmgraph.resources import resource_folder


@cache
def named_queries() -> dict[str, str]:
    """Each query under the name in the `// name:` line above it."""
    queries: dict[str, str] = {}
    for path in sorted((resource_folder("cypher") / "internal").glob("*.cypher")):
        _, *parts = re.split(r"^// name: (\w+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        queries |= zip(parts[::2], map(str.strip, parts[1::2]), strict=True)
    return queries
