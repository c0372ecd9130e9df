"""Model calls through litellm, and the loop that runs tools."""
