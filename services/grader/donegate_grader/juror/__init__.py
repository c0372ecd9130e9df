"""The juror service: it votes on criteria that no check can decide."""
