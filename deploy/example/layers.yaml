# `deploy/local` applies this to each cluster, with ${url} and ${cluster} filled in.
apiVersion: terraform.comal.dev/v1alpha1
kind: TerraformRepository
metadata: {name: example, namespace: default}
spec:
  repository:
    url: "${url}"
  pollInterval: 5s
  driftDetection: {period: 5m}
---
apiVersion: terraform.comal.dev/v1alpha1
kind: TerraformLayer
metadata: {name: platform, namespace: default}
spec:
  repository: {name: example}
  path: platform
---
apiVersion: terraform.comal.dev/v1alpha1
kind: TerraformLayer
metadata: {name: web, namespace: default}
spec:
  repository: {name: example}
  path: workloads/web
  variables: {environment: "${cluster}"}
---
apiVersion: terraform.comal.dev/v1alpha1
kind: TerraformLayer
metadata: {name: reports, namespace: default}
spec:
  repository: {name: example}
  path: workloads/reports
  terraform: {enabled: true}
  variables: {environment: "${cluster}"}
