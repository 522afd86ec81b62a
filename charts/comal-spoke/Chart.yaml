apiVersion: v2
name: comal-spoke
description: comal's spoke, an operator that plans and applies a cluster's Terraform layers in pods
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
keywords: [terraform, opentofu, gitops, drift]
annotations:
  licenses: Apache-2.0
