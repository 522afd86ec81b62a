crds: {install: false}
image: {repository: registry.example.com/comal-spoke}
join: {token: example}
hub: {may: plan, withholdValues: true}
engines:
  terraformReleases: https://mirror.example.com/terraform
  opentofuReleases: https://mirror.example.com/opentofu
  terraformVersion: 1.15.5
runner: {image: "registry.example.com/runner:1"}
persistence: {enabled: true, storageClass: fast}
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/ssl/certs}]
tolerations: [{key: system, operator: Exists}]
