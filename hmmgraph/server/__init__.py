"""Finding a Neo4j server, or provisioning and running a local one."""
