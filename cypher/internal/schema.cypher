// name: survey
// The migrations applied, and whether someone else keeps songs or tags here. Counts by label cost nothing.
CALL () { MATCH (m:HgMigration) RETURN collect([m.version, m.checksum]) AS applied }
CALL () { MATCH (n:Song) RETURN count(n) AS songs }
CALL () { MATCH (n:HgVoter) RETURN count(n) AS voters }
RETURN applied, songs <> voters AS uneven, EXISTS { MATCH (t:Tag) WHERE NOT t:HgTag } AS foreign

// name: foreign_songs
RETURN EXISTS { MATCH (s:Song) WHERE NOT s:HgRecording } AS foreign

// name: lock_constraint
CREATE CONSTRAINT hg_lock IF NOT EXISTS FOR (n:HgLock) REQUIRE n.name IS UNIQUE

// name: lock
// Held until its transaction ends, which a dying client's does.
MERGE (l:HgLock {name: 'writer'}) SET l.held = true

// name: create_lock
MERGE (:HgLock {name: 'writer'})

// name: record_migration
MERGE (m:HgMigration {version: $version}) SET m.name = $name, m.checksum = $checksum
