apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "rdmasim.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "rdmasim.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "rdmasim.labels" . | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: host
        rdmasim/adapters: "false"
        # A new host file makes new pods.
        checksum/host-file: {{ sha256sum .Values.hostFile | quote }}
    spec:
      # The host reads the memory of the pods' processes, and the node's netdevs.
      hostPID: true
      hostNetwork: true
      automountServiceAccountToken: false
      # The pod restores the node as it ends, which takes a restart of containerd.
      terminationGracePeriodSeconds: 120
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ .Values.priorityClassName | default "" | toJson }}
      containers:
        - name: host
          {{- include "rdmasim.container" . | nindent 10 }}
          command:
            - rdmasim
            - serve
            - --socket=$(RDMASIM_SOCKET)
            - --node=$(NODE_NAME)
            - --host={{ if .Values.hostFile }}/etc/rdmasim/host.yaml{{ else }}{{ .Values.host }}{{ end }}
          env:
            # This is the node's /run. A volume would leave a directory behind there.
            - name: RDMASIM_SOCKET
              value: /proc/1/root/run/rdmasim.sock
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          # This waits for the installer too. That container has entered the mounts of the node, so
          # no command of the image can run in it.
          readinessProbe:
            exec:
              command: [rdmasim, cri, check, --from-pod, {{ print "--directory=" .Values.directory | toJson }}]
            periodSeconds: 3
            timeoutSeconds: 6
          # The pods of the node wait for a host that hangs, and go on once it has been killed.
          livenessProbe:
            exec:
              command: [rdmasim, ctl, status]
            periodSeconds: 10
            timeoutSeconds: 6
            failureThreshold: 6
            terminationGracePeriodSeconds: 2
          resources: {{ toJson .Values.resources }}
          {{- if .Values.hostFile }}
          volumeMounts: [{name: host-file, mountPath: /etc/rdmasim, readOnly: true}]
          {{- end }}
        - name: installer
          {{- include "rdmasim.container" . | nindent 10 }}
          command:
            - rdmasim
            - cri
            - keep
            - --from-pod
            - --directory={{ .Values.directory }}
            - {{ include "rdmasim.word" (print "--config=" .Values.containerd.config) }}
            - {{ include "rdmasim.word" (print "--containerd=" .Values.containerd.program) }}
            {{- range .Values.containerd.restartCommand }}
            - {{ include "rdmasim.word" (print "--restart=" .) }}
            {{- end }}
            {{- if .Values.defaultRuntime.enabled }}
            - --default
            {{- range .Values.defaultRuntime.exceptNamespaces }}
            - {{ include "rdmasim.word" (print "--except=" .) }}
            {{- end }}
            {{- end }}
      {{- if .Values.hostFile }}
      volumes: [{name: host-file, configMap: {name: {{ .Release.Name | quote }}}}]
      {{- end }}
