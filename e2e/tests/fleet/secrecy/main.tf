# From a Secret, and not marked.
variable "api_key" {
  type = string
}

variable "password" {
  type      = string
  sensitive = true
}

variable "relayed" {
  type      = string
  sensitive = true
}

# The controls, which are no secrets.
variable "plain" {
  type = string
}

variable "encoded" {
  type = string
}

variable "refuse" {
  type    = bool
  default = false
}

resource "terraform_data" "inputs" {
  input = {
    api_key  = var.api_key
    password = var.password
    header   = base64encode("user:${var.api_key}")
    plain    = var.plain
    encoded  = base64encode("user:${var.encoded}")
  }

  provisioner "local-exec" {
    command = "echo key $TF_VAR_api_key"
  }
}

resource "terraform_data" "source" {
  input = var.relayed
}

# `output` is computed, so the value arrives here without its mark.
resource "terraform_data" "relay" {
  input = "postgres://app:${terraform_data.source.output}@db"

  provisioner "local-exec" {
    command = "echo ${terraform_data.source.output}"
  }
}

resource "terraform_data" "check" {
  lifecycle {
    precondition {
      condition     = !var.refuse
      error_message = "Refused ${var.plain}: ${var.api_key}, ${nonsensitive(var.password)}, ${terraform_data.relay.output}"
    }
  }
}
