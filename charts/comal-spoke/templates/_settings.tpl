{{/* How values become the spoke's flags, environment and files. */}}

{{/* A flag with no value is left out. */}}
{{- define "comal-spoke.flags" -}}
executor: pod
data-dir: /var/lib/comal
namespace: $(POD_NAMESPACE)
pod-name: $(POD_NAME)
lease-duration: {{ toJson .Values.leaderElection.leaseDuration }}
monitor-listen: 0.0.0.0:8080
runner-listen: 0.0.0.0:9443
runner-address: {{ include "comal-spoke.fullname" . }}.{{ .Release.Namespace }}.svc:9443
runner-image: {{ .Values.runner.image | default (include "comal-spoke.image" .) | toJson }}
runner-image-pull-policy: {{ .Values.image.pullPolicy }}
runner-start-timeout: {{ toJson .Values.runner.startTimeout }}
retry-delay: {{ toJson .Values.runner.retryDelay }}
max-runners: {{ int .Values.maxRunners | quote }}
cluster-name: {{ toJson .Values.join.clusterName }}
hub-may: {{ .Values.hub.may }}
{{- range list "namespaces" "repositories" "serviceAccounts" "grants" }}
hub-{{ kebabcase . }}: {{ get $.Values.hub . | join "," | toJson }}
{{- end }}
hub-proxy: {{ toJson .Values.hub.proxy }}
defaults: /etc/comal/defaults.yaml
store: {{ toJson .Values.store.url }}
store-endpoint: {{ toJson .Values.store.endpoint }}
store-path-style: {{ toJson .Values.store.pathStyle }}
store-retention: {{ toJson .Values.store.retention }}
{{- range $name, $value := .Values.engines }}
{{ kebabcase $name }}: {{ toJson $value }}
{{- end }}
{{- if not .Values.providers.cache }}
provider-cache: false
{{- end }}
provider-registries: {{ join "," .Values.providers.registries | toJson }}
provider-mirror: {{ toJson .Values.providers.mirror }}
{{- with .Values.downloadCacheMib }}
download-cache-mib: {{ int . | quote }}
{{- end }}
credential-namespaces: {{ join "," .Values.git.credentialNamespaces | toJson }}
fetch-grace: {{ toJson .Values.git.fetchGrace }}
watch-pause: {{ toJson .Values.watch.pause }}
watch-max-pause: {{ toJson .Values.watch.maxPause }}
{{- range $name, $value := .Values.pullRequests }}
pull-{{ kebabcase $name }}: {{ toJson $value }}
{{- end }}
{{- if .Values.webhooks.enabled }}
webhook-listen: 0.0.0.0:8082
{{- end }}
{{- if .Values.git.knownHosts }}
known-hosts: /etc/comal/known_hosts
{{- end }}
{{- if and .Values.caBundle.pem .Values.caBundle.existingConfigMap }}
{{- fail "caBundle.pem and caBundle.existingConfigMap are both set; keep one" }}
{{- else if or .Values.caBundle.pem .Values.caBundle.existingConfigMap }}
ca-bundle: /etc/comal/ca.crt
{{- end }}
{{- end }}

{{/* In both cases, since programs differ in which they read. */}}
{{- define "comal-spoke.proxyEnv" -}}
{{- with .Values.proxy }}
{{- if or .http .https }}
{{- $cluster := list "localhost" "127.0.0.1" ".svc" ".cluster.local" "$(KUBERNETES_SERVICE_HOST)" }}
{{- $identity := list "169.254.169.254" "169.254.170.23" "metadata.google.internal" }}
{{- $direct := concat $cluster $identity (.noProxy | default list) | join "," }}
{{- range $name, $value := dict "http_proxy" .http "https_proxy" .https "no_proxy" $direct }}
{{- if $value }}
- {name: {{ upper $name }}, value: {{ toJson $value }}}
- {name: {{ $name }}, value: {{ toJson $value }}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the chart's variables and the user's, which replace any of the same name. */}}
{{- define "comal-spoke.mergeEnv" -}}
{{- $own := index . 1 | default list }}
{{- $names := list }}
{{- range $own }}{{ $names = append $names .name }}{{ end }}
{{- $kept := list }}
{{- range index . 0 }}{{ if not (has .name $names) }}{{ $kept = append $kept . }}{{ end }}{{ end }}
{{- concat $kept $own | default list | toYaml }}
{{- end }}

{{- define "comal-spoke.env" -}}
{{- /* glibc would give each passing thread an arena, and keep large buffers, so memory would creep up for hours. */}}
{{- $allocator := dict "name" "GLIBC_TUNABLES" "value" "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072" }}
{{- $env := append (include "comal-spoke.proxyEnv" . | fromYamlArray) $allocator }}
{{- range $name, $value := dict "AWS_REGION" .Values.store.region "AZURE_STORAGE_ACCOUNT" .Values.store.account }}
{{- if $value }}{{ $env = append $env (dict "name" $name "value" $value) }}{{ end }}
{{- end }}
{{- include "comal-spoke.mergeEnv" (list $env .Values.extraEnv) }}
{{- end }}

{{- define "comal-spoke.defaults" -}}
{{- $defaults := .Values.defaults | default dict | deepCopy }}
{{- with include "comal-spoke.proxyEnv" . | fromYamlArray }}
{{- $runner := $defaults.overrideRunnerSpec | default dict }}
{{- $env := include "comal-spoke.mergeEnv" (list . $runner.env) | fromYamlArray }}
{{- $_ := set $defaults "overrideRunnerSpec" (set $runner "env" $env) }}
{{- end }}
{{- toYaml $defaults }}
{{- end }}
