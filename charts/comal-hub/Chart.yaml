apiVersion: v2
name: comal-hub
description: comal's hub, which shows a fleet's Terraform drift and dispatches work to its spokes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
keywords: [terraform, opentofu, gitops, drift]
annotations:
  licenses: Apache-2.0
