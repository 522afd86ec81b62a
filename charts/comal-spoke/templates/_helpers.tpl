{{- define "comal-spoke.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* Short enough for a suffix to fit in a DNS label. */}}
{{- define "comal-spoke.fullname" -}}
{{- $name := include "comal-spoke.name" . -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- .Values.fullnameOverride | default $full | trunc 57 | trimSuffix "-" -}}
{{- end }}

{{- define "comal-spoke.selectorLabels" -}}
app.kubernetes.io/name: {{ include "comal-spoke.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "comal-spoke.labels" -}}
{{ include "comal-spoke.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/part-of: comal
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "comal-spoke.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The values that go into the pod's spec as they are. */}}
{{- define "comal-spoke.podSettings" -}}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "comal-spoke.dataVolume" -}}
{{- if or .Values.persistence.enabled .Values.persistence.existingClaim -}}
persistentVolumeClaim:
  claimName: {{ .Values.persistence.existingClaim | default (include "comal-spoke.fullname" .) | quote }}
{{- else -}}
emptyDir: {}
{{- end }}
{{- end }}

{{/* The name of the Secret with the join token, if there is one. */}}
{{- define "comal-spoke.joinSecret" -}}
{{- if and .Values.join.token .Values.join.existingSecret -}}
{{- fail "join.token and join.existingSecret are both set; keep one" -}}
{{- else if .Values.join.token -}}
{{ include "comal-spoke.fullname" . }}-join
{{- else -}}
{{ .Values.join.existingSecret }}
{{- end -}}
{{- end }}
