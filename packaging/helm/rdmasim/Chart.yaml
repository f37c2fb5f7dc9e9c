apiVersion: v2
name: rdmasim
description: Simulated RDMA adapters for the pods of a cluster whose nodes run containerd
version: 0.2.0
appVersion: 0.2.0
