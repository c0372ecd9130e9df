"""Reads Kubernetes manifests, and derives acceptance criteria from them."""
