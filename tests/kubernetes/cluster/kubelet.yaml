apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Nobody else is on the node's network.
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
seccompDefault: true

# The node is a set of namespaces, and not a machine.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: /run/cluster/volumes

# A container that fails is tried again soon.
syncFrequency: 3s
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 2s}
