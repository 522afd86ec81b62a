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
# Source: comal-spoke/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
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
data:
  defaults.yaml: |
    {}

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
    resources: [terraformrepositories]
    verbs: [get, list, watch]
  # It annotates any layer, and writes those of discovery and of the hub's layer sets.
  - apiGroups: [terraform.comal.dev]
    resources: [terraformlayers]
    verbs: [get, list, watch, patch, update, create]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformfreezes]
    verbs: [get, list, watch, create, delete]
  # It patches one only in a dry run, to see that the admission policy is in force.
  - apiGroups: [terraform.comal.dev]
    resources: [terraformoverrides]
    verbs: [get, list, watch, patch]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformpolicies]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformruns, terraformpullrequests]
    verbs: [get, list, watch, patch, create, delete]
  - apiGroups: [terraform.comal.dev]
    resources:
      - terraformrepositories/status
      - terraformlayers/status
      - terraformruns/status
      - terraformoverrides/status
      - terraformpullrequests/status
    verbs: [get, patch, update]
  - apiGroups: [terraform.comal.dev]
    resources: [terraformrepositories/finalizers, terraformlayers/finalizers, terraformruns/finalizers, terraformpullrequests/finalizers]
    verbs: [update]
  # Runners.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # One run at a time for each layer, and one leader.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, delete]
  # Git credentials, outputs, the spoke's own keys, and the state of layers that declare no backend.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  # The host keys that Burrito's tenants already have.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [burrito-ssh-known-hosts]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # A runner proves which pod it is with a token bound to that pod.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # A layer is told only of objects that its own service account may read.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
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
    resources:
      - terraformrepositories
      - terraformlayers
      - terraformruns
      - terraformpullrequests
      - terraformfreezes
      - terraformoverrides
      - terraformpolicies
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
  # Users cancel a run by annotating it. Only the spoke creates runs or writes a status.
  - apiGroups: [terraform.comal.dev]
    resources: [terraformruns]
    verbs: [get, list, watch, patch]
---
# Source: comal-spoke/templates/user-roles.yaml
# No built-in role includes it. The admission policy asks for the verb approve.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-approve
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformruns]
    verbs: [get, list, watch, patch, approve]
---
# Source: comal-spoke/templates/user-roles.yaml
# No built-in role includes it: bind it to those who should have it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-freeze
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformfreezes]
    verbs: [get, list, watch, create, patch, delete]
---
# Source: comal-spoke/templates/user-roles.yaml
# No built-in role includes it: bind it to those who should have it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-override
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformoverrides]
    verbs: [get, list, watch, create, patch, delete]
---
# Source: comal-spoke/templates/user-roles.yaml
# No built-in role includes it: bind it to those who should have it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: comal-spoke-policy
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
rules:
  - apiGroups: [terraform.comal.dev]
    resources: [terraformpolicies]
    verbs: [get, list, watch, create, patch, delete]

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
# Source: comal-spoke/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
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
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [comal-spoke-leader]
    verbs: [update]
---
# Source: comal-spoke/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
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
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: comal-spoke
subjects:
  - kind: ServiceAccount
    name: comal-spoke
    namespace: "comal-system"

---
# Source: comal-spoke/templates/metrics.yaml
apiVersion: v1
kind: Service
metadata:
  name: comal-spoke-metrics
  namespace: "comal-system"
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
    app.kubernetes.io/component: metrics
spec:
  # Each replica is scraped by itself, ready or not.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, appProtocol: http}

---
# Source: comal-spoke/templates/service.yaml
# Runner pods fetch their work and report through this. The leader labels its own pod.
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
    terraform.comal.dev/leader: "true"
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
  replicas: 1
  strategy:
    # A new pod stands by until the old leader hands over.
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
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
        # The spoke reads these at its start.
        checksum/join: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
        checksum/settings: "970f0afe0b662ab66002f5e3fcd5f9ca13fb6b4da8ff5c79712921d1726aeb2a"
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
      containers:
        - name: spoke
          image: "comal-spoke:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - "--data-dir=/var/lib/comal"
            - "--defaults=/etc/comal/defaults.yaml"
            - "--executor=pod"
            - "--hub-may=approve"
            - "--hub-namespaces=*"
            - "--hub-repositories=*"
            - "--lease-duration=15s"
            - "--max-runners=20"
            - "--monitor-listen=0.0.0.0:8080"
            - "--namespace=$(POD_NAMESPACE)"
            - "--pod-name=$(POD_NAME)"
            - "--retry-delay=15s"
            - "--runner-address=comal-spoke.comal-system.svc:9443"
            - "--runner-image=comal-spoke:0.1.0"
            - "--runner-image-pull-policy=IfNotPresent"
            - "--runner-listen=0.0.0.0:9443"
            - "--runner-start-timeout=10m"
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: GLIBC_TUNABLES
              value: glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072
          ports:
            - {name: runners, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
          # A standby is ready too. Neither probe depends on the hub or the bucket.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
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
            - {name: settings, mountPath: /etc/comal, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/comal}
      volumes:
        - name: data
          emptyDir: {}
        - name: settings
          projected:
            sources:
              - configMap:
                  name: comal-spoke
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}

---
# Source: comal-spoke/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: comal-spoke-approvals
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [terraform.comal.dev], apiVersions: ["*"], resources: [terraformruns], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: approves
      expression: >-
        object.metadata.?annotations[?'terraform.comal.dev/approve'].hasValue() && (oldObject == null ||
        object.metadata.?annotations[?'terraform.comal.dev/approve'] != oldObject.metadata.?annotations[?'terraform.comal.dev/approve'])
  variables:
    # DIGEST,USER,GROUP,...
    - name: value
      expression: string(object.metadata.annotations['terraform.comal.dev/approve'])
    - name: parts
      expression: variables.value.split(',')
    - name: user
      expression: request.userInfo.username.replace('%', '%25').replace(',', '%2C')
    - name: groups
      expression: request.userInfo.?groups.orValue([]).map(group, group.replace('%', '%25').replace(',', '%2C'))
    - name: advice
      expression: >-
        'write terraform.comal.dev/approve=' +
        ([variables.parts[0], variables.user] + variables.groups.filter(group, group != 'system:authenticated')).join(',')
  validations:
    - expression: size(variables.parts) < 2 || variables.parts[1] == variables.user
      message: comal records who does this, and that is not your name
      messageExpression: "'comal records who does this, and that is not your name; ' + variables.advice"
      reason: Forbidden
    - expression: >-
        authorizer.group('terraform.comal.dev').resource('terraformruns').namespace(request.namespace).name(request.name)
        .check('approve').allowed()
      message: approving needs the verb approve on terraformruns, which the ClusterRole comal-spoke-approve has
      reason: Forbidden
    - expression: size(variables.parts) >= 2
      message: an approval names its giver; write terraform.comal.dev/approve=DIGEST,USER,GROUP
      messageExpression: "'an approval names its giver; ' + variables.advice"
      reason: Forbidden
    - expression: size(variables.parts) < 3 || variables.value.split(',', 3)[2].split(',').all(group, group in variables.groups)
      message: you are not in all of those groups
      messageExpression: "'you are not in all of those groups; ' + variables.advice"
      reason: Forbidden
---
# Source: comal-spoke/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: comal-spoke-overrides
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [terraform.comal.dev], apiVersions: ["*"], resources: [terraformoverrides], operations: [CREATE, UPDATE]}
  variables:
    - name: by
      expression: object.metadata.?annotations[?'terraform.comal.dev/by'].orValue('')
  validations:
    - expression: oldObject != null || variables.by == request.userInfo.username
      messageExpression: "'comal records who does this; add the annotation terraform.comal.dev/by: ' + request.userInfo.username"
      reason: Forbidden
    - expression: oldObject == null || variables.by == oldObject.metadata.?annotations[?'terraform.comal.dev/by'].orValue('')
      message: comal records who does this, so the annotation terraform.comal.dev/by cannot change
      reason: Forbidden
---
# Source: comal-spoke/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: comal-spoke-approvals
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  policyName: comal-spoke-approvals
  validationActions: [Deny]
---
# Source: comal-spoke/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: comal-spoke-overrides
  labels:
    app.kubernetes.io/name: "comal-spoke"
    app.kubernetes.io/instance: "comal-spoke"
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/part-of: comal
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: comal-spoke-0.1.0
spec:
  policyName: comal-spoke-overrides
  validationActions: [Deny]
