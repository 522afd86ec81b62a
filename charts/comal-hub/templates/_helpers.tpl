{{- define "comal-hub.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* Short enough for a suffix to fit in a DNS label. */}}
{{- define "comal-hub.fullname" -}}
{{- $name := include "comal-hub.name" . -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- .Values.fullnameOverride | default $full | trunc 57 | trimSuffix "-" -}}
{{- end }}

{{- define "comal-hub.selectorLabels" -}}
app.kubernetes.io/name: {{ include "comal-hub.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "comal-hub.labels" -}}
{{ include "comal-hub.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/part-of: comal
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "comal-hub.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The values that go into the pod's spec as they are. */}}
{{- define "comal-hub.podSettings" -}}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Not empty if the pod keeps nothing of its own. */}}
{{- define "comal-hub.isStateless" -}}
{{- if and .Values.database.existingSecret .Values.secrets.existingSecret -}}
true
{{- else if gt (int .Values.replicas) 1 -}}
{{- fail "more than one replica needs database.existingSecret and secrets.existingSecret" -}}
{{- end -}}
{{- end }}

{{- define "comal-hub.dataVolume" -}}
{{- if and (not (include "comal-hub.isStateless" .)) (or .Values.persistence.enabled .Values.persistence.existingClaim) -}}
persistentVolumeClaim:
  claimName: {{ .Values.persistence.existingClaim | default (include "comal-hub.fullname" .) | quote }}
{{- else -}}
emptyDir: {}
{{- end }}
{{- end }}

{{- define "comal-hub.advertise" -}}
{{- $service := printf "%s-grpc.%s.svc:%v" (include "comal-hub.fullname" .) .Release.Namespace .Values.service.grpc.port -}}
{{- $ingress := .Values.ingress.grpc -}}
{{- .Values.advertise | default (ternary (printf "%s:443" $ingress.host) $service $ingress.enabled) -}}
{{- end }}

{{/* One --spoke-set for each leaf of `values`, whether its keys are dotted or nested. */}}
{{- define "comal-hub.spokeSetArgs" -}}
{{- range $key, $value := .values }}
{{- $path := printf "%s%s" $.prefix $key }}
{{- if kindIs "map" $value }}
{{- include "comal-hub.spokeSetArgs" (dict "prefix" (printf "%s." $path) "values" $value) }}
{{- else if kindIs "slice" $value }}
{{- fail (printf "spoke.set.%s is a list; give each item a key of its own, such as \"%s[0].name\"" $path $path) }}
{{- else if regexMatch "[,[:cntrl:]]" (printf "%s%v" $path $value) }}
{{- fail (printf "spoke.set.%s has a comma or a line break; give each item of a list a key of its own, such as \"%s[0]\"" $path $path) }}
{{- else }}
- {{ printf "--spoke-set=%s=%s" $path (ternary $value (toJson $value) (kindIs "string" $value)) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- define "comal-hub.scheme" -}}
{{- if .Values.tls.existingSecret }}https{{ else }}http{{ end -}}
{{- end }}

{{/* The Service's, and so the job's in Prometheus. */}}
{{- define "comal-hub.metricsName" -}}
{{- include "comal-hub.fullname" . | trunc 55 | trimSuffix "-" }}-metrics
{{- end }}

{{/* The variables for sign-in and TLS. One that is not set keeps the hub's default. */}}
{{- define "comal-hub.accessEnv" -}}
{{- $oidc := .Values.oidc }}
{{- if and (or $oidc.issuer $oidc.clientId $oidc.existingSecret) (not (and $oidc.issuer $oidc.clientId .Values.publicUrl)) }}
{{- fail "single sign-on needs oidc.issuer, oidc.clientId and publicUrl" }}
{{- end }}
{{- $variables := dict "COMAL_PUBLIC_URL" .Values.publicUrl "COMAL_OIDC_ISSUER" $oidc.issuer "COMAL_OIDC_CLIENT_ID" $oidc.clientId }}
{{- $_ := set $variables "COMAL_OIDC_SCOPES" (join "," $oidc.scopes) }}
{{- $_ := set $variables "COMAL_OIDC_USERNAME_CLAIM" $oidc.usernameClaim }}
{{- $_ := set $variables "COMAL_OIDC_GROUPS_CLAIM" $oidc.groupsClaim }}
{{- range $name, $value := $variables }}
{{- if $value }}
- {name: {{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}
{{- with $oidc.existingSecret }}
- name: COMAL_OIDC_CLIENT_SECRET
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: clientSecret}
{{- end }}
{{- if .Values.tls.existingSecret }}
- {name: COMAL_TLS_CERT, value: /etc/comal/tls/tls.crt}
- {name: COMAL_TLS_KEY, value: /etc/comal/tls/tls.key}
{{- end }}
{{- if .Values.caBundle.existingConfigMap }}
- {name: COMAL_CA_BUNDLE, value: {{ printf "/etc/comal/ca-bundle/%s" .Values.caBundle.key | quote }}}
{{- end }}
{{- end }}
