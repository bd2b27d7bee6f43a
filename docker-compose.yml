# The site with PostgreSQL and Redis. docs/deploying.md has the steps.
x-irmaboard: &irmaboard
  build: .
  init: true
  restart: unless-stopped
  # Every variable in .env reaches the containers, except the three that are fixed below.
  env_file:
    - path: .env
      required: false
  environment:
    IRMABOARD_HOME: /data
    DATABASE_URL: postgres://irmaboard:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@postgres/irmaboard
    REDIS_URL: redis://redis:6379/0
    IRMABOARD_SECRET_KEY: ${IRMABOARD_SECRET_KEY:?set it in .env, to 64 random letters and digits}
    IRMABOARD_URL: ${IRMABOARD_URL:-http://localhost:8000}
    # These can also come from the shell or --env-file. Without a bucket, the files are in the volume.
    IRMABOARD_S3_BUCKET:
    AWS_ENDPOINT_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    EMAIL_URL:
    IRMABOARD_FROM_EMAIL:
    IRMABOARD_PROXIES:
    IRMABOARD_CLIENT_SOURCE:
    IRMABOARD_OIDC_ISSUER:
    IRMABOARD_OIDC_CLIENT_ID:
    IRMABOARD_OIDC_CLIENT_SECRET:
    IRMABOARD_OIDC_NAME:
    IRMABOARD_UPLOADS_PER_MINUTE:
    IRMABOARD_CHECKS_PER_MINUTE:
    IRMABOARD_LEASE_SECONDS:
    IRMABOARD_CACHE_GB:
    IRMABOARD_DEEP_MODEL:
    IRMABOARD_LOG_LEVEL:
    IRMABOARD_DEBUG:
    IRMABOARD_MAX_UPLOAD_MB:
    IRMABOARD_MAX_UNPACKED_MB:
    IRMABOARD_MAX_MEMBERS:
    IRMABOARD_MAX_ROWS:
    IRMABOARD_MAX_COLUMNS:
    IRMABOARD_MAX_CELLS:
    IRMABOARD_MAX_MEGAPIXELS:
    IRMABOARD_MAX_DATA_GB:
    IRMABOARD_MAX_RUN_FACTOR:
    WEB_CONCURRENCY:
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-checks: &checks
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  migrate:
    <<: *irmaboard
    command: [irmaboard, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *irmaboard
    command: [irmaboard, serve, --host, 0.0.0.0, --port, "8000", --no-workers]
    ports:
      - ${IRMABOARD_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  scoring:
    <<: *irmaboard
    command: [irmaboard, worker, --queue, scoring]
    healthcheck:
      <<: *checks
      test: [CMD, irmaboard, status, --here, scoring]

  baselines:
    <<: *irmaboard
    command: [irmaboard, worker, --queue, baselines]
    healthcheck:
      <<: *checks
      test: [CMD, irmaboard, status, --here, baselines]

  chores:
    <<: *irmaboard
    command: [irmaboard, worker, --queue, chores]
    healthcheck:
      <<: *checks
      test: [CMD, irmaboard, status, --here, chores]

  scheduler:
    <<: *irmaboard
    command: [irmaboard, scheduler]
    healthcheck:
      <<: *checks
      test: [CMD, irmaboard, status, --here, scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: irmaboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, in letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises a new volume listens on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, irmaboard]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, so it keeps nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
