---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformrepositories.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformRepository
    plural: terraformrepositories
    shortNames:
    - repo
    - tfr
    singular: terraformrepository
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.repository.url
      name: URL
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A git repository with Terraform code, and defaults for its layers.
        properties:
          spec:
            description: A git repository, and defaults for the layers that use it.
            properties:
              allowedNamespaces:
                description: Other namespaces whose layers may use this repository. `*` allows all.
                items:
                  type: string
                type: array
              backendConfig:
                description: >-
                  Settings for the code's backend, as with `init -backend-config`. Merged by key.
                  They are not secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              discovery:
                description: Makes a layer of each root module and Terragrunt unit. It never deletes one.
                nullable: true
                properties:
                  branch:
                    description: >-
                      The branch to look at, which the layers then follow. The default is the
                      repository's.
                    maxLength: 1024
                    type: string
                  exclude:
                    description: No folder that matches one of these globs, or lies in one that does.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  include:
                    description: >-
                      Only folders that match one of these globs, or lie in one that does. The
                      default is all.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  namePrefix:
                    description: Starts the name of each new layer, as in `infra-`.
                    maxLength: 30
                    pattern: ^([a-z0-9][-a-z0-9]*)?$
                    type: string
                  template:
                    description: What each discovered layer gets. It wins over what the repository's files say.
                    nullable: true
                    properties:
                      metadata:
                        default: {}
                        properties:
                          labels:
                            additionalProperties:
                              type: string
                            maxProperties: 50
                            type: object
                        type: object
                      spec:
                        description: |-
                          A TerraformLayer's spec, without `repository`, `inline`, `path`, `branch` and `outputs`. The spoke
                          checks it, and reports a fault in `status.discovery`.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
              driftDetection:
                description: How changes made outside Terraform are found.
                nullable: true
                properties:
                  ignore:
                    description: >-
                      Differences to leave in place, in plans and in applies. A layer's rules are
                      added to its repository's.
                    items:
                      description: All that it names must match.
                      properties:
                        attributes:
                          description: Paths as a plan shows them, such as `spec[0].replicas`. The default is all.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                        manager:
                          description: A Kubernetes field manager. The fields that it manages are left alone.
                          maxLength: 128
                          type: string
                        resource:
                          description: >-
                            An address, in which `*` stands for any text. Without an index, it means every
                            instance.
                          maxLength: 1024
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set resource or manager
                        rule: >-
                          (has(self.resource) && self.resource != '') || (has(self.manager) &&
                          self.manager != '')
                    maxItems: 100
                    type: array
                  period:
                    description: The layer is planned once per period. The default is 1h.
                    maxLength: 32
                    nullable: true
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be between 1s and 8760h
                      rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
                  watch:
                    description: Plan again as soon as one of the layer's objects in this cluster changes.
                    nullable: true
                    type: boolean
                type: object
              hooks:
                description: |-
                  Shell commands, run in order in the layer's folder. One that fails ends the run. For each step, a
                  layer's list, unless empty, replaces its repository's.
                nullable: true
                properties:
                  afterApply:
                    items:
                      type: string
                    type: array
                  afterInit:
                    items:
                      type: string
                    type: array
                  afterPlan:
                    items:
                      type: string
                    type: array
                  beforeApply:
                    items:
                      type: string
                    type: array
                  beforeInit:
                    items:
                      type: string
                    type: array
                  beforePlan:
                    items:
                      type: string
                    type: array
                type: object
              maxConcurrentRunnerPods:
                description: >-
                  The most runners at work for this repository's layers, within the spoke's own
                  cap. 0 is no limit.
                format: uint32
                maximum: 100000.0
                minimum: 0.0
                nullable: true
                type: integer
              opentofu:
                description: Use OpenTofu, which is the default.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              overrideRunnerSpec:
                description: The runner's pod, identity and environment.
                nullable: true
                properties:
                  affinity:
                    description: A layer's replaces its repository's.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  applyServiceAccountName:
                    description: In place of `serviceAccountName`, for applies and unlocks.
                    type: string
                  args:
                    description: For `command`. A layer's list, unless empty, replaces its repository's.
                    items:
                      type: string
                    type: array
                  command:
                    description: >-
                      It must end by running `comal-runner`. A layer's list, unless empty, replaces
                      its repository's.
                    items:
                      type: string
                    type: array
                  env:
                    description: >-
                      A layer's list, unless empty, replaces its repository's. Values from Secrets
                      are masked in summaries and logs.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  envFrom:
                    description: Merged by kind and name, ConfigMaps before Secrets.
                    items:
                      properties:
                        configMapRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  extraApplyArgs:
                    description: The same for `apply`.
                    items:
                      type: string
                    type: array
                  extraInitArgs:
                    description: >-
                      More arguments for `init`. A layer's list, unless empty, replaces its
                      repository's.
                    items:
                      type: string
                    type: array
                  extraPlanArgs:
                    description: The same for `plan`.
                    items:
                      type: string
                    type: array
                  image:
                    description: An image built on the spoke's, which holds `comal-runner`.
                    type: string
                  imagePullPolicy:
                    description: Always, IfNotPresent or Never.
                    pattern: ^(Always|IfNotPresent|Never)?$
                    type: string
                  imagePullSecrets:
                    description: Merged by name.
                    items:
                      description: >-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  initContainers:
                    description: >-
                      Merged by name, in order. One with no `securityContext` gets that of the
                      restricted profile.
                    items:
                      properties:
                        args:
                          items:
                            type: string
                          type: array
                        command:
                          items:
                            type: string
                          type: array
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - name
                                type: object
                              prefix:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - name
                                type: object
                            type: object
                          type: array
                        image:
                          type: string
                        imagePullPolicy:
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        name:
                          type: string
                          x-kubernetes-validations:
                          - message: the name runner is reserved
                            rule: self != 'runner'
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                type: integer
                              hostIP:
                                type: string
                              hostPort:
                                format: int32
                                type: integer
                              name:
                                type: string
                              protocol:
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                type: string
                              restartPolicy:
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          type: array
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  request:
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        restartPolicy:
                          type: string
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                drop:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          type: string
                        terminationMessagePolicy:
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                type: string
                              name:
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          type: array
                        volumeMounts:
                          items:
                            properties:
                              mountPath:
                                type: string
                              mountPropagation:
                                type: string
                              name:
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                type: string
                              subPath:
                                type: string
                              subPathExpr:
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          type: array
                        workingDir:
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  metadata:
                    description: Merged by key.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Merged by key.
                    type: object
                  planServiceAccountName:
                    description: In place of `serviceAccountName`, for plans.
                    type: string
                  priorityClassName:
                    description: The pod's PriorityClass.
                    type: string
                  resources:
                    description: Limits and requests are merged by key.
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: Replaces the pod's own, which meets the restricted profile as user 65532.
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: A service account in the layer's namespace. The default is `default`.
                    type: string
                  tolerations:
                    description: A layer's list, unless empty, replaces its repository's.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                  volumeMounts:
                    description: >-
                      The repository's mounts of volumes that the layer does not mount, then the
                      layer's.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    type: array
                  volumes:
                    description: Merged by name.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                          x-kubernetes-validations:
                          - message: names that start with comal- are reserved
                            rule: "!self.startsWith('comal-')"
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                type: object
              pollInterval:
                description: How often to look for new commits. The default is 1m.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be between 1s and 8760h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              pullRequests:
                description: |-
                  Plans the repository's pull requests. Those plans run code that nobody has reviewed, so their pods get the account,
                  environment and volumes named here, and none of the layer's.
                nullable: true
                properties:
                  apiUrl:
                    description: The forge's API, where it is not at its usual place on the repository's host.
                    maxLength: 2048
                    type: string
                  applyReviewed:
                    description: >-
                      After the merge, apply a plan with no approval if its code and changes are
                      those that the pull request showed.
                    type: boolean
                  env:
                    description: Their environment. Secrets and ConfigMaps are those of each layer's namespace.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  envFrom:
                    description: More of it, from whole Secrets and ConfigMaps.
                    items:
                      properties:
                        configMapRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  forge:
                    description: github, gitlab or gitea, where the address and the credentials do not tell.
                    enum:
                    - github
                    - gitlab
                    - gitea
                    - unknown
                    nullable: true
                    type: string
                  hideValues:
                    description: Show no attribute's value in the comment.
                    type: boolean
                  metadata:
                    description: Their pods' labels and annotations.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  moduleCredentials:
                    description: Give them the git credentials that are open to runners, for private modules.
                    type: boolean
                  name:
                    description: >-
                      Where the cluster posts for itself, and not for a hub, its commit status is
                      `comal/NAME`.
                    maxLength: 63
                    pattern: ^([a-z0-9]+([-.][a-z0-9]+)*)?$
                    type: string
                  post:
                    description: >-
                      Whether this cluster may write comments and commit statuses. The default is
                      true.
                    nullable: true
                    type: boolean
                  secretOutputs:
                    description: >-
                      Give them the secret outputs that layers take from their dependencies. Without
                      it, such a layer is skipped.
                    type: boolean
                  serviceAccountName:
                    description: >-
                      The service account for these plans, in each layer's namespace. It should only
                      read.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  volumeMounts:
                    description: Where those are mounted.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    type: array
                  volumes:
                    description: Their volumes.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                required:
                - serviceAccountName
                type: object
              remediationStrategy:
                description: What happens to a plan with changes, and to one that fails.
                nullable: true
                properties:
                  allowDestroy:
                    description: >-
                      Let `autoApply` and `selfHeal` delete and replace resources. Without it, such a
                      plan waits for approval.
                    nullable: true
                    type: boolean
                  applyWithoutPlanArtifact:
                    description: >-
                      Save no plan. The apply plans again, and goes on only if the changes are the
                      approved ones.
                    nullable: true
                    type: boolean
                  autoApply:
                    description: Apply plans without waiting for approval.
                    nullable: true
                    type: boolean
                  onError:
                    nullable: true
                    properties:
                      maxRetries:
                        description: >-
                          How often a failed plan is tried again before it waits for the next period. The
                          default is 5.
                        format: uint32
                        maximum: 1000.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                    type: object
                  selfHeal:
                    description: >-
                      Apply a plan without approval if it only undoes outside changes. It never
                      applies new code.
                    nullable: true
                    type: boolean
                type: object
              repository:
                description: Where the code is.
                properties:
                  caBundle:
                    description: More CAs to trust for this repository and in its layers' runners, as PEM.
                    maxLength: 65536
                    type: string
                  knownHosts:
                    description: The SSH server's keys, as in a known_hosts file.
                    maxLength: 65536
                    type: string
                  proxy:
                    description: >-
                      An HTTP proxy for fetching it, with no credentials in its URL. The default is
                      the spoke's.
                    maxLength: 2048
                    type: string
                  secretName:
                    description: >-
                      A Secret in this namespace with the credentials. Without one, a credential
                      Secret is chosen by URL.
                    nullable: true
                    type: string
                  submodules:
                    description: Check out its submodules. The default is true.
                    nullable: true
                    type: boolean
                  url:
                    description: An HTTPS, HTTP or SSH git URL, with no password in it.
                    maxLength: 2048
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must start with https://, http:// or ssh://, or be USER@HOST:PATH
                      rule: >-
                        self.trim().matches(r'(?i)^((https?|ssh|file)://[^-]|([a-z0-9_][^/@:\s]*@)?([a-z0-9][^/@:\s]*|\[[0-9a-f:]+\]):([^/:-]|/[^/]))')
                    - message: must hold no credentials; put them in a Secret
                      rule: "!self.trim().matches(r'(?i)^(https?://[^/]*@|ssh://[^/@]*:[^/@]*@)')"
                required:
                - url
                type: object
              runHistoryPolicy:
                nullable: true
                properties:
                  runs:
                    description: How many finished runs the cluster keeps. The default is 5.
                    format: uint32
                    maximum: 1000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              syncWindows:
                description: When its layers may plan and apply. They are added to the cluster's.
                items:
                  description: |-
                    A time during which runs may, or may not, start. An open `deny` blocks. Otherwise, if any `allow`
                    covers the action and the layer, one of those must be open.
                  properties:
                    actions:
                      description: What it covers. The default is both.
                      items:
                        enum:
                        - plan
                        - apply
                        type: string
                      maxItems: 8
                      minItems: 1
                      type: array
                    duration:
                      description: How long it stays open.
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                      type: string
                      x-kubernetes-validations:
                      - message: must be between 1s and 8760h
                        rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
                    kind:
                      enum:
                      - allow
                      - deny
                      type: string
                    layers:
                      description: Globs on the names of the layers that it covers. The default is all.
                      items:
                        type: string
                      maxItems: 1000
                      minItems: 1
                      type: array
                    schedule:
                      description: "When it opens: five cron fields, or `@daily` and the like. It may start with `CRON_TZ=ZONE`."
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be five cron fields, or @daily or the like
                        rule: >-
                          self.trim().matches(r'^((CRON_)?TZ=\S+
                          +)?(@(?i:yearly|annually|monthly|weekly|daily|midnight|hourly)|(\S+\s+){4}\S+)$')
                    timeZone:
                      description: The schedule's zone, such as Europe/Paris. The default is UTC.
                      maxLength: 64
                      type: string
                  required:
                  - duration
                  - kind
                  - schedule
                  type: object
                maxItems: 100
                type: array
              terraform:
                description: Use Terraform.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              terragrunt:
                description: Wrap the engine in Terragrunt.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              timeout:
                description: How long a plan, or an apply, may take. The default is 1h.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be between 1s and 8760h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              varFiles:
                description: |-
                  Variable files, relative to the layer's path: the repository's, then the layer's. Later ones
                  win, and `variables` over all.
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: must be relative to the layer's path
                    rule: "!self.startsWith('/')"
                maxItems: 100
                type: array
              variables:
                description: |-
                  Input variables. A layer's are merged over its repository's by name. Secrets belong in
                  `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              workspace:
                description: The engine's workspace, which is created if it is missing.
                maxLength: 90
                pattern: ^([A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                type: string
                x-kubernetes-validations:
                - message: names that start with comal- are reserved
                  rule: "!self.startsWith('comal-')"
            required:
            - repository
            type: object
            x-kubernetes-validations:
            - message: terraform.enabled and opentofu.enabled cannot both be true, or both false
              rule: "!has(self.terraform) || !has(self.terraform.enabled) || !has(self.opentofu) || !has(self.opentofu.enabled) || self.terraform.enabled != self.opentofu.enabled"
          status:
            nullable: true
            properties:
              conditions:
                description: "`Ready` says whether the last fetch worked."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              credentials:
                description: The Secret that it is fetched with, as NAMESPACE/NAME.
                type: string
              discovery:
                description: What discovery last did. Each list is cut at 50 entries.
                nullable: true
                properties:
                  commit:
                    description: The commit that it looked at.
                    type: string
                  layers:
                    default: 0
                    description: How many of the folders that it found have a layer from it.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  notes:
                    description: What it left out, and why.
                    items:
                      type: string
                    type: array
                  observedGeneration:
                    format: int64
                    nullable: true
                    type: integer
                  orphaned:
                    description: Its layers that it no longer finds. They stay until someone deletes them.
                    items:
                      type: string
                    type: array
                  problems:
                    description: "What needs a person: a bad setting, a file that does not parse, a name that is taken."
                    items:
                      type: string
                    type: array
                type: object
              observedGeneration:
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: TerraformRepository
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformlayers.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformLayer
    plural: terraformlayers
    shortNames:
    - layer
    - layers
    - tfl
    singular: terraformlayer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.checkedAt
      name: Checked
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.repository.name
      name: Repository
      priority: 1
      type: string
    - jsonPath: .spec.branch
      name: Branch
      priority: 1
      type: string
    - jsonPath: .spec.path
      name: Path
      priority: 1
      type: string
    - jsonPath: .status.plan.digest
      name: Digest
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A Terraform root module that comal plans and applies. Deleting it destroys
          nothing.
        properties:
          spec:
            description: A root module with one state.
            properties:
              additionalTargetRefs:
                description: More base branches whose pull requests concern this layer.
                items:
                  type: string
                maxItems: 100
                type: array
              backendConfig:
                description: >-
                  Settings for the code's backend, as with `init -backend-config`. Merged by key.
                  They are not secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              branch:
                description: |-
                  A branch, a tag, `refs/heads/NAME`, `refs/tags/NAME` or a commit's full hash. The default is the
                  repository's default branch.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: must be the name of a branch or tag, or a commit's hash
                  rule: "!self.trim().matches(r'^-|[\\s~^:?*\\[\\\\]|\\.\\.')"
              dependsOn:
                description: >-
                  Layers that are applied before this one. Terragrunt's `dependency` blocks count
                  without this.
                items:
                  description: A layer in the same namespace that is applied before this one.
                  properties:
                    inputs:
                      additionalProperties:
                        type: string
                      description: This layer's variables, each with the output that it takes.
                      maxProperties: 200
                      type: object
                    name:
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
              driftDetection:
                description: How changes made outside Terraform are found.
                nullable: true
                properties:
                  ignore:
                    description: >-
                      Differences to leave in place, in plans and in applies. A layer's rules are
                      added to its repository's.
                    items:
                      description: All that it names must match.
                      properties:
                        attributes:
                          description: Paths as a plan shows them, such as `spec[0].replicas`. The default is all.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 100
                          type: array
                        manager:
                          description: A Kubernetes field manager. The fields that it manages are left alone.
                          maxLength: 128
                          type: string
                        resource:
                          description: >-
                            An address, in which `*` stands for any text. Without an index, it means every
                            instance.
                          maxLength: 1024
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set resource or manager
                        rule: >-
                          (has(self.resource) && self.resource != '') || (has(self.manager) &&
                          self.manager != '')
                    maxItems: 100
                    type: array
                  period:
                    description: The layer is planned once per period. The default is 1h.
                    maxLength: 32
                    nullable: true
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be between 1s and 8760h
                      rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
                  watch:
                    description: Plan again as soon as one of the layer's objects in this cluster changes.
                    nullable: true
                    type: boolean
                type: object
              hooks:
                description: |-
                  Shell commands, run in order in the layer's folder. One that fails ends the run. For each step, a
                  layer's list, unless empty, replaces its repository's.
                nullable: true
                properties:
                  afterApply:
                    items:
                      type: string
                    type: array
                  afterInit:
                    items:
                      type: string
                    type: array
                  afterPlan:
                    items:
                      type: string
                    type: array
                  beforeApply:
                    items:
                      type: string
                    type: array
                  beforeInit:
                    items:
                      type: string
                    type: array
                  beforePlan:
                    items:
                      type: string
                    type: array
                type: object
              inline:
                additionalProperties:
                  type: string
                description: The module's files by name, in place of `repository`, `path` and `branch`.
                maxProperties: 100
                type: object
                x-kubernetes-validations:
                - message: a file's name must be a relative path inside the module
                  rule: self.all(name, !name.matches(r'(?i)(^|/)(\.\.?|\.git)?(/|$)'))
              opentofu:
                description: Use OpenTofu, which is the default.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              outputs:
                description: Where the layer's outputs are written.
                nullable: true
                properties:
                  names:
                    description: The outputs to write. The default is all.
                    items:
                      type: string
                    maxItems: 1000
                    type: array
                  secretName:
                    description: >-
                      A Secret in this namespace, which the spoke creates. A string is written as it
                      is, and any other value as JSON.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - secretName
                type: object
              overrideRunnerSpec:
                description: The runner's pod, identity and environment.
                nullable: true
                properties:
                  affinity:
                    description: A layer's replaces its repository's.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  applyServiceAccountName:
                    description: In place of `serviceAccountName`, for applies and unlocks.
                    type: string
                  args:
                    description: For `command`. A layer's list, unless empty, replaces its repository's.
                    items:
                      type: string
                    type: array
                  command:
                    description: >-
                      It must end by running `comal-runner`. A layer's list, unless empty, replaces
                      its repository's.
                    items:
                      type: string
                    type: array
                  env:
                    description: >-
                      A layer's list, unless empty, replaces its repository's. Values from Secrets
                      are masked in summaries and logs.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  envFrom:
                    description: Merged by kind and name, ConfigMaps before Secrets.
                    items:
                      properties:
                        configMapRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  extraApplyArgs:
                    description: The same for `apply`.
                    items:
                      type: string
                    type: array
                  extraInitArgs:
                    description: >-
                      More arguments for `init`. A layer's list, unless empty, replaces its
                      repository's.
                    items:
                      type: string
                    type: array
                  extraPlanArgs:
                    description: The same for `plan`.
                    items:
                      type: string
                    type: array
                  image:
                    description: An image built on the spoke's, which holds `comal-runner`.
                    type: string
                  imagePullPolicy:
                    description: Always, IfNotPresent or Never.
                    pattern: ^(Always|IfNotPresent|Never)?$
                    type: string
                  imagePullSecrets:
                    description: Merged by name.
                    items:
                      description: >-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  initContainers:
                    description: >-
                      Merged by name, in order. One with no `securityContext` gets that of the
                      restricted profile.
                    items:
                      properties:
                        args:
                          items:
                            type: string
                          type: array
                        command:
                          items:
                            type: string
                          type: array
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - name
                                type: object
                              prefix:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - name
                                type: object
                            type: object
                          type: array
                        image:
                          type: string
                        imagePullPolicy:
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    path:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        name:
                          type: string
                          x-kubernetes-validations:
                          - message: the name runner is reserved
                            rule: self != 'runner'
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                type: integer
                              hostIP:
                                type: string
                              hostPort:
                                format: int32
                                type: integer
                              name:
                                type: string
                              protocol:
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                type: string
                              restartPolicy:
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          type: array
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  request:
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        restartPolicy:
                          type: string
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                drop:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          type: string
                        terminationMessagePolicy:
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                type: string
                              name:
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          type: array
                        volumeMounts:
                          items:
                            properties:
                              mountPath:
                                type: string
                              mountPropagation:
                                type: string
                              name:
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                type: string
                              subPath:
                                type: string
                              subPathExpr:
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          type: array
                        workingDir:
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  metadata:
                    description: Merged by key.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Merged by key.
                    type: object
                  planServiceAccountName:
                    description: In place of `serviceAccountName`, for plans.
                    type: string
                  priorityClassName:
                    description: The pod's PriorityClass.
                    type: string
                  resources:
                    description: Limits and requests are merged by key.
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: Replaces the pod's own, which meets the restricted profile as user 65532.
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: A service account in the layer's namespace. The default is `default`.
                    type: string
                  tolerations:
                    description: A layer's list, unless empty, replaces its repository's.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                  volumeMounts:
                    description: >-
                      The repository's mounts of volumes that the layer does not mount, then the
                      layer's.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    type: array
                  volumes:
                    description: Merged by name.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            description: |-
                                              Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                              The serialization format is:

                                              ``` <quantity>        ::= <signedNumber><suffix>

                                              	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                              <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                              	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                              <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                              	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                              <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                              No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                              When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                              Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                              - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                              The sign will be omitted unless the number is negative.

                                              Examples:

                                              - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                              Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                              Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                              This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                          x-kubernetes-validations:
                          - message: names that start with comal- are reserved
                            rule: "!self.startsWith('comal-')"
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                type: object
              path:
                description: The module's folder, from the repository's root. The default is the root.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: must stay inside the repository
                  rule: "!self.matches(r'^\\s*(\\.?/)*\\.\\.(/|\\s*$)') && size(self.findAll(r'(^|/)\\.\\.')) * 2 <= size(self.split('/'))"
              remediationStrategy:
                description: What happens to a plan with changes, and to one that fails.
                nullable: true
                properties:
                  allowDestroy:
                    description: >-
                      Let `autoApply` and `selfHeal` delete and replace resources. Without it, such a
                      plan waits for approval.
                    nullable: true
                    type: boolean
                  applyWithoutPlanArtifact:
                    description: >-
                      Save no plan. The apply plans again, and goes on only if the changes are the
                      approved ones.
                    nullable: true
                    type: boolean
                  autoApply:
                    description: Apply plans without waiting for approval.
                    nullable: true
                    type: boolean
                  onError:
                    nullable: true
                    properties:
                      maxRetries:
                        description: >-
                          How often a failed plan is tried again before it waits for the next period. The
                          default is 5.
                        format: uint32
                        maximum: 1000.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                    type: object
                  selfHeal:
                    description: >-
                      Apply a plan without approval if it only undoes outside changes. It never
                      applies new code.
                    nullable: true
                    type: boolean
                type: object
              repository:
                description: The TerraformRepository that holds the code.
                nullable: true
                properties:
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: >-
                      The default is the layer's. Another must list the layer's in
                      `allowedNamespaces`.
                    maxLength: 63
                    nullable: true
                    type: string
                required:
                - name
                type: object
              runHistoryPolicy:
                nullable: true
                properties:
                  runs:
                    description: How many finished runs the cluster keeps. The default is 5.
                    format: uint32
                    maximum: 1000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              suspend:
                description: Start no plan and no apply. One that is under way finishes.
                nullable: true
                type: boolean
              terraform:
                description: Use Terraform.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              terragrunt:
                description: Wrap the engine in Terragrunt.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt
                      wraps either.
                    nullable: true
                    type: boolean
                  version:
                    description: |-
                      A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
                      `min-required`. Without one, the code's version files and `required_version` decide.
                    maxLength: 128
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a version, a constraint such as ~> 1.11, or latest, latest-allowed or
                        min-required
                      rule: >-
                        self.matches(r'^\s*((?i:latest|latest-allowed|min-required)|([=!<>~]*\s*[vV]?[0-9][0-9A-Za-z.+-]*\s*(,\s*|$))*)\s*$')
                type: object
              timeout:
                description: How long a plan, or an apply, may take. The default is 1h.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be between 1s and 8760h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              triggerPaths:
                description: |-
                  Globs, from the repository's root, of more files whose change needs a plan. The module's
                  folder and what it names with `./` or `../` count without this.
                items:
                  type: string
                maxItems: 100
                type: array
              varFiles:
                description: |-
                  Variable files, relative to the layer's path: the repository's, then the layer's. Later ones
                  win, and `variables` over all.
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: must be relative to the layer's path
                    rule: "!self.startsWith('/')"
                maxItems: 100
                type: array
              variables:
                description: |-
                  Input variables. A layer's are merged over its repository's by name. Secrets belong in
                  `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              workspace:
                description: The engine's workspace, which is created if it is missing.
                maxLength: 90
                pattern: ^([A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                type: string
                x-kubernetes-validations:
                - message: names that start with comal- are reserved
                  rule: "!self.startsWith('comal-')"
            type: object
            x-kubernetes-validations:
            - message: set either repository or inline
              rule: has(self.repository) != (has(self.inline) && size(self.inline) > 0)
            - message: an inline layer has no path, branch or triggerPaths
              rule: >-
                has(self.repository) || !(has(self.path) || has(self.branch) ||
                has(self.triggerPaths))
            - message: terraform.enabled and opentofu.enabled cannot both be true, or both false
              rule: "!has(self.terraform) || !has(self.terraform.enabled) || !has(self.opentofu) || !has(self.opentofu.enabled) || self.terraform.enabled != self.opentofu.enabled"
          status:
            nullable: true
            properties:
              activeRun:
                description: The run that is queued, planning or applying.
                nullable: true
                type: string
              appliedRevision:
                description: >-
                  The revision that was last seen in place, unless an apply has begun since.
                  Dependants wait until it is `revision`.
                nullable: true
                type: string
              checkedAt:
                description: When the infrastructure was last compared with the code, by a plan or an apply.
                format: date-time
                nullable: true
                type: string
              conditions:
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              dependencies:
                description: The layers that are applied before it, by `dependsOn` or as those units.
                items:
                  type: string
                type: array
              detail:
                description: The engine's own words on a failure, masked.
                type: string
              drift:
                description: A layer's drift beyond its latest plan.
                nullable: true
                properties:
                  episodes:
                    description: The latest few, oldest first. Only the last can be open.
                    items:
                      description: One stretch of time in which a layer was drifted.
                      properties:
                        actors:
                          description: The field managers and actors that are known.
                          items:
                            type: string
                          type: array
                        beganAt:
                          description: When the outside change was made, if that is known.
                          format: date-time
                          nullable: true
                          type: string
                        end:
                          nullable: true
                          properties:
                            at:
                              format: date-time
                              type: string
                            how:
                              enum:
                              - healed
                              - applied
                              - reverted
                              - tolerated
                              - adopted
                              - unknown
                              type: string
                            run:
                              type: string
                          required:
                          - at
                          - how
                          - run
                          type: object
                        foundAt:
                          description: When a plan first showed it. No two episodes of a layer share this.
                          format: date-time
                          type: string
                        foundBy:
                          description: That plan's run.
                          type: string
                        resources:
                          description: The first few drifted resources.
                          items:
                            type: string
                          type: array
                      required:
                      - foundAt
                      - foundBy
                      type: object
                    type: array
                  healing:
                    description: Unset unless `selfHeal` is on.
                    nullable: true
                    properties:
                      contested:
                        description: >-
                          It stopped because something keeps undoing it. `comal unsnooze` lets it try
                          again.
                        type: boolean
                      message:
                        description: Why, unless it is ready.
                        type: string
                      state:
                        enum:
                        - ready
                        - snoozed
                        - stopped
                        - held
                        - unknown
                        type: string
                      until:
                        description: When a snooze ends.
                        format: date-time
                        nullable: true
                        type: string
                    required:
                    - message
                    - state
                    type: object
                  idleRules:
                    items:
                      description: A rule of `driftDetection.ignore` that matches nothing, or cannot be honoured.
                      properties:
                        message:
                          type: string
                        rule:
                          description: The rule, in words.
                          type: string
                        unheeded:
                          default: false
                          description: >-
                            An apply might undo what the rule is for, so this plan undoes no drift without
                            a person.
                          type: boolean
                      required:
                      - message
                      - rule
                      type: object
                    type: array
                  perpetual:
                    default: false
                    description: >-
                      The same change came back right after it was applied, so it is not applied
                      again without a person.
                    type: boolean
                  tolerated:
                    default: 0
                    description: How many attributes the latest plan tolerated.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  watch:
                    description: Unset unless `driftDetection.watch` is on.
                    nullable: true
                    properties:
                      message:
                        description: Why some are not, and whether the layer is being rate-limited.
                        type: string
                      unwatched:
                        format: uint32
                        minimum: 0.0
                        type: integer
                      watched:
                        format: uint32
                        minimum: 0.0
                        type: integer
                    required:
                    - message
                    - unwatched
                    - watched
                    type: object
                type: object
              handledRequests:
                description: The latest plan requests that a run has answered.
                items:
                  type: string
                type: array
              knownState:
                description: >-
                  The state that the next plan should find. Any other holds back an automatic
                  apply.
                nullable: true
                properties:
                  at:
                    format: date-time
                    type: string
                  facts:
                    description: Enough of a state to tell it from another, and none of its content.
                    nullable: true
                    properties:
                      backend:
                        description: The backend's type.
                        type: string
                      lineage:
                        type: string
                      location:
                        description: A keyed hash of where in that backend it is.
                        type: string
                      resources:
                        format: uint32
                        minimum: 0.0
                        type: integer
                    required:
                    - backend
                    - location
                    - resources
                    type: object
                  killedApply:
                    description: What became of an apply that has since been killed.
                    nullable: true
                    type: string
                required:
                - at
                type: object
              lastApplied:
                description: >-
                  The last apply that succeeded. Its run, which holds the spec that it used, is
                  never pruned.
                nullable: true
                properties:
                  at:
                    format: date-time
                    type: string
                  commit:
                    type: string
                  run:
                    type: string
                required:
                - at
                - commit
                - run
                type: object
              lastRunNumber:
                description: The number of the newest run. Numbers are never reused.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              learntAt:
                description: |-
                  When a run last told anything, a failure included. What older runs tell no longer counts, even if
                  that one is deleted.
                format: date-time
                nullable: true
                type: string
              message:
                description: The same in a sentence.
                type: string
              nextCheckAt:
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                format: int64
                nullable: true
                type: integer
              outputs:
                description: Enough of a layer's outputs to tell when they change, and none of their values.
                nullable: true
                properties:
                  at:
                    description: When they were read.
                    format: date-time
                    type: string
                  hash:
                    description: A keyed hash of them all. Empty if there are none.
                    type: string
                  shared:
                    additionalProperties:
                      type: string
                    description: The same for each that another layer takes. Empty for one that does not exist.
                    type: object
                required:
                - at
                type: object
              overdueAt:
                description: When the status stops counting, unless there is a check before then.
                format: date-time
                nullable: true
                type: string
              plan:
                description: The latest finished plan.
                nullable: true
                properties:
                  add:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  cause:
                    description: Where a planned change comes from.
                    enum:
                    - both
                    - none
                    - outside
                    - code
                    type: string
                  change:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  changes:
                    description: "There is something to apply. The counts can all be 0: outputs, moves and imports are not counted."
                    type: boolean
                  commit:
                    type: string
                  destroy:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  digest:
                    description: Equal for two plans of this layer that would do the same. An approval names it.
                    type: string
                  run:
                    description: The run that holds the plan.
                    type: string
                  shape:
                    description: Equal for the same change in any layer, whatever the values.
                    type: string
                required:
                - add
                - cause
                - change
                - changes
                - commit
                - destroy
                - digest
                - run
                - shape
                type: object
              reason:
                description: One word for why it has that status.
                type: string
              revision:
                description: "The hash of all that the layer reads now: its files and its effective spec."
                nullable: true
                type: string
              state:
                description: What a layer needs next.
                enum:
                - Idle
                - PlanNeeded
                - ApplyNeeded
                - null
                nullable: true
                type: string
              stateLock:
                description: The lock that stopped the last run.
                nullable: true
                properties:
                  createdAt:
                    format: date-time
                    nullable: true
                    type: string
                  holder:
                    description: The user and host that took it. For a runner, the host is its pod.
                    type: string
                  id:
                    description: An unlock names it.
                    type: string
                required:
                - holder
                - id
                type: object
              status:
                description: How a layer's infrastructure compares with its code.
                enum:
                - synced
                - drifted
                - unapplied
                - failed
                - unknown
                nullable: true
                type: string
              unitDependencies:
                description: The paths of the Terragrunt units that it depends on.
                items:
                  type: string
                type: array
              upstream:
                description: "For a layer from a set: a hash of its files at the head of the set's branch, if they are not the pinned ones."
                nullable: true
                type: string
              waitingRun:
                description: The run whose plan waits for approval.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: TerraformLayer
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformruns.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformRun
    plural: terraformruns
    shortNames:
    - run
    - runs
    - tfrun
    singular: terraformrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.layer
      name: Layer
      type: string
    - jsonPath: .spec.purpose
      name: Purpose
      type: string
    - jsonPath: .spec.trigger
      name: Trigger
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.plan.digest
      name: Digest
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One plan of a layer, and at most one apply. Only the spoke creates runs.
        properties:
          spec:
            description: What to plan. The spoke writes it once.
            properties:
              commit:
                description: Empty for an inline layer.
                type: string
              disturbance:
                description: A hash of the layer's `disturbed` annotation when the run was created.
                type: string
              failures:
                description: How many plans of this revision failed in a row before this one.
                format: uint32
                minimum: 0.0
                type: integer
              inputs:
                description: The part of the layer's effective spec that can change what a plan does.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              layer:
                type: string
              layerUid:
                description: Tells a recreated layer from its namesake.
                type: string
              lockId:
                description: The lock that an unlock removes.
                nullable: true
                type: string
              number:
                description: Counts up within the layer.
                format: uint32
                minimum: 0.0
                type: integer
              options:
                description: >-
                  How a one-off plan differs from the layer's usual one. Such a plan always needs
                  approval.
                properties:
                  destroy:
                    description: Destroy every resource, or the targets.
                    type: boolean
                  refreshOnly:
                    description: Only record in the state what changed outside Terraform.
                    type: boolean
                  replace:
                    description: Replace these resources.
                    items:
                      type: string
                    type: array
                  targets:
                    description: Plan only these resources or modules, and what they depend on.
                    items:
                      type: string
                    type: array
                type: object
              pullRequest:
                description: Set for a speculative run.
                nullable: true
                properties:
                  base:
                    description: The base branch's commit that it was merged into.
                    type: string
                  head:
                    type: string
                  layerLabels:
                    additionalProperties:
                      type: string
                    description: The layer's, which policies select by. The layer itself may not exist yet.
                    type: object
                  number:
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - base
                - head
                - number
                type: object
              purpose:
                description: What a run is for. Runs supersede each other only within one purpose.
                enum:
                - check
                - destroy
                - oneoff
                - unlock
                - heal
                - speculative
                - unknown
                type: string
              reads:
                description: What Terragrunt had last said that the layer reads.
                nullable: true
                properties:
                  dependencies:
                    description: The units whose outputs it takes.
                    items:
                      type: string
                    type: array
                  paths:
                    items:
                      type: string
                    type: array
                  unsure:
                    description: It may read anything.
                    type: boolean
                type: object
              repository:
                description: The TerraformRepository, as NAMESPACE/NAME. Empty for an inline layer.
                type: string
              requesters:
                description: Who made them, where that is known.
                items:
                  type: string
                type: array
              requests:
                description: The plan requests that this run answers.
                items:
                  type: string
                type: array
              revision:
                description: The hash of the files that the layer reads at that commit, and of `inputs`.
                type: string
              timeoutSeconds:
                description: For the plan, and again for the apply.
                format: uint32
                minimum: 0.0
                type: integer
              trigger:
                description: Why a run was started.
                enum:
                - request
                - revision
                - period
                - retry
                - change
                - unknown
                type: string
              wantedOutputs:
                description: The outputs that other layers were waiting for.
                items:
                  type: string
                type: array
            required:
            - commit
            - failures
            - inputs
            - layer
            - layerUid
            - number
            - purpose
            - repository
            - revision
            - timeoutSeconds
            - trigger
            type: object
            x-kubernetes-validations:
            - message: a run's spec is immutable
              rule: self == oldSelf
          status:
            nullable: true
            properties:
              appliedBy:
                description: The one runner that passed the apply gate.
                nullable: true
                type: string
              applyRunners:
                description: >-
                  How many runners were started for its apply. One that finds a sync window
                  closed makes way for another.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              approval:
                description: Set once every approval rule is met.
                nullable: true
                properties:
                  at:
                    format: date-time
                    type: string
                  by:
                    description: |-
                      `autoApply`, `selfHeal`, `policy`, `pullRequest:NUMBER`, `kubectl`, `kubectl:USER`, or `hub:` and the hub's name
                      for the caller. Several people are separated by commas.
                    type: string
                  digest:
                    type: string
                required:
                - at
                - by
                - digest
                type: object
              cancelledBy:
                description: Who told the run to stop.
                nullable: true
                type: string
              caution:
                description: >-
                  How that differs from the state that was expected. No such plan applies by
                  itself.
                type: string
              changes:
                description: The plan's first changes, destroys first.
                items:
                  type: string
                type: array
              changesDigest:
                description: >-
                  Equal for two plans of this layer that would do the same, whatever their
                  purpose and revision.
                type: string
              commands:
                description: >-
                  The hub's commands and kubectl's approvals that took effect here, so that a
                  repeat does nothing.
                items:
                  type: string
                type: array
              consents:
                description: People's approvals so far.
                items:
                  description: One person's approval.
                  properties:
                    at:
                      format: date-time
                      type: string
                    by:
                      description: "`hub:` and the hub's name for the caller, `kubectl:USER`, or `kubectl` if the user is not known."
                      type: string
                    groups:
                      description: Those of their groups that a rule names, and a few more.
                      items:
                        type: string
                      type: array
                  required:
                  - at
                  - by
                  type: object
                type: array
              detail:
                description: The engine's own words on a failure, masked.
                type: string
              drift:
                description: What a plan showed of drift.
                properties:
                  actors:
                    description: The field managers and actors that are known.
                    items:
                      type: string
                    type: array
                  beganAt:
                    description: The earliest outside change whose time is known.
                    format: date-time
                    nullable: true
                    type: string
                  idleRules:
                    items:
                      description: A rule of `driftDetection.ignore` that matches nothing, or cannot be honoured.
                      properties:
                        message:
                          type: string
                        rule:
                          description: The rule, in words.
                          type: string
                        unheeded:
                          default: false
                          description: >-
                            An apply might undo what the rule is for, so this plan undoes no drift without
                            a person.
                          type: boolean
                      required:
                      - message
                      - rule
                      type: object
                    type: array
                  perpetual:
                    default: false
                    description: >-
                      It is the change that was last applied, once more. No such plan applies by
                      itself.
                    type: boolean
                  resources:
                    description: The first few drifted resources.
                    items:
                      type: string
                    type: array
                  tolerated:
                    default: 0
                    description: How many attributes it tolerated.
                    format: uint32
                    minimum: 0.0
                    type: integer
                type: object
              engineVersion:
                description: The version of the engine that made the plan.
                nullable: true
                type: string
              finishedAt:
                format: date-time
                nullable: true
                type: string
              killed:
                description: Its apply ended with no chance to save the state.
                type: boolean
              laterRequesters:
                description: Who asked for a later plan that was merged into this one.
                items:
                  type: string
                type: array
              lockLeft:
                description: Its apply may have left the state locked, so the next plan looks.
                type: boolean
              lockWasFree:
                description: Its plan took the state's lock, and so showed that nobody held it.
                type: boolean
              message:
                description: The same in a sentence.
                type: string
              outputs:
                description: The outputs that its plan found, or its apply left.
                nullable: true
                properties:
                  at:
                    description: When they were read.
                    format: date-time
                    type: string
                  hash:
                    description: A keyed hash of them all. Empty if there are none.
                    type: string
                  shared:
                    additionalProperties:
                      type: string
                    description: The same for each that another layer takes. Empty for one that does not exist.
                    type: object
                required:
                - at
                type: object
              outputsProblem:
                description: Why the outputs could not be written to their Secret.
                type: string
              ownDigest:
                description: The digest of this run's own plan, where it was merged into one with another.
                nullable: true
                type: string
              phase:
                description: "Where a run is in its life: one plan, and at most one apply."
                enum:
                - Planning
                - Applying
                - NoChanges
                - Applied
                - Failed
                - Cancelled
                - Queued
                - AwaitingApproval
                - Approved
                - Previewed
                - Unlocked
                - Superseded
                - Merged
                - Unknown
                type: string
              plan:
                description: A finished plan in a few numbers.
                nullable: true
                properties:
                  add:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  cause:
                    description: Where a planned change comes from.
                    enum:
                    - both
                    - none
                    - outside
                    - code
                    type: string
                  change:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  changes:
                    description: "There is something to apply. The counts can all be 0: outputs, moves and imports are not counted."
                    type: boolean
                  commit:
                    type: string
                  destroy:
                    format: uint32
                    minimum: 0.0
                    type: integer
                  digest:
                    description: Equal for two plans of this layer that would do the same. An approval names it.
                    type: string
                  run:
                    description: The run that holds the plan.
                    type: string
                  shape:
                    description: Equal for the same change in any layer, whatever the values.
                    type: string
                required:
                - add
                - cause
                - change
                - changes
                - commit
                - destroy
                - digest
                - run
                - shape
                type: object
              plannedAt:
                format: date-time
                nullable: true
                type: string
              reads:
                description: What Terragrunt said that the layer reads.
                nullable: true
                properties:
                  dependencies:
                    description: The units whose outputs it takes.
                    items:
                      type: string
                    type: array
                  paths:
                    items:
                      type: string
                    type: array
                  unsure:
                    description: It may read anything.
                    type: boolean
                type: object
              reason:
                description: One word for why it is in that phase.
                type: string
              refusedApproval:
                description: Why the last approval by annotation was refused.
                nullable: true
                properties:
                  digest:
                    type: string
                  message:
                    type: string
                required:
                - digest
                - message
                type: object
              revision:
                description: The revision by those reads. It takes the place of the spec's.
                nullable: true
                type: string
              runner:
                description: The runner that is at work. Only it may speak for the run.
                nullable: true
                properties:
                  instance:
                    description: >-
                      The UID of the pod that claimed the work. Until it is set, no engine has
                      started.
                    nullable: true
                    type: string
                  name:
                    description: The name of its pod.
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                required:
                - name
                - startedAt
                type: object
              state:
                description: >-
                  The state that the plan was made from, and after an apply, the state that it
                  left.
                nullable: true
                properties:
                  backend:
                    description: The backend's type.
                    type: string
                  lineage:
                    type: string
                  location:
                    description: A keyed hash of where in that backend it is.
                    type: string
                  resources:
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - backend
                - location
                - resources
                type: object
              stateLock:
                description: The lock that stopped it.
                nullable: true
                properties:
                  createdAt:
                    format: date-time
                    nullable: true
                    type: string
                  holder:
                    description: The user and host that took it. For a runner, the host is its pod.
                    type: string
                  id:
                    description: An unlock names it.
                    type: string
                required:
                - holder
                - id
                type: object
              terms:
                description: >-
                  What the policies asked when a plan was made. The plan counts only while they
                  ask the same.
                properties:
                  approvalRules:
                    description: Each must be met.
                    items:
                      properties:
                        count:
                          description: How many different people.
                          format: uint32
                          maximum: 10.0
                          minimum: 1.0
                          type: integer
                        groups:
                          description: Each must be in one of these. The default is anyone who may approve.
                          items:
                            type: string
                          type: array
                        notRequester:
                          default: false
                          description: Whoever asked for the plan does not count.
                          type: boolean
                      required:
                      - count
                      type: object
                    type: array
                  rego:
                    description: Each must give a verdict.
                    items:
                      description: Stands for one policy's Rego.
                      properties:
                        hash:
                          type: string
                        isFromHub:
                          type: boolean
                        policy:
                          description: Its name, after `NAMESPACE/` unless it is in the spoke's namespace.
                          type: string
                      required:
                      - hash
                      - policy
                      type: object
                    type: array
                type: object
              terragruntVersion:
                nullable: true
                type: string
              variations:
                description: |-
                  How many periodic plans in a row, up to this one, made the same change of the same code with
                  other values. From 2 on, the layer's plans count as never repeating.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              verdicts:
                description: What the policies' Rego said of the plan, the gravest first.
                items:
                  description: One thing that a policy's Rego said of a plan.
                  properties:
                    level:
                      description: The gravest first.
                      enum:
                      - warn
                      - error
                      - deny
                      - review
                      - allow
                      - unknown
                      type: string
                    message:
                      description: Masked.
                      type: string
                    policy:
                      description: The policy's name.
                      type: string
                  required:
                  - level
                  - message
                  - policy
                  type: object
                type: array
            required:
            - phase
            type: object
        required:
        - spec
        title: TerraformRun
        type: object
    selectableFields:
    - jsonPath: .spec.layer
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformfreezes.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformFreeze
    plural: terraformfreezes
    shortNames:
    - freeze
    - freezes
    singular: terraformfreeze
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Stops applies in its namespace or, in the spoke's own namespace, in the whole
          cluster. Plans go on.
        properties:
          spec:
            description: Which layers may not apply, why, and until when.
            properties:
              layers:
                description: Only layers with these names.
                items:
                  type: string
                type: array
              namespaces:
                description: Only layers in these namespaces. The default is all that it reaches.
                items:
                  type: string
                type: array
              reason:
                description: Each layer that it holds up shows this.
                maxLength: 1024
                minLength: 1
                pattern: \S
                type: string
              selector:
                description: Only layers with these labels.
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              until:
                format: date-time
                type: string
            required:
            - reason
            - until
            type: object
        required:
        - spec
        title: TerraformFreeze
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformoverrides.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformOverride
    plural: terraformoverrides
    shortNames:
    - override
    - overrides
    singular: terraformoverride
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.layer
      name: Layer
      type: string
    - jsonPath: .status.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Lets one layer past freezes, sync windows and unapplied dependencies, for an
          emergency. It approves nothing.
        properties:
          spec:
            description: Which layer is let through, why, and for how long.
            properties:
              duration:
                description: From its creation. 24h at most.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              layer:
                description: A layer in this namespace.
                maxLength: 253
                minLength: 1
                type: string
              reason:
                description: It goes into the hub's audit log.
                maxLength: 1024
                minLength: 1
                pattern: \S
                type: string
            required:
            - duration
            - layer
            - reason
            type: object
            x-kubernetes-validations:
            - message: an override is immutable; make another
              rule: self == oldSelf
            - message: duration must be between 1s and 24h
              rule: >-
                duration(self.duration) >= duration('1s') && duration(self.duration) <=
                duration('24h')
          status:
            nullable: true
            properties:
              until:
                description: When it ends. It counts only once the spoke has put it on record, and set this.
                format: date-time
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: TerraformOverride
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformpolicies.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformPolicy
    plural: terraformpolicies
    shortNames:
    - tfpolicy
    - tfpolicies
    singular: terraformpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.approval.count
      name: Approvals
      type: integer
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Approval rules, Rego and limits on runners, for its namespace or, in the
          spoke's own, for the whole cluster.
        properties:
          spec:
            description: >-
              Which layers it covers, and what it asks of them. Every policy that covers a
              layer must be met.
            properties:
              approval:
                description: Who must approve each apply. Then nothing applies by itself.
                nullable: true
                properties:
                  count:
                    description: How many different people.
                    format: uint32
                    maximum: 10.0
                    minimum: 1.0
                    type: integer
                  groups:
                    description: Each must be in one of these. The default is anyone who may approve.
                    items:
                      type: string
                    type: array
                  notRequester:
                    default: false
                    description: Whoever asked for the plan does not count.
                    type: boolean
                required:
                - count
                type: object
              layers:
                description: Only layers with these names.
                items:
                  type: string
                type: array
              namespaces:
                description: Only layers in these namespaces. The default is all that it reaches.
                items:
                  type: string
                type: array
              rego:
                additionalProperties:
                  type: string
                description: Rego files by name, written as for conftest.
                type: object
              runners:
                description: >-
                  What a layer and its repository may put in `overrideRunnerSpec`. What is not
                  listed is not limited.
                nullable: true
                properties:
                  overrides:
                    description: The only other fields that they may set, such as `env` and `resources`.
                    items:
                      enum:
                      - affinity
                      - args
                      - command
                      - env
                      - envFrom
                      - extraApplyArgs
                      - extraInitArgs
                      - extraPlanArgs
                      - image
                      - imagePullPolicy
                      - imagePullSecrets
                      - initContainers
                      - metadata
                      - nodeSelector
                      - priorityClassName
                      - resources
                      - securityContext
                      - tolerations
                      - volumeMounts
                      - volumes
                      type: string
                    nullable: true
                    type: array
                  planServiceAccounts:
                    description: The only ones for plans, which run a layer's code before anyone has approved it.
                    items:
                      type: string
                    nullable: true
                    type: array
                  serviceAccounts:
                    description: The only service accounts that its runners may have.
                    items:
                      type: string
                    nullable: true
                    type: array
                type: object
              selector:
                description: Only layers with these labels. Whoever may write a layer may change its labels.
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values, and the other operators take none
                        rule: >-
                          (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                          0)
                    maxItems: 100
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
            type: object
            x-kubernetes-validations:
            - message: set approval, rego or runners
              rule: >-
                has(self.approval) || has(self.runners) || (has(self.rego) && size(self.rego) >
                0)
        required:
        - spec
        title: TerraformPolicy
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: terraformpullrequests.terraform.comal.dev
spec:
  group: terraform.comal.dev
  names:
    categories:
    - comal
    kind: TerraformPullRequest
    plural: terraformpullrequests
    shortNames:
    - pr
    - tfpr
    singular: terraformpullrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.repository
      name: Repository
      type: string
    - jsonPath: .spec.number
      name: Number
      type: integer
    - jsonPath: .status.stage
      name: Stage
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.title
      name: Title
      priority: 1
      type: string
    - jsonPath: .status.head
      name: Head
      priority: 1
      type: string
    - jsonPath: .status.posted.problem
      name: Posting
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A pull request that the spoke plans. Only the spoke creates these.
        properties:
          spec:
            properties:
              notice:
                description: The fleet's comment, from the hub.
                nullable: true
                properties:
                  content:
                    description: All that comal shows on a pull request.
                    properties:
                      body:
                        default: ""
                        description: >-
                          Markdown. If it is empty, no comment is made, and one that is there says that
                          no layer is affected.
                        type: string
                      description:
                        default: ""
                        description: The status's own text, 140 characters at most.
                        type: string
                      head:
                        default: ""
                        description: The commit that gets the status.
                        type: string
                      link:
                        default: ""
                        description: Where the status links to. It may be empty.
                        type: string
                      state:
                        default: pending
                        description: What the commit status says.
                        enum:
                        - success
                        - failure
                        - pending
                        type: string
                    type: object
                  version:
                    description: It only grows.
                    format: int64
                    type: integer
                required:
                - content
                - version
                type: object
              number:
                format: uint32
                minimum: 0.0
                type: integer
              repository:
                description: The TerraformRepository in this namespace.
                type: string
              shown:
                description: >-
                  The hub's word on which of this cluster's plans were on the forge before the
                  merge.
                nullable: true
                properties:
                  at:
                    description: They had finished by then.
                    format: date-time
                    type: string
                  head:
                    type: string
                  round:
                    description: Those of this round and of earlier ones.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - at
                - head
                - round
                type: object
            required:
            - number
            - repository
            type: object
          status:
            nullable: true
            properties:
              allowedBy:
                description: "Who vouches for this head: its author, or whoever allowed it."
                nullable: true
                type: string
              author:
                type: string
              base:
                description: The branch that it would be merged into.
                type: string
              baseCommit:
                description: >-
                  The base branch's commit that `layers` were found with. Empty until they are,
                  for this head.
                type: string
              endedAt:
                description: When it was seen to be closed, or its last layer landed.
                format: date-time
                nullable: true
                type: string
              forge:
                enum:
                - github
                - gitlab
                - gitea
                - unknown
                type: string
              head:
                description: The commit that all else here is about.
                type: string
              lastCommand:
                description: The id of the latest `comal plan` that was read.
                type: string
              layers:
                description: The layers that it affects.
                items:
                  description: It is brief, since there may be thousands.
                  properties:
                    approved:
                      description: >-
                        The number of the layer's run that the review stood in for an approval of. It
                        does so once.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                    failed:
                      description: That is a fault.
                      type: boolean
                    landed:
                      description: Its landing is final.
                      type: boolean
                    landing:
                      description: What became of a layer after the merge.
                      nullable: true
                      properties:
                        message:
                          default: ""
                          type: string
                        outcome:
                          default: Pending
                          enum:
                          - Applied
                          - NoChanges
                          - Failed
                          - AwaitingApproval
                          - Pending
                          type: string
                        run:
                          description: The layer's own run, once there is one.
                          nullable: true
                          type: string
                      type: object
                    message:
                      description: Why it gets no plan.
                      type: string
                    name:
                      type: string
                    namespace:
                      description: Empty for the repository's.
                      type: string
                    path:
                      description: Only for a layer that does not exist yet.
                      type: string
                    presence:
                      description: Absent for a layer that exists and stays.
                      enum:
                      - existing
                      - new
                      - removed
                      nullable: true
                      type: string
                    revision:
                      description: How that run's revision starts.
                      type: string
                    round:
                      description: The round of its plan, which names the run. Absent if it gets none.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                  required:
                  - name
                  type: object
                type: array
              merge:
                nullable: true
                properties:
                  commit:
                    description: The commit of the base branch that brought it in.
                    type: string
                  seenAt:
                    description: When the spoke learnt of it.
                    format: date-time
                    type: string
                required:
                - commit
                - seenAt
                type: object
              message:
                description: Why it is at that stage.
                type: string
              posted:
                description: What this cluster has got onto the forge.
                properties:
                  check:
                    description: A hash of the commit status.
                    type: string
                  comment:
                    description: A hash of the comment.
                    type: string
                  problem:
                    description: Why something later is not there yet.
                    type: string
                  shown:
                    description: The plans in a comment of its own.
                    nullable: true
                    properties:
                      at:
                        description: They had finished by then.
                        format: date-time
                        type: string
                      head:
                        type: string
                      round:
                        description: Those of this round and of earlier ones.
                        format: uint32
                        minimum: 0.0
                        type: integer
                    required:
                    - at
                    - head
                    - round
                    type: object
                  version:
                    description: The version of the hub's notice.
                    format: int64
                    nullable: true
                    type: integer
                type: object
              request:
                description: The latest `comal plan` that was heeded.
                nullable: true
                properties:
                  by:
                    type: string
                  round:
                    description: Plans of earlier rounds do not answer it.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - by
                - round
                type: object
              round:
                description: Counts the times that layers were given new plans.
                format: uint32
                minimum: 0.0
                type: integer
              stage:
                description: How far a cluster has got with a pull request's head.
                enum:
                - AwaitingConsent
                - Conflict
                - Failed
                - Planning
                - Planned
                - Landing
                - Landed
                - Unknown
                type: string
              state:
                enum:
                - open
                - merged
                - closed
                - unknown
                type: string
              title:
                type: string
              updatedAt:
                description: When the forge last changed it.
                format: date-time
                nullable: true
                type: string
              url:
                type: string
            required:
            - author
            - base
            - forge
            - head
            - message
            - posted
            - round
            - stage
            - state
            - title
            - url
            type: object
        required:
        - spec
        title: TerraformPullRequest
        type: object
    served: true
    storage: true
    subresources:
      status: {}
