"""Access to a Kubernetes cluster: login, requests, masked reads and Helm."""
