"""The agent: its prompts, its tools and its transcript."""
