"""Talks to a port of a pod, through the API server's proxy or port-forward. No credential reaches the pod."""
