"""One module or package for each check type."""
