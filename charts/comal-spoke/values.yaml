image:
  # -- Where you pushed the image built from deploy/Containerfile.
  repository: comal-spoke
  # -- The default is the chart's appVersion.
  tag: ""
  # -- Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# -- Secrets for pulling the image, as `- name: NAME`.
imagePullSecrets: []

# With no token and no earlier join, the spoke works alone, through kubectl.
join:
  # -- The one-time token from `comal cluster add`. The chart puts it in a Secret.
  token: ""
  # -- A Secret of your own with that token, instead.
  existingSecret: ""
  # -- The token's key in the Secret.
  key: token

hub:
  # -- The most that the hub may do in this cluster: observe, plan or approve.
  may: approve
  # -- Send the hub no attribute values and no logs.
  withholdValues: false

engines:
  # -- A mirror of Terraform's releases. The default is HashiCorp's site.
  terraformReleases: ""
  # -- A mirror of OpenTofu's releases. The default is the project's own.
  opentofuReleases: ""
  # -- The Terraform version for layers that name none, when the runner's image has no terraform.
  # The default is the one that this release was tested with.
  terraformVersion: ""

runner:
  # -- The image of runner pods, with its tag. The default is the spoke's. image.pullPolicy covers both.
  image: ""

# The volume is a cache of git mirrors, engines, saved plans and logs. State is never on it.
persistence:
  # -- Without a volume, replacing the pod costs a new plan for each waiting run, and old logs.
  enabled: false
  # -- The claim's size.
  size: 10Gi
  # -- The default is the cluster's.
  storageClass: ""
  # -- A claim of your own to use instead.
  existingClaim: ""

crds:
  # -- Install and upgrade the CRDs. They outlive `helm uninstall`, and so do all layers.
  install: true

rbac:
  # -- Add comal's resources to Kubernetes' own view, edit and admin roles.
  aggregate: true

serviceAccount:
  # -- Annotations for the spoke's service account. Runners use their layer's, not this one.
  annotations: {}

# -- The container's requests and limits.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}
# -- More environment variables, such as RUST_LOG.
extraEnv: []
# -- More volumes, such as one with a private CA.
extraVolumes: []
# -- Where to mount them.
extraVolumeMounts: []
# -- More annotations for the pod.
podAnnotations: {}
# -- More labels for the pod.
podLabels: {}
# -- Meets the restricted profile. Where the platform assigns ids, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
# -- The container's part of the restricted profile.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# -- Labels that the pod's node must have.
nodeSelector: {}
# -- Taints that the pod tolerates.
tolerations: []
# -- The pod's affinity rules.
affinity: {}
# -- The pod's PriorityClass.
priorityClassName: ""
# -- Replaces the chart's name in labels and object names.
nameOverride: ""
# -- Replaces the prefix of every object's name.
fullnameOverride: ""
