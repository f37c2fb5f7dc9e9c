apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: rdmasim
  labels: {{- include "rdmasim.labels" . | nindent 4 }}
handler: rdmasim
{{- with .Values.nodeSelector }}
scheduling:
  nodeSelector: {{ toJson . }}
{{- end }}
