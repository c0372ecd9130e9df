"""A panel of models that votes on criteria that have no check."""
