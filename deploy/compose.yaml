# A whole install on one machine. docs/deployment.md says what `.env` and `secrets/` must hold.
name: readerstudy

x-readerstudy: &readerstudy
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    READERSTUDY_URL: ${READERSTUDY_URL:?Set it in .env, such as https://study.example}
    READERSTUDY_DATABASE_URL: postgres://readerstudy:${POSTGRES_PASSWORD:?}@postgres/readerstudy
    READERSTUDY_BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis/0
  volumes: ["data:/data", "backups:/backups"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *readerstudy
    # Plain HTTP only as far as the proxy: this port is not published.
    command: [web, --host, 0.0.0.0, --plain-http]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 2m

  cpu-worker:
    <<: *readerstudy
    command: [worker, cpu]

  gpu-worker:
    <<: *readerstudy
    command: [worker, gpu]
    shm_size: 2gb
    # Without a GPU, remove this and the models run on the CPU.
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  scheduler:
    <<: *readerstudy
    command: [scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: readerstudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, readerstudy]
      interval: 5s

  # It carries only job numbers, which are sent again if they are lost.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports: ["443:443"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    secrets: [tls_certificate, tls_key]
    depends_on:
      # nginx looks up the address of `web` only when it starts.
      web: {condition: service_started, restart: true}

secrets:
  tls_certificate: {file: secrets/certificate.pem}
  tls_key: {file: secrets/key.pem}

volumes:
  data:
  backups:
  postgres:
