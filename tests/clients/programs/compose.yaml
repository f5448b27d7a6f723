name: shop
services:
  db:
    image: example/db:1
    command: ["sh", "-c", "echo ready; sleep 600"]
    volumes: ["data:/data"]
    init: true
  web:
    image: example/app:1
    ports: ["127.0.0.1::80"]
    depends_on: [db]
volumes:
  data:
