"""Pure helpers for Kubernetes objects: fields, selectors, quantities and references."""
