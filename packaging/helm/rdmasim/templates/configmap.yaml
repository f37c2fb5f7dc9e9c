{{- if .Values.hostFile }}
{{- if not (contains ":" .Values.hostFile) }}
{{- fail "hostFile is the text of a host file, and not its name: give --set-file hostFile=FILE" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "rdmasim.labels" . | nindent 4 }}
# As binary data the file arrives byte for byte, so its messages have the right lines.
binaryData:
  host.yaml: {{ b64enc .Values.hostFile | quote }}
{{- end }}
