# From the top of the repository, with config.yaml there:
#   docker compose -f deploy/compose.yaml up --build --detach
name: k8sfix

services:
  k8sfix:
    image: k8sfix:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8080:8080 # put a proxy with TLS in front
    environment:
      K8SFIX_CONFIG: /run/secrets/config.yaml
    secrets:
      - config.yaml
    volumes:
      - data:/data
      - scratch:/tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8080/readyz", timeout=5)
      interval: 30s
      start_period: 30s

secrets:
  config.yaml:
    file: ../config.yaml # must be readable by user 10001

volumes:
  data:
  scratch:
