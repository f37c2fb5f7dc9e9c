{{- define "rdmasim.selector" -}}
app.kubernetes.io/name: rdmasim
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rdmasim.labels" -}}
{{ include "rdmasim.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* One word of a command. Kubernetes would expand $(NAME) in it, and takes $$ for a dollar sign. */}}
{{- define "rdmasim.word" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

{{/* What both containers have. */}}
{{- define "rdmasim.container" -}}
{{- /* A tag of digits alone arrives as a number, and from a file as one with a fraction. */}}
{{- $tag := kindIs "string" .Values.image.tag | ternary .Values.image.tag (int64 .Values.image.tag) }}
image: {{ printf "%s:%v" .Values.image.repository $tag | toJson }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {privileged: true, runAsUser: 0}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
