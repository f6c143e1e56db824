// A song, its nearest songs and the tags that they share, for Browser to draw.
WITH '' /* song */ AS song
MATCH (s:Song|Candidate) WHERE s.id = song OR toLower(s.title) CONTAINS toLower(song)
WITH s ORDER BY s.title, s.id LIMIT 1
OPTIONAL MATCH (s)-[r:SOUNDS_LIKE]->(near:Song)
WITH s, r, near ORDER BY r.similarity DESC LIMIT 5 /* top */
WITH s, collect(r) AS links, collect(near) AS nearest
RETURN s AS song, nearest, links, [n IN [s] + nearest | [p = (n)-[:TAGGED]->(t:Tag)
  WHERE n = s OR any(m IN [s] + nearest WHERE m <> n AND EXISTS { (m)-[:TAGGED]->(t) }) | p]] AS tags
