terraform {
  required_providers {
    docker = { source = "registry.terraform.io/hashicorp/docker" } # where conda-forge files it
  }
}

resource "docker_image" "nginx" {
  name = "nginx:latest"
}

resource "docker_container" "web" {
  name  = "web"
  image = docker_image.nginx.image_id
  ports {
    internal = 80
  }
}
