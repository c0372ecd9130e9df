"""Small helpers that every layer uses: time, concurrency, text, YAML and masking."""
