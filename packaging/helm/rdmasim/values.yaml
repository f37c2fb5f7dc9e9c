# The image that the Containerfile builds. It must hold the static program, on its PATH.
image:
  repository: rdmasim
  tag: latest
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A built-in host, as `rdmasim hosts` lists them.
host: demo
# The text of a host file, which is used instead: --set-file hostFile=node.yaml
hostFile: ""

defaultRuntime:
  # Give the adapters to every new pod, and not only to those with `runtimeClassName: rdmasim`.
  enabled: false
  # The pods of these namespaces still have to ask.
  exceptNamespaces: [kube-system]

# These paths and programs are the node's.
containerd:
  config: /etc/containerd/config.toml
  program: containerd
  restartCommand: [systemctl, restart, containerd]
# The wrapper's files go here. Programs must be allowed to run from it.
directory: /opt/rdmasim

# Which nodes get a host. A pod of the RuntimeClass is scheduled only on nodes with these labels.
nodeSelector: {}
tolerations: []
priorityClassName: ""
# For the container that serves the host.
resources: {}
