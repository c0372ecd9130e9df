"""Generated rubrics: audit rows, mining, storage and the client."""
