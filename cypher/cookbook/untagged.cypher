// What has no validated tag yet, or none in the facet that is named.
WITH '*' /* facet */ AS facet
MATCH (s:Song|Candidate) WHERE NOT EXISTS {
  (s)-[given:TAGGED]->(t:Tag) WHERE given.source <> 'automatic' AND facet IN ['*', t.facet]
}
RETURN s.title AS title, s.artist AS artist, s.id AS id, head([(f:File)-[:HOLDS]->(s) | f.path]) AS file
ORDER BY artist, title, id
