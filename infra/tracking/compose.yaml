# A team's MLflow server, with logins, on PostgreSQL. See docs/tracking.md.
name: semnmt-tracking

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
      retries: 24

  mlflow:
    build: .
    restart: unless-stopped
    depends_on:
      database: {condition: service_healthy}
    command: [/artifacts, --host=0.0.0.0, --port=5000, --workers=2]
    environment:
      PGHOST: database
      PGUSER: mlflow
      PGDATABASE: mlflow
      PGPASSWORD: ${DATABASE_PASSWORD:?}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${SECRET_KEY:?}
      MLFLOW_SERVER_ALLOWED_HOSTS: localhost:*,127.0.0.1:*,${DOMAIN:-localhost}
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: https://${DOMAIN:-localhost}
    volumes: ["artifacts:/artifacts"]
    # Plain HTTP shows passwords to the network, so this port is for this machine alone.
    ports: ["127.0.0.1:5000:5000"]

  # With `--profile public`: HTTPS for DOMAIN, with a certificate that Caddy obtains and renews.
  proxy:
    profiles: [public]
    image: caddy:2.10
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN:-localhost}", --to, "mlflow:5000"]
    volumes: ["certificates:/data"]
    ports: ["80:80", "443:443"]

volumes:
  database:
  artifacts:
  certificates:
