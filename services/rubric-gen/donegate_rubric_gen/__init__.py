"""The rubric-gen service: generates rubrics from audit rows, and serves the rubric library."""
