resource "kubernetes_config_map_v1" "reports" {
  metadata {
    name      = "reports"
    namespace = "shop"
  }

  data = {
    "reports.yaml" = templatefile("${path.module}/reports.yaml.tftpl", { environment = var.environment })
  }
}

resource "kubernetes_cron_job_v1" "reports" {
  metadata {
    name      = "reports"
    namespace = kubernetes_config_map_v1.reports.metadata[0].namespace
  }

  spec {
    schedule = "0 6 * * *"

    job_template {
      metadata {}

      spec {
        template {
          metadata {}

          spec {
            restart_policy = "Never"

            container {
              name    = "reports"
              image   = "busybox:1.37"
              command = ["cat", "/etc/reports/reports.yaml"]

              volume_mount {
                name       = "config"
                mount_path = "/etc/reports"
              }
            }

            volume {
              name = "config"

              config_map {
                name = kubernetes_config_map_v1.reports.metadata[0].name
              }
            }
          }
        }
      }
    }
  }
}
