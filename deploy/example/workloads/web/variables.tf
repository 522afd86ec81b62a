variable "environment" {
  description = "The name of the cluster that this copy runs in."
  type        = string
}
