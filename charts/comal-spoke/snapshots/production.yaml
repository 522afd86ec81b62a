---
# Source: comal-spoke/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: comal-spoke
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
---
# Source: comal-spoke/templates/join.yaml
apiVersion: v1
kind: Secret
metadata:
  name: comal-spoke-join
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
data:
  "token": "ZXhhbXBsZQ=="

---
# Source: comal-spoke/templates/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: comal-spoke
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: "fast"
  resources:
    requests:
      storage: "10Gi"

---
# Source: comal-spoke/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories, terraformlayers]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformruns]
    verbs: [get, list, watch, patch, update, create, delete]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories/status, terraformlayers/status, terraformruns/status]
    verbs: [get, patch, update]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories/finalizers, terraformlayers/finalizers, terraformruns/finalizers]
    verbs: [update]
  # Runners.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # One run at a time for each layer.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, delete]
  # Git credentials, the spoke's own keys, and the state of layers that declare no backend.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # A runner proves which pod it is with a token bound to that pod.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
# Source: comal-spoke/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-view
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories, terraformlayers, terraformruns]
    verbs: [get, list, watch]
---
# Source: comal-spoke/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-edit
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories, terraformlayers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  # Users approve and cancel a run by annotating it. Only the spoke creates runs or writes a status.
  - apiGroups: [terraform.comal.dev]
    resources: [terraformruns]
    verbs: [get, list, watch, patch]

---
# Source: comal-spoke/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: comal-spoke
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: comal-spoke
subjects:
  - kind: ServiceAccount
    name: comal-spoke
    namespace: "comal-system"

---
# Source: comal-spoke/templates/service.yaml
# Runner pods fetch their work and report through this.
apiVersion: v1
kind: Service
metadata:
  name: comal-spoke
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  selector:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
  ports:
    - {name: runners, port: 9443, targetPort: runners, appProtocol: tls}

---
# Source: comal-spoke/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: comal-spoke
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  # Two spokes must never work side by side. Runners ride out the gap.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: "comal-spoke"
      app.kubernetes.io/instance: "comal-spoke"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: comal-spoke
        app.kubernetes.io/managed-by: Helm
        app.kubernetes.io/name: comal-spoke
        app.kubernetes.io/part-of: comal
        app.kubernetes.io/version: 0.1.0
        helm.sh/chart: comal-spoke-0.1.0
      annotations:
        # A new token restarts the spoke.
        checksum/join: "50d858e0985ecc7f60418aaf0cc5ab587f42c2570a884095a9e8ccacd0f6545c"
    spec:
      serviceAccountName: comal-spoke
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - key: system
        operator: Exists
      containers:
        - name: spoke
          image: "registry.example.com/comal-spoke:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --executor=pod
            - --data-dir=/var/lib/comal
            - --namespace=$(POD_NAMESPACE)
            - --runner-listen=0.0.0.0:9443
            - --runner-address=comal-spoke.comal-system.svc:9443
            - "--runner-image=registry.example.com/runner:1"
            - --runner-image-pull-policy=IfNotPresent
            - --hub-may=plan
            - --withhold-values
            - "--opentofu-releases=https://mirror.example.com/opentofu"
            - "--terraform-releases=https://mirror.example.com/terraform"
            - "--terraform-version=1.15.5"
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: COMAL_JOIN
              valueFrom:
                secretKeyRef:
                  name: "comal-spoke-join"
                  key: "token"
          ports:
            - {name: runners, containerPort: 9443}
          # The port opens once the spoke is ready, with or without its hub.
          readinessProbe:
            tcpSocket: {port: runners}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /var/lib/comal}
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/comal}
            - mountPath: /etc/ssl/certs
              name: ca
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: "comal-spoke"
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - configMap:
            name: ca
          name: ca
