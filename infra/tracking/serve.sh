#!/usr/bin/env bash
# Usage: serve.sh ARTIFACTS [OPTION...]. Runs MLflow with logins, on the PostgreSQL that PGHOST, PGPORT, PGUSER,
# PGPASSWORD and PGDATABASE name. ARTIFACTS is a folder or an s3:// URI. The options go to `mlflow server`.
set -euo pipefail
: "${PGDATABASE:?}" "${MLFLOW_AUTH_ADMIN_PASSWORD:?}" "${MLFLOW_FLASK_SERVER_SECRET_KEY:?}"
artifacts=$1
shift

# PostgreSQL's client reads the rest from the environment, so no password is in a URI, a file or a command line.
database=postgresql+psycopg2:///$PGDATABASE
MLFLOW_AUTH_CONFIG_PATH=$(mktemp)
cat >"$MLFLOW_AUTH_CONFIG_PATH" <<END
[mlflow]
database_uri = $database
admin_username = admin
default_permission = READ
auth_cache_ttl_seconds = 60
END

export MLFLOW_AUTH_CONFIG_PATH MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=
# Its background jobs serve language-model features, and take most of its memory.
export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
exec mlflow server --app-name basic-auth --backend-store-uri "$database" --artifacts-destination "$artifacts" "$@"
