// Every node that hmmgraph makes is a Song, a Tag, or has a label that starts with Hg.
// Constraints on other common labels (File, Candidate) could reject someone else's nodes.
CREATE CONSTRAINT hg_collection IF NOT EXISTS FOR (n:HgCollection) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT hg_recording_key IF NOT EXISTS FOR (n:HgRecording) REQUIRE n.key IS UNIQUE;
CREATE CONSTRAINT hg_song_id IF NOT EXISTS FOR (n:Song) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT hg_analysis_key IF NOT EXISTS FOR (n:HgAnalysis) REQUIRE n.key IS UNIQUE;
CREATE CONSTRAINT hg_file_path IF NOT EXISTS FOR (n:HgFile) REQUIRE n.path IS UNIQUE;
CREATE CONSTRAINT hg_tag IF NOT EXISTS FOR (n:Tag) REQUIRE n.tag IS UNIQUE;
CREATE TEXT INDEX hg_analysis_title IF NOT EXISTS FOR (n:HgAnalysis) ON (n.search);
MERGE (c:HgCollection {name: 'hmmgraph'}) ON CREATE SET c.revision = '', c.state = '{}';
