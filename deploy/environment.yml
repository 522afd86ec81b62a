# What the quick start runs. `deploy/tools` installs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - etcd=3
  - jq=1
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - nodejs=24
  - openssl=3
  - opentofu=1.11
  - terraform=1.15
  - terraform-provider-kubernetes=3.1
  - terraform-provider-local=2.9
  - terraform-provider-null=3.3
  - terraform-provider-random=3.9
  - terragrunt=1.0
