services:
  httpbin:
    image: kennethreitz/httpbin
    ports: ["80"]
