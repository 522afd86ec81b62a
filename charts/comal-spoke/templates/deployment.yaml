apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "comal-spoke.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "comal-spoke.labels" . | nindent 4 }}
spec:
  # Two spokes must never work side by side. Runners ride out the gap.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "comal-spoke.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "comal-spoke.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # A new token restarts the spoke.
        checksum/join: {{ .Values.join.token | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "comal-spoke.fullname" . }}
      enableServiceLinks: false
      {{- include "comal-spoke.podSettings" . | nindent 6 }}
      containers:
        - name: spoke
          image: {{ include "comal-spoke.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --executor=pod
            - --data-dir=/var/lib/comal
            - --namespace=$(POD_NAMESPACE)
            - --runner-listen=0.0.0.0:9443
            - --runner-address={{ include "comal-spoke.fullname" . }}.{{ .Release.Namespace }}.svc:9443
            - {{ printf "--runner-image=%s" (.Values.runner.image | default (include "comal-spoke.image" .)) | quote }}
            - --runner-image-pull-policy={{ .Values.image.pullPolicy }}
            - --hub-may={{ .Values.hub.may }}
            {{- if .Values.hub.withholdValues }}
            - --withhold-values
            {{- end }}
            {{- range $name, $value := .Values.engines }}
            {{- if $value }}
            - {{ printf "--%s=%s" (kebabcase $name) $value | quote }}
            {{- end }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- with include "comal-spoke.joinSecret" . }}
            - name: COMAL_JOIN
              valueFrom:
                secretKeyRef:
                  name: {{ quote . }}
                  key: {{ $.Values.join.key | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: runners, containerPort: 9443}
          # The port opens once the spoke is ready, with or without its hub.
          readinessProbe:
            tcpSocket: {port: runners}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/comal}
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/comal}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: data
          {{- include "comal-spoke.dataVolume" . | nindent 10 }}
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
