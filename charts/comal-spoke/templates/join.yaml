{{- if .Values.join.token }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "comal-spoke.fullname" . }}-join
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "comal-spoke.labels" . | nindent 4 }}
data:
  {{ .Values.join.key | quote }}: {{ .Values.join.token | trim | b64enc | quote }}
{{- end }}
