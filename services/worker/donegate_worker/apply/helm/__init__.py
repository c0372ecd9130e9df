"""Plans and makes writes through Helm."""
