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
              driftDetection:
                description: How changes made outside Terraform are found.
                nullable: true
                properties:
                  period:
                    description: The layer is planned once per period. The default is 1h.
                    maxLength: 32
                    nullable: true
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              opentofu:
                description: Use OpenTofu, which is the default.
                nullable: true
                properties:
                  enabled:
                    description: Enabling one engine on a layer disables the other.
                    nullable: true
                    type: boolean
                  version:
                    description: >-
                      An exact version, such as 1.11.5, which the spoke downloads. Without one, the
                      runner's own is used.
                    nullable: true
                    type: string
                type: object
              overrideRunnerSpec:
                description: The runner's identity and environment.
                nullable: true
                properties:
                  env:
                    description: >-
                      A layer's list, unless empty, replaces its repository's. Values from Secrets
                      are masked in summaries and logs.
                    items:
                      description: EnvVar represents an environment variable present in a Container.
                      properties:
                        name:
                          description: Name of the environment variable. Must be a C_IDENTIFIER.
                          type: string
                        value:
                          description: "Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Defaults to \"\"."
                          type: string
                        valueFrom:
                          description: >-
                            Source for the environment variable's value. Cannot be used if value is not
                            empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: The key to select.
                                  type: string
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its key must be defined
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                              properties:
                                containerName:
                                  description: "Container name: required for volumes, optional for env vars"
                                  type: string
                                divisor:
                                  description: Specifies the output format of the exposed resources, defaults to "1"
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: "Required: resource to select"
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must be a valid secret key.
                                  type: string
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key must be defined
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
                    description: A layer's sources are added to its repository's.
                    items:
                      description: EnvFromSource represents the source of a set of ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          description: The ConfigMap to select from
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the ConfigMap must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          description: >-
                            Optional text to prepend to the name of each environment variable. Must be a
                            C_IDENTIFIER.
                          type: string
                        secretRef:
                          description: The Secret to select from
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the Secret must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  serviceAccountName:
                    description: A service account in the layer's namespace. The default is `default`.
                    nullable: true
                    type: string
                type: object
              pollInterval:
                description: How often to look for new commits. The default is 1m.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              remediationStrategy:
                description: What happens to a plan with changes, and to one that fails.
                nullable: true
                properties:
                  allowDestroy:
                    description: >-
                      Let `autoApply` delete and replace resources. Without it, such a plan waits for
                      approval.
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
                type: object
              repository:
                description: Where the code is.
                properties:
                  secretName:
                    description: >-
                      A Secret in this namespace with the keys `username` and `password`. A token
                      goes in `password`.
                    nullable: true
                    type: string
                  url:
                    description: An HTTP or HTTPS git URL, with no credentials in it.
                    maxLength: 2048
                    minLength: 1
                    type: string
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
              terraform:
                description: Use Terraform.
                nullable: true
                properties:
                  enabled:
                    description: Enabling one engine on a layer disables the other.
                    nullable: true
                    type: boolean
                  version:
                    description: >-
                      An exact version, such as 1.11.5, which the spoke downloads. Without one, the
                      runner's own is used.
                    nullable: true
                    type: string
                type: object
              timeout:
                description: How long a plan, or an apply, may take. The default is 1h.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              variables:
                description: |-
                  Input variables. A layer's are merged over its repository's by name. Secrets belong in
                  `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - repository
            type: object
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
              branch:
                description: >-
                  A branch or tag, or `refs/heads/NAME` or `refs/tags/NAME`. The default is the
                  repository's default branch.
                maxLength: 1024
                type: string
              driftDetection:
                description: How changes made outside Terraform are found.
                nullable: true
                properties:
                  period:
                    description: The layer is planned once per period. The default is 1h.
                    maxLength: 32
                    nullable: true
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              opentofu:
                description: Use OpenTofu, which is the default.
                nullable: true
                properties:
                  enabled:
                    description: Enabling one engine on a layer disables the other.
                    nullable: true
                    type: boolean
                  version:
                    description: >-
                      An exact version, such as 1.11.5, which the spoke downloads. Without one, the
                      runner's own is used.
                    nullable: true
                    type: string
                type: object
              overrideRunnerSpec:
                description: The runner's identity and environment.
                nullable: true
                properties:
                  env:
                    description: >-
                      A layer's list, unless empty, replaces its repository's. Values from Secrets
                      are masked in summaries and logs.
                    items:
                      description: EnvVar represents an environment variable present in a Container.
                      properties:
                        name:
                          description: Name of the environment variable. Must be a C_IDENTIFIER.
                          type: string
                        value:
                          description: "Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Defaults to \"\"."
                          type: string
                        valueFrom:
                          description: >-
                            Source for the environment variable's value. Cannot be used if value is not
                            empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: The key to select.
                                  type: string
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its key must be defined
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                              properties:
                                containerName:
                                  description: "Container name: required for volumes, optional for env vars"
                                  type: string
                                divisor:
                                  description: Specifies the output format of the exposed resources, defaults to "1"
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: "Required: resource to select"
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must be a valid secret key.
                                  type: string
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key must be defined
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
                    description: A layer's sources are added to its repository's.
                    items:
                      description: EnvFromSource represents the source of a set of ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          description: The ConfigMap to select from
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the ConfigMap must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          description: >-
                            Optional text to prepend to the name of each environment variable. Must be a
                            C_IDENTIFIER.
                          type: string
                        secretRef:
                          description: The Secret to select from
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the Secret must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  serviceAccountName:
                    description: A service account in the layer's namespace. The default is `default`.
                    nullable: true
                    type: string
                type: object
              path:
                description: The module's folder, from the repository's root. The default is the root.
                maxLength: 1024
                type: string
              remediationStrategy:
                description: What happens to a plan with changes, and to one that fails.
                nullable: true
                properties:
                  allowDestroy:
                    description: >-
                      Let `autoApply` delete and replace resources. Without it, such a plan waits for
                      approval.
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
                type: object
              repository:
                description: The TerraformRepository that holds the code.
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
                    description: Enabling one engine on a layer disables the other.
                    nullable: true
                    type: boolean
                  version:
                    description: >-
                      An exact version, such as 1.11.5, which the spoke downloads. Without one, the
                      runner's own is used.
                    nullable: true
                    type: string
                type: object
              timeout:
                description: How long a plan, or an apply, may take. The default is 1h.
                maxLength: 32
                nullable: true
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              triggerPaths:
                description: |-
                  Globs, from the repository's root, of more files whose change needs a plan. The module's
                  folder and what it names with `./` or `../` count without this.
                items:
                  type: string
                maxItems: 100
                type: array
              variables:
                description: |-
                  Input variables. A layer's are merged over its repository's by name. Secrets belong in
                  `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - repository
            type: object
          status:
            nullable: true
            properties:
              activeRun:
                description: The run that is queued, planning or applying.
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
              detail:
                description: The engine's own words on a failure, masked.
                type: string
              handledRequests:
                description: The latest plan requests that a run has answered.
                items:
                  type: string
                type: array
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
                type: string
              failures:
                description: How many plans of this revision failed in a row before this one.
                format: uint32
                minimum: 0.0
                type: integer
              inputs:
                description: The part of a layer's effective spec that can change what a plan does.
                properties:
                  engine:
                    description: The program that plans and applies a layer.
                    enum:
                    - opentofu
                    - terraform
                    type: string
                  engineVersion:
                    nullable: true
                    type: string
                  path:
                    type: string
                  runner:
                    description: The runner's identity and environment.
                    properties:
                      env:
                        description: >-
                          A layer's list, unless empty, replaces its repository's. Values from Secrets
                          are masked in summaries and logs.
                        items:
                          description: EnvVar represents an environment variable present in a Container.
                          properties:
                            name:
                              description: Name of the environment variable. Must be a C_IDENTIFIER.
                              type: string
                            value:
                              description: "Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Defaults to \"\"."
                              type: string
                            valueFrom:
                              description: >-
                                Source for the environment variable's value. Cannot be used if value is not
                                empty.
                              properties:
                                configMapKeyRef:
                                  description: Selects a key of a ConfigMap.
                                  properties:
                                    key:
                                      description: The key to select.
                                      type: string
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                    optional:
                                      description: Specify whether the ConfigMap or its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                                  properties:
                                    apiVersion:
                                      description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                      type: string
                                    fieldPath:
                                      description: Path of the field to select in the specified API version.
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                                  properties:
                                    containerName:
                                      description: "Container name: required for volumes, optional for env vars"
                                      type: string
                                    divisor:
                                      description: Specifies the output format of the exposed resources, defaults to "1"
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      description: "Required: resource to select"
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  description: Selects a key of a secret in the pod's namespace
                                  properties:
                                    key:
                                      description: The key of the secret to select from.  Must be a valid secret key.
                                      type: string
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                    optional:
                                      description: Specify whether the Secret or its key must be defined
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
                        description: A layer's sources are added to its repository's.
                        items:
                          description: EnvFromSource represents the source of a set of ConfigMaps or Secrets
                          properties:
                            configMapRef:
                              description: The ConfigMap to select from
                              properties:
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              description: >-
                                Optional text to prepend to the name of each environment variable. Must be a
                                C_IDENTIFIER.
                              type: string
                            secretRef:
                              description: The Secret to select from
                              properties:
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the Secret must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        type: array
                      serviceAccountName:
                        description: A service account in the layer's namespace. The default is `default`.
                        nullable: true
                        type: string
                    type: object
                  variables:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - engine
                - path
                - runner
                type: object
              layer:
                type: string
              layerUid:
                description: Tells a recreated layer from its namesake.
                type: string
              number:
                description: Counts up within the layer.
                format: uint32
                minimum: 0.0
                type: integer
              purpose:
                description: What a run is for. Runs supersede each other only within one purpose.
                enum:
                - check
                - unknown
                type: string
              repository:
                description: The TerraformRepository, as NAMESPACE/NAME.
                type: string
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
                - unknown
                type: string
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
              approval:
                description: Consent to apply one plan, once.
                nullable: true
                properties:
                  at:
                    format: date-time
                    type: string
                  by:
                    description: "`autoApply`, `kubectl`, or `hub:` and the hub's name for the caller."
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
              changes:
                description: The plan's first changes, destroys first.
                items:
                  type: string
                type: array
              commands:
                description: The hub's commands that took effect here, so that a repeat does nothing.
                items:
                  type: string
                type: array
              detail:
                description: The engine's own words on a failure, masked.
                type: string
              engineVersion:
                description: The version of the engine that made the plan.
                nullable: true
                type: string
              finishedAt:
                format: date-time
                nullable: true
                type: string
              message:
                description: The same in a sentence.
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
              variations:
                description: |-
                  How many periodic plans in a row, up to this one, made the same change of the same code with
                  other values. From 2 on, the layer's plans count as never repeating.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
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
