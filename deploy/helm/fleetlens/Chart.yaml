apiVersion: v2
name: fleetlens
description: What every workload did with its accelerators, even after the nodes are gone
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
