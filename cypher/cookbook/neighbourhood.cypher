// A song, its nearest songs and their tags, for Browser to draw.
WITH '' /* song */ AS song
MATCH (s:Song|Candidate) WHERE s.id = song OR toLower(s.title) CONTAINS toLower(song)
WITH s ORDER BY s.title, s.id LIMIT 1
OPTIONAL MATCH (s)-[r:SOUNDS_LIKE]->(near:Song)
WITH s, r, near ORDER BY r.similarity DESC LIMIT 8 /* top */
WITH s, collect(r) AS links, collect(near) AS nearest
RETURN s AS song, nearest, links, [n IN [s] + nearest | [p = (n)-[:TAGGED]->(:Tag) | p]] AS tags
